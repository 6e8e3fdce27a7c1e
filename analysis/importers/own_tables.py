"""Telling the tables that twigsnap makes from the data that may lie beside them."""

import re
from pathlib import Path

TRIAL_TABLE_COLUMNS = ("participant", "task", "condition", "is_signal", "said_yes", "in_sample")
_TELLING_COLUMNS = (
    " ".join(TRIAL_TABLE_COLUMNS),
    "id label simulated calibrated in_sample",  # participants, conditions, levels, staircases
    "measure mean_ci_low mean_ci_high simulated calibrated",  # group_means
    "test measure status simulated calibrated",  # group_tests, factorial, contrasts, correlations
    "two_interval_trials participants studies shift_power",  # power
    "participant cell state planned_trials bonus",  # status
)
_MAX_HEADER_BYTES = 100_000


def is_own_table(path: Path) -> bool:
    """By its columns, so that it holds for a table that was renamed, re-saved or added to."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(_MAX_HEADER_BYTES).decode(errors="replace")
    names = set(re.findall(r"\w+", header))
    return any(names.issuperset(columns.split()) for columns in _TELLING_COLUMNS)
