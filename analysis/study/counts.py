"""Trials -> counts. Estimates and exclusion rules both count here, and so cannot disagree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.stats.indices import outcome_codes

Counts = NDArray[np.int_]


def condition_places(trials: pd.DataFrame, conditions: Sequence[str]) -> Counts:
    """Each trial's place among the conditions, or -1."""
    places = {name: place for place, name in enumerate(conditions)}
    return np.array([places.get(name, -1) for name in np.asarray(trials["condition"])], int)


def outcome_counts(trials: pd.DataFrame, conditions: Sequence[str] | None = None) -> Counts:
    """Hits, misses, false alarms and correct rejections, as [outcome, condition].

    Trials of no listed condition are not counted. Without `conditions`, all trials are one.
    """
    width, place = 1, np.zeros(len(trials), int)
    if conditions is not None:
        width = len(conditions)
        place = condition_places(trials, conditions)
    counted = trials["said_yes"].notna().to_numpy() & (place >= 0)
    said_yes = trials["said_yes"].to_numpy(bool, na_value=False)
    outcome = outcome_codes(trials["is_signal"].to_numpy(), said_yes)
    weights = trials["count"].to_numpy()[counted]
    counts = np.bincount((outcome * width + place)[counted], weights, 4 * width)
    return counts.astype(int).reshape(4, -1)


def rating_counts(trials: pd.DataFrame, rating_steps: int) -> Counts:
    """As [noise or signal, rating], upward from sure noise."""
    rated = trials[trials["rating"].notna()]
    place = np.where(rated["is_signal"], rating_steps, 0) + rated["rating"].to_numpy(int) - 1
    return np.bincount(place, rated["count"], 2 * rating_steps).astype(int).reshape(2, -1)
