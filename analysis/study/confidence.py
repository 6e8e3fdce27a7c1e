"""What the confidence in each answer says: accuracy at each step, and meta-d'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis import stats
from analysis.stats.meta_d import MAX_STEPS
from analysis.stats.metacognition import of_conditions
from analysis.study.counts import condition_places
from analysis.study.person_data import PersonData
from analysis.study.two_interval import rescaled_meta_d


@dataclass(frozen=True)
class ConfidenceStep:
    confidence: int
    trials: int
    share: float
    """Of the answers that got a confidence."""
    accuracy: float


def confidence_steps(one_sound: pd.DataFrame) -> tuple[ConfidenceStep, ...]:
    """Only the steps that were used."""
    if one_sound["confidence"].isna().all():
        return ()
    rated = one_sound[one_sound["confidence"].notna() & one_sound["said_yes"].notna()]
    is_right = (rated["said_yes"] == rated["is_signal"]).astype(float)
    return tuple(
        ConfidenceStep(int(str(step)), len(own), len(own) / len(rated), float(own.mean()))
        for step, own in is_right.groupby(rated["confidence"])
    )


def metacognition(
    one_sound: pd.DataFrame, data: PersonData, conditions: Sequence[str]
) -> stats.MetaD | None:
    """From confidence, or from an even scale of ratings whose upper half is yes."""
    has_confidence = one_sound["confidence"].notna().any()
    if not (has_confidence or data.rating_steps):
        return None
    column = one_sound["confidence" if has_confidence else "rating"]
    trials = one_sound[column.notna() & one_sound["said_yes"].notna()]
    values, said_yes = trials[str(column.name)].to_numpy(int), trials["said_yes"].to_numpy(bool)
    if has_confidence:
        scale = sorted({step for row in data.rows for step in row.confidence_scale})
        steps, rank = len(scale), np.searchsorted(scale, values)
        places = np.where(said_yes, steps + rank, steps - 1 - rank)
    else:
        steps, places = data.rating_steps // 2, values - 1
        if data.rating_steps % 2 or (said_yes != (places >= steps)).any():
            return None
    if trials.empty or not 2 <= steps <= MAX_STEPS:
        return None
    counts = np.zeros((len(conditions), 2, 2 * steps))
    condition = condition_places(trials, conditions)
    np.add.at(counts, (condition, trials["is_signal"].to_numpy(int), places), trials["count"])
    fit = of_conditions(counts[counts.any((1, 2))])
    return rescaled_meta_d(fit) if data.is_two_interval else fit
