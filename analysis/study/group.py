"""The group's results, always from one estimate a person and never from pooled trials."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis import stats
from analysis.study.levels import MAX_LEVELS, LevelResult
from analysis.study.person import ConditionResult, Person

Measures = dict[str, stats.GroupMean]
FEW_OBSERVERS = 5
"""In a study of several visits, up to this many are also reported one by one."""


def _at(value: Any, path: str) -> Any:
    """The dotted attribute, or None if anything on the way is None."""
    for name in path.split("."):
        value = None if value is None else getattr(value, name)
    return value


_OF_PERSON = {
    "auc": "roc.headline.auc",
    "auc_empirical": "roc.auc_empirical",
    "auc_unequal_variance": "roc.unequal_variance.auc",
    "auc_ideal": "ideal_auc",
    "two_interval_accuracy": "two_interval.accuracy",
    "shift_fraction": "shift.fraction",
    "internal_noise": "level_use.psychometric.spread",
    "lapse_rate": "level_use.psychometric.lapse_rate",
    "efficiency": "level_use.efficiency",
    "other_cue": "level_use.psychometric.cue.shift",
}
_OF_CONDITION = {
    "hit_rate": "rates.hit_rate",
    "false_alarm_rate": "rates.false_alarm_rate",
    "d_prime": "rates.d_prime",
    "c": "rates.c",
    "auc": "roc.headline.auc",
    "points": "points",
}
_OF_LEVEL = {
    "d_prime": "d_prime",
    "auc": "roc.equal_variance.auc",
    "e_over_n0_db": "e_over_n0_db",
    "ideal_d_prime": "ideal_d_prime",
    "efficiency": "efficiency",
}
_TESTED = ("c", "d_prime", "auc")
_SHARES = ("auc", "_rate", "accuracy")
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

    @property
    def has_unequal_spreads(self) -> bool:
        return any(person.has_unequal_spreads for person in self.people)

    @property
    def has_offsets(self) -> bool:
        """Whether `levels` count from each person's threshold."""
        return any(level.offset_db is not None for each in self.people for level in each.levels)


def analyse_group(people: Sequence[Person]) -> Group:
    def each_person(name: str) -> list[float | None]:
        return [_at(person, _OF_PERSON[name]) for person in people]

    by_name = [{each.name: each for each in person.conditions} for person in people]
    names = list(dict.fromkeys(name for own in by_name for name in own))
    conditions = {name: [own[name] for own in by_name if name in own] for name in names}
    effects = {}
    # Parts differ in more than one way, which a one-way test would confound.
    is_one_way = len(names) > 1 and not any(person.parts for person in people)
    for measure in _TESTED if is_one_way else ():
        table = [[_at(own.get(name), _OF_CONDITION[measure]) for name in names] for own in by_name]
        if _any(value for row in table for value in row):
            contrasts = stats.paired_contrasts(table, names, drop_missing=True)
            anova = stats.repeated_anova(table, drop_missing=True)
            effects[measure] = Effect(table, anova, contrasts, _extremes(table, names, contrasts))
    ideals, accuracies = each_person("auc_ideal"), [e.comparable_accuracy for e in people]
    aucs = [person.comparable_auc for person in people]
    margins = [p.data.protocol.equivalence_margin for p in people if p.data.protocol]
    against_ideal = stats.paired_contrast(aucs, ideals, drop_missing=True) if _any(ideals) else None
    area_theorem = None
    if _any(accuracies):
        area_theorem = stats.equivalence(aucs, accuracies, min(margins), drop_missing=True)
        if not _any(aucs) and any(person.has_unequal_spreads for person in people):
            area_theorem = replace(area_theorem, status=_NO_COMPARISON, warnings=())
    levels = _by_level(people)
    thresholds = [
        fmean(found)
        for person in people
        if (
            found := [
                each.threshold_db for each in person.staircases if each.threshold_db is not None
            ]
        )
    ]
    means = _means(people, _OF_PERSON)
    if thresholds:
        means["threshold_db"] = mean_of(thresholds)
    paired = _paired_means(aucs, accuracies)
    return Group(
        people=tuple(people),
        means=means | _sigma(people),
        conditions={
            name: _means(own, _OF_CONDITION) | _criterion(people, name)
            for name, own in conditions.items()
        },
        effects=effects,
        roc=stats.group_roc(person.roc.equal_variance for person in people),
        against_ideal=against_ideal,
        area_theorem=area_theorem,
        paired_accuracy=paired[1] if paired else None,
        below_chance=_below_chance(people),
        ideal_curve=_ideal_curve(people),
        levels={place: _means(own, _OF_LEVEL) for place, own in levels.items()},
        level_rocs={
            place: stats.group_roc(each.roc.equal_variance for each in own)
            for place, own in levels.items()
        },
        courses={name: _course(own) for name, own in conditions.items()},
        confidence=_confidence(people),
    )


def _confidence(people: Sequence[Person]) -> dict[int, Measures]:
    steps = [step for person in people for step in person.confidence]
    return {
        value: _means([e for e in steps if e.confidence == value], {"accuracy": "accuracy"})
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


def _ideal_curve(
    people: Sequence[Person],
) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    ideals = [ideal for each in people if (ideal := _at(each, "level_use.ideal"))]
    if not ideals:
        return None
    rates = np.linspace(0, 1, 101) ** 2
    hit_rates = np.mean([np.interp(rates, *ideal.curve()) for ideal in ideals], axis=0)
    return np.r_[0, rates], np.r_[0, hit_rates]


def _any(values: Iterable[float | None]) -> bool:
    return any(value is not None for value in values)


def mean_of(values: Sequence[float | None]) -> stats.GroupMean:
    """With no spread there is no interval, but there is still a mean."""
    found = stats.group_mean(values, drop_missing=True)
    if found.mean is not None or not found.n:
        return found
    known = [value for value in values if value is not None]
    return stats.GroupMean(n=found.n, mean=fmean(known), warnings=(*found.warnings, found.status))


def _means(items: Sequence[Any], paths: dict[str, str]) -> Measures:
    columns = {name: [_at(item, path) for item in items] for name, path in paths.items()}
    means = {name: mean_of(values) for name, values in columns.items() if _any(values)}
    for name, mean in means.items():
        # In a small group, a t interval can pass the ends of a proportion's range.
        if mean.mean_ci and any(word in name for word in _SHARES):
            low, high = mean.mean_ci
            means[name] = replace(mean, mean_ci=(max(low, 0.0), min(high, 1.0)))
    return means


def _sigma(people: Sequence[Person]) -> Measures:
    """A ratio, so its mean is geometric: that of 2 and 1/2 is 1."""
    logs = [math.log(sigma) for each in people if (sigma := each.roc.unequal_variance.sigma)]
    found = mean_of(logs)
    if found.mean is None:
        return {}
    ends = found.mean_ci and (math.exp(found.mean_ci[0]), math.exp(min(found.mean_ci[1], 700)))
    return {"sigma": replace(found, mean=math.exp(found.mean), mean_ci=ends, sd=None, se=None)}


def _criterion(people: Sequence[Person], name: str) -> Measures:
    levels = [person.level_use.fitted_criterion(name) for person in people if person.level_use]
    return {"criterion_level": mean_of(levels)} if _any(levels) else {}


def _course(conditions: Sequence[ConditionResult]) -> list[stats.GroupMean]:
    courses = [each.course.c for each in conditions if each.course]
    whole = max(map(len, courses), default=0)
    return [
        mean_of(values) for values in zip(*(c for c in courses if len(c) == whole), strict=True)
    ]
