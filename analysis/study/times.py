"""Reaction times: a median for each outcome, and how much longer errors take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.stats.indices import outcome_codes
from analysis.stats.inputs import Floats

OUTCOMES = ("hit", "miss", "false_alarm", "correct_rejection")
_IS_ERROR = np.array([False, True, True, False])


@dataclass(frozen=True)
class Times:
    median_s: float
    by_outcome_s: dict[str, float | None]
    log_error_ratio: float | None
    """The mean log RT of wrong answers minus that of right ones.

    The median of a few skewed times reads high, which would make errors seem slow.
    """


def reaction_times(trials: pd.DataFrame) -> Times | None:
    times_s, outcomes = _timed(trials)
    if not times_s.size:
        return None
    own = (times_s[outcomes == code] for code in range(len(OUTCOMES)))
    medians = (float(np.median(each)) if each.size else None for each in own)
    logs, is_error, ratio = np.log(times_s), _IS_ERROR[outcomes], None
    if is_error.any() and not is_error.all():
        ratio = float(logs[is_error].mean() - logs[~is_error].mean())
    return Times(float(np.median(times_s)), dict(zip(OUTCOMES, medians, strict=True)), ratio)


def _timed(trials: pd.DataFrame) -> tuple[Floats, NDArray[np.int_]]:
    times_s, said_yes = trials["rt_s"].to_numpy(), trials["said_yes"]
    kept = (times_s > 0) & said_yes.notna().to_numpy() & ~trials["is_unsure"].to_numpy()
    outcomes = outcome_codes(
        trials["is_signal"].to_numpy(), said_yes.to_numpy(bool, na_value=False)
    )
    return times_s[kept], outcomes[kept]
