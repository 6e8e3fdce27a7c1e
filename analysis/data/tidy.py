"""The one shape that every table is read into."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_TYPES = {
    "participant": "str",
    "condition": "str",
    "is_signal": "bool",
    "said_yes": "boolean",
    "rating": "Int64",
    "level": "float64",
    "count": "int64",
}
_ABSENT = {"said_yes": pd.NA, "rating": pd.NA, "level": np.nan, "count": 1}


@dataclass(frozen=True)
class TrialTable:
    trials: pd.DataFrame
    """participant, condition, is_signal, said_yes, rating (upward from sure noise), level, and
    count: 1 for a trial, n for a cell of a count table. Unanswered trials are not in it."""
    left_out: dict[str, int]
    """Rows that are not in `trials`, by reason."""
    notes: tuple[str, ...]
    """What was assumed, for the user to check."""
    simulated: bool | None = None
    """Only twigsnap's own logs say."""


def tidy_frame(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(_ABSENT | columns)[list(_TYPES)].astype(_TYPES).reset_index(drop=True)
