"""The group's results, always from one estimate a person and never from pooled trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis import stats
from analysis.study.conditions import ConditionResult, with_both_rates
from analysis.study.levels import MAX_LEVELS, LevelResult
from analysis.study.means import (
    OF_CONDITION,
    OF_LEVEL,
    OF_PERSON,
    Measures,
    any_known,
    mean_curve,
    mean_level,
    mean_of,
    mean_sigma,
    means_of,
    value_at,
    withheld_mean,
)
from analysis.study.person import Person
from analysis.study.person_data import scale_of_people
from analysis.study.scales import LevelScale
from analysis.study.sensitivity import Sensitivity, judge_sensitivity, sigma_between_people
from analysis.study.typical import TypicalListener, typical_listener

FEW_OBSERVERS = 5
"""In a study of several visits, up to this many are also reported one by one."""


_TESTED = {"c": "rates.c", "d_prime": "rates.d_prime", "auc": "roc.headline.auc"}
_RATES = {name: OF_CONDITION[name] for name in ("hit_rate", "false_alarm_rate")}
_AGAINST_MASKER = ("e_over_n0_db", "ideal_d_prime", "efficiency")
_NO_COMPARISON = (
    "The two sources have unequal spreads, which biases the equal-variance AUC, and only ratings "
    "in a single condition measure σ well enough to do without it."
)


@dataclass(frozen=True)
class Extremes:
    """The two conditions that lie furthest apart, over the people who have both."""

    lowest: str
    highest: str
    lowest_mean: float
    highest_mean: float
    difference: float
    difference_ci: list[float]
    """Empty where there is none."""


@dataclass(frozen=True)
class Effect:
    """Whether a measure differs between conditions."""

    values: list[list[float | None]]
    """[person][condition]."""
    anova: stats.RepeatedAnova
    contrasts: stats.Contrasts
    extremes: Extremes | None


@dataclass(frozen=True)
class BelowChance:
    people: int
    auc_if_reversed: float
    """The group's mean, had their keys been the other way round."""


@dataclass(frozen=True)
class Headline:
    auc: float | None
    auc_ci: tuple[float, float] | None


@dataclass(frozen=True)
class Group:
    people: tuple[Person, ...]
    means: Measures
    conditions: dict[str, Measures]
    effects: dict[str, Effect]
    roc: stats.GroupRoc
    against_ideal: stats.Contrast | None
    area_theorem: stats.Equivalence | None
    """Fitted AUC minus two-interval accuracy."""
    paired_accuracy: float | None
    """The mean two-interval accuracy of the people in that test."""
    below_chance: BelowChance | None
    ideal_curve: tuple[NDArray[np.float64], NDArray[np.float64]] | None
    """The mean of the ideal observer's ROCs, on the levels that each person was played."""
    levels: dict[float, Measures]
    level_rocs: dict[float, stats.GroupRoc]
    courses: dict[str, list[stats.GroupMean]]
    confidence: dict[int, Measures]
    """At each step, over the people who used it."""
    sensitivity: Sensitivity | None
    typical: TypicalListener
    level_scale: LevelScale

    @property
    def without_fit(self) -> list[Person]:
        return [person for person in self.people if person.roc.headline.auc is None]

    @property
    def headline_source(self) -> Literal["mean", "hierarchical", "conditions"]:
        """The best listeners are those who lack a fit, so the mean of the rest reads low."""
        if self.needs_auc_each:
            return "conditions"
        return "hierarchical" if self.without_fit and self.typical.auc is not None else "mean"

    @property
    def headline(self) -> Headline | None:
        """None where there is no AUC, or each condition has its own."""
        if self.headline_source == "hierarchical":
            return Headline(self.typical.auc, self.typical.auc_ci)
        mean = self.means.get("auc") if self.headline_source == "mean" else None
        return Headline(mean.mean, mean.mean_ci) if mean else None

    @property
    def needs_auc_each(self) -> bool:
        return self.sensitivity is not None and self.sensitivity.needs_auc_each

    @property
    def has_unequal_spreads(self) -> bool:
        return any(person.has_unequal_spreads for person in self.people)

    @property
    def is_two_interval(self) -> bool:
        return any(person.data.is_two_interval for person in self.people)

    @property
    def has_offsets(self) -> bool:
        """Whether `levels` count from each person's threshold."""
        return any(level.offset_db is not None for each in self.people for level in each.levels)


def analyse_group(people: Sequence[Person]) -> Group:
    def each_person(name: str) -> list[float | None]:
        return [value_at(person, OF_PERSON[name]) for person in people]

    by_name = [{each.name: each for each in person.conditions} for person in people]
    names = list(dict.fromkeys(name for own in by_name for name in own))
    conditions = {name: [own[name] for own in by_name if name in own] for name in names}
    effects = {}
    # Parts differ in more than one way, which a one-way test would confound.
    is_one_way = len(names) > 1 and not any(person.parts for person in people)
    for measure in _TESTED if is_one_way else ():
        table = [[value_at(own.get(name), _TESTED[measure]) for name in names] for own in by_name]
        if any_known(value for row in table for value in row):
            contrasts = stats.paired_contrasts(table, names, drop_missing=True)
            anova = stats.repeated_anova(table, drop_missing=True)
            effects[measure] = Effect(table, anova, contrasts, _extremes(table, names, contrasts))
    ideals, accuracies = each_person("auc_ideal"), [e.comparable_accuracy for e in people]
    aucs = [person.comparable_auc for person in people]
    rows = (row for person in people for row in person.data.rows)
    margins = [row.protocol.equivalence_margin for row in rows if row.protocol]
    against_ideal = (
        stats.paired_contrast(aucs, ideals, drop_missing=True) if any_known(ideals) else None
    )
    area_theorem = None
    if any_known(accuracies):
        area_theorem = stats.equivalence(
            aucs, accuracies, min(margins), drop_missing=True
        )
        if not any_known(aucs) and any(person.has_unequal_spreads for person in people):
            area_theorem = replace(area_theorem, status=_NO_COMPARISON, warnings=())
    levels, scale = _by_level(people), scale_of_people(person.data for person in people)
    # An offset from each person's own threshold is the same step on any scale.
    has_same_steps = scale.is_common or any(e[0].offset_db is not None for e in levels.values())
    by_condition = {
        name: means_of(own, OF_CONDITION)
        | means_of(with_both_rates(own), _RATES)
        | _criterion(people, name, scale)
        for name, own in conditions.items()
    }
    paired = _paired_means(aucs, accuracies)
    return Group(
        people=tuple(people),
        means=means_of(people, OF_PERSON)
        | _threshold(people, scale)
        | mean_sigma(e.roc.unequal_variance for e in people),
        conditions=by_condition,
        effects=effects,
        roc=stats.group_roc(person.roc.equal_variance for person in people),
        against_ideal=against_ideal,
        area_theorem=area_theorem,
        paired_accuracy=paired[1] if paired else None,
        below_chance=_below_chance(people),
        ideal_curve=mean_curve([value_at(each, "level_use.ideal") for each in people]),
        levels={
            place: means_of(own, OF_LEVEL) if has_same_steps else _across_scales(own, scale)
            for place, own in levels.items()
        },
        level_rocs={
            place: stats.group_roc(each.roc.equal_variance for each in own)
            for place, own in levels.items()
            if has_same_steps
        },
        courses={name: _course(own) for name, own in conditions.items()},
        confidence=_confidence(people),
        sensitivity=None
        if any(person.has_unequal_spreads for person in people)
        else _sensitivity(effects, by_condition, people),
        typical=typical_listener(people),
        level_scale=scale,
    )


def _sensitivity(
    effects: dict[str, Effect], conditions: dict[str, Measures], people: Sequence[Person]
) -> Sensitivity | None:
    """Judged on d' or, where there are only ratings or scores, on each condition's AUC."""
    effect, sigma = effects.get("d_prime") or effects.get("auc"), None
    if effect is None or effect.anova.p is None:
        return None
    if "d_prime" in effects and not people[0].data.is_two_interval:
        tables = np.array([effects[name].values for name in ("d_prime", "c")], dtype=float)
        d_prime, c = tables[:, ~np.isnan(tables).any((0, 2))]
        cells, within = np.zeros(len(c), np.intp), {"condition": c.shape[1]}
        sigma = sigma_between_people(d_prime, c, cells, {}, within, list(within))
    intervals = [each.difference_ci for each in effect.contrasts if each.difference_ci]
    aucs = [means["auc"].mean or 0 for means in conditions.values() if "auc" in means]
    return judge_sensitivity(effect.anova.p, intervals, aucs, sigma)


def _confidence(people: Sequence[Person]) -> dict[int, Measures]:
    steps = [step for person in people for step in person.confidence]
    return {
        value: means_of([e for e in steps if e.confidence == value], {"accuracy": "accuracy"})
        for value in sorted({step.confidence for step in steps})
    }


def _by_level(people: Sequence[Person]) -> dict[float, list[LevelResult]]:
    every = [level for person in people for level in person.levels]
    places = sorted({level.place for level in every})
    # Levels of each person's own cannot be averaged, and nor can offsets with fixed levels.
    if len(places) > MAX_LEVELS or len({level.offset_db is None for level in every}) > 1:
        return {}
    return {place: [level for level in every if level.place == place] for place in places}


def _extremes(
    table: Sequence[Sequence[float | None]], names: list[str], contrasts: stats.Contrasts
) -> Extremes | None:
    known = [each for each in contrasts if each.difference is not None]
    if not known:
        return None
    widest = max(known, key=lambda each: abs(each.difference or 0))
    difference = widest.difference or 0
    sign = 1 if difference >= 0 else -1
    highest, lowest = (widest.first, widest.second)[::sign]
    low, high = ([row[names.index(name)] for row in table] for name in (lowest, highest))
    low_mean, high_mean = _paired_means(low, high)
    interval = sorted(sign * end for end in widest.difference_ci or ())
    return Extremes(lowest, highest, low_mean, high_mean, sign * difference, interval)


def _paired_means(first: Sequence[float | None], second: Sequence[float | None]) -> list[float]:
    """Over the people who have both, so that the means agree with their difference."""
    both = [(a, b) for a, b in zip(first, second, strict=True) if a is not None and b is not None]
    return [fmean(side) for side in zip(*both, strict=True)]


def _below_chance(people: Sequence[Person]) -> BelowChance | None:
    aucs = [auc for person in people if (auc := person.roc.headline.auc) is not None]
    count = sum(auc < 0.5 for auc in aucs)
    return BelowChance(count, fmean(max(auc, 1 - auc) for auc in aucs)) if count else None


def _threshold(people: Sequence[Person], scale: LevelScale) -> Measures:
    thresholds_db = [person.thresholds_db for person in people]
    return {"threshold_db": mean_level(thresholds_db, scale)} if any(thresholds_db) else {}


def _across_scales(levels: Sequence[LevelResult], scale: LevelScale) -> Measures:
    """Return the means at one fixed level, of which only those against the masker still hold."""
    return {
        name: mean if name in _AGAINST_MASKER else withheld_mean(mean.n, scale)
        for name, mean in means_of(levels, OF_LEVEL).items()
    }


def _criterion(people: Sequence[Person], name: str, scale: LevelScale) -> Measures:
    levels = [person.level_use.fitted_criterion(name) for person in people if person.level_use]
    if levels and not scale.is_common:
        return {"criterion_level": withheld_mean(len(levels), scale)}
    return {"criterion_level": mean_of(levels)} if any_known(levels) else {}


def _course(conditions: Sequence[ConditionResult]) -> list[stats.GroupMean]:
    courses = [each.course.c for each in conditions if each.course]
    whole = max(map(len, courses), default=0)
    return [
        mean_of(values) for values in zip(*(c for c in courses if len(c) == whole), strict=True)
    ]
