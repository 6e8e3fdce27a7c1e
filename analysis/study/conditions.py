"""One person's estimates in one condition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from scipy.special import ndtr

from analysis import stats
from analysis.stats.result import Z_95, Bounds, bounds
from analysis.study.confidence import metacognition
from analysis.study.counts import condition_places, outcome_counts
from analysis.study.person_data import PersonData
from analysis.study.roc import FullRoc, full_roc
from analysis.study.times import Times, reaction_times
from analysis.study.two_interval import accuracy_of, rescaled_rates


@dataclass(frozen=True)
class ConditionResult:
    name: str
    rates: stats.Rates | None
    """None where the data hold no yes or no."""
    roc: FullRoc | None
    """From this condition's ratings or scores, where there are several conditions."""
    auc: float | None = None
    """Of this condition alone: from its ratings or scores, or else Phi(d' / sqrt 2)."""
    auc_ci: Bounds | None = None
    times: Times | None = None
    metacognition: stats.MetaD | None = None
    timeouts: int | None = None
    points: float | None = None
    optimal_beta: float | None = None
    course: stats.CriterionCourse | None = None
    two_interval: stats.TwoInterval | None = None


def with_both_rates(results: Sequence[ConditionResult]) -> list[ConditionResult]:
    """A mean hit rate and a mean false-alarm rate make a point only over the same people."""
    return [each for each in results if each.rates and each.rates.d_prime is not None]


def analyse_condition(
    one_sound: pd.DataFrame, data: PersonData, name: str, whole: FullRoc
) -> ConditionResult:
    """`whole` is the person's ROC, which is the condition's if it is the only one."""
    trials = one_sound[condition_places(one_sound, [name]) == 0]
    has_answers = data.protocol is not None or trials["said_yes"].notna().any()
    rates = stats.rates(*outcome_counts(trials)[:, 0].tolist()) if has_answers else None
    if data.is_two_interval:
        return ConditionResult(
            name,
            rates and rescaled_rates(rates),
            roc=None,
            times=reaction_times(trials),
            metacognition=metacognition(trials, data, [name]),
            two_interval=accuracy_of(trials),
        )
    has_own_roc = len(data.conditions) > 1 and (trials["rating"].notna().any() or not has_answers)
    roc = full_roc(trials, [name], data.rating_steps, data.rating_names) if has_own_roc else None
    found = name, rates, roc, *_auc(roc or whole, rates), reaction_times(trials)
    if data.protocol is None:
        return ConditionResult(*found, metacognition(trials, data, [name]))
    # With the trials whose sound had a gap, which earned their points too.
    points = data.trials["points"].to_numpy()[condition_places(data.trials, [name]) == 0]
    return ConditionResult(
        *found,
        metacognition(trials, data, [name]),
        timeouts=int(trials["timed_out"].sum()),
        points=round(sum(points.tolist()), 6),
        optimal_beta=data.presentations[name].optimal_beta,
        course=_course(trials),
    )


def _auc(roc: FullRoc, rates: stats.Rates | None) -> tuple[float | None, Bounds | None]:
    if rates is None or (roc.source != "conditions" and roc.headline.auc is not None):
        return roc.headline.auc, roc.headline.auc_ci
    if rates.d_prime is None or rates.d_prime_se is None:
        return None, None
    ends = (rates.d_prime + side * Z_95 * rates.d_prime_se for side in (-1, 0, 1))
    low, auc, high = (float(ndtr(each / math.sqrt(2))) for each in ends)
    return auc, bounds(low, high)


def _course(trials: pd.DataFrame) -> stats.CriterionCourse:
    answered = trials["said_yes"].notna().to_numpy()
    return stats.criterion_course(
        trials["position"].to_numpy()[answered],
        trials["is_signal"].to_numpy()[answered],
        trials["said_yes"].to_numpy(bool, na_value=False)[answered],
    )
