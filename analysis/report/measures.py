"""What each measure is called, and how finely it is shown."""

from typing import NamedTuple


class Measure(NamedTuple):
    name: str
    """In a sentence."""
    title: str
    digits: int = 2


MEASURES = {
    "c": Measure("c", "Criterion c"),
    "d_prime": Measure("d′", "Sensitivity d′"),
    "auc": Measure("AUC", "AUC", 3),
    "rt_s": Measure("RT", "Median RT (s)", 3),
    "m_ratio": Measure("M-ratio", "M-ratio"),
    "threshold_db": Measure("threshold", "Threshold (dB)", 1),
    "shift_fraction": Measure("the criterion shift", "Share of the optimal shift"),
}
