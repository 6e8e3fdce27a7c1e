"""One person's estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis import stats
from analysis.study.condition_tests import ConditionTest, compare_conditions
from analysis.study.confidence import ConfidenceStep, confidence_steps
from analysis.study.counts import outcome_counts
from analysis.study.levels import (
    LevelResult,
    LevelUse,
    StaircaseResult,
    level_results,
    level_use,
    staircase_results,
)
from analysis.study.person_data import PersonData
from analysis.study.roc import FullRoc, full_roc, no_roc

D_PRIME_FOLLOWS_CRITERION = (
    "The two sources have unequal spreads, so d′ changes with the criterion even when hearing "
    "does not."
)
_UNLIKE_SOUNDS = "The conditions differ in their sounds, so each part has an ROC of its own."


@dataclass(frozen=True)
class ConditionResult:
    name: str
    rates: stats.Rates | None
    """None where the data hold no yes or no."""
    roc: FullRoc | None
    """From this condition's ratings or scores."""
    timeouts: int | None = None
    points: float | None = None
    optimal_beta: float | None = None
    course: stats.CriterionCourse | None = None


@dataclass(frozen=True)
class Person:
    data: PersonData
    conditions: tuple[ConditionResult, ...]
    condition_tests: dict[str, ConditionTest]
    """For c and d_prime, where two or more conditions have them."""
    roc: FullRoc
    two_interval: stats.TwoInterval | None
    shift: stats.CriterionShift | None
    level_use: LevelUse | None
    levels: tuple[LevelResult, ...]
    staircases: tuple[StaircaseResult, ...]
    notes: tuple[str, ...]
    """What the record says happened."""
    confidence: tuple[ConfidenceStep, ...] = ()
    parts: tuple["Person", ...] = ()
    """Each visit, task or set of sounds by itself, where they are kept apart."""

    @property
    def in_sample(self) -> bool:
        return self.data.in_sample

    @property
    def ideal_auc(self) -> float | None:
        return self.level_use.ideal.auc if self.level_use and self.level_use.ideal else None

    @property
    def has_unequal_spreads(self) -> bool:
        return self.data.has_unequal_spreads

    @property
    def comparable_accuracy(self) -> float | None:
        """On two-interval trials, if they played what the AUC comes from."""
        return self.two_interval.accuracy if self.two_interval and self.data.is_like_pairs else None

    @property
    def comparable_auc(self) -> float | None:
        """The AUC to set beside the ideal's, and beside two-interval accuracy.

        Under unequal spreads the equal-variance one is biased, and only ratings pin sigma down.
        """
        if not self.has_unequal_spreads:
            return self.roc.headline.auc
        return self.roc.unequal_variance.auc if self.roc.source == "ratings" else None


def analyse_person(data: PersonData) -> Person:
    is_scored = data.trials["phase"] == "main"
    trials = data.trials[is_scored & (data.trials["intervals"] == 1)]
    parts = tuple(map(analyse_person, data.parts))
    conditions = _of_parts(parts) or tuple(_condition(trials, data, n) for n in data.conditions)
    two_interval = None
    if data.has_two_interval_block:
        two_interval = _two_interval(data.trials[is_scored & (data.trials["intervals"] == 2)])
    if len({part.data.part.sounds for part in parts}) > 1:
        roc, use = no_roc(trials, data.conditions, _UNLIKE_SOUNDS), None
    else:
        roc, use = full_roc(trials, data.conditions, data.rating_steps), level_use(trials, data)
    return Person(
        data=data,
        conditions=conditions,
        condition_tests={} if parts else _condition_tests(conditions, data),
        roc=roc,
        two_interval=two_interval,
        shift=None if parts else _shift(conditions),
        level_use=use,
        levels=() if use or parts else level_results(trials, data),
        staircases=tuple(staircase_results(data)),
        notes=_notes(data),
        confidence=confidence_steps(trials),
        parts=parts,
    )


def _of_parts(parts: Sequence[Person]) -> tuple[ConditionResult, ...]:
    return tuple(
        replace(each, name=part.data.whole_names[each.name])
        for part in parts
        for each in part.conditions
    )


def _condition(one_sound: pd.DataFrame, data: PersonData, name: str) -> ConditionResult:
    trials = one_sound[one_sound["condition"] == name]
    has_answers = data.protocol is not None or trials["said_yes"].notna().any()
    rates = stats.rates(*outcome_counts(trials)[:, 0].tolist()) if has_answers else None
    has_own_roc = len(data.conditions) > 1 and (trials["rating"].notna().any() or not has_answers)
    roc = full_roc(trials, [name], data.rating_steps) if has_own_roc else None
    if data.protocol is None:
        return ConditionResult(name, rates, roc)
    return ConditionResult(
        name,
        rates,
        roc,
        timeouts=int(trials["timed_out"].sum()),
        points=round(sum(trials["points"].tolist()), 6),
        optimal_beta=data.presentations[name].optimal_beta,
        course=_course(trials),
    )


def _course(trials: pd.DataFrame) -> stats.CriterionCourse:
    answered = trials["said_yes"].notna().to_numpy()
    return stats.criterion_course(
        trials["position"].to_numpy()[answered],
        trials["is_signal"].to_numpy()[answered],
        trials["said_yes"].to_numpy(bool, na_value=False)[answered],
    )


def _condition_tests(
    conditions: Sequence[ConditionResult], data: PersonData
) -> dict[str, ConditionTest]:
    rates = {e.name: e.rates for e in conditions if e.rates and e.rates.status == "ok"}
    if len(rates) < 2:
        return {}

    def compare(measure: str) -> ConditionTest:
        values, errors = (
            [getattr(each, name) for each in rates.values()] for name in (measure, f"{measure}_se")
        )
        return compare_conditions(list(rates), values, errors)

    d_prime = compare("d_prime")
    if data.has_unequal_spreads:
        d_prime = replace(d_prime, warnings=(D_PRIME_FOLLOWS_CRITERION,))
    return {"c": compare("c"), "d_prime": d_prime}


def _two_interval(trials: pd.DataFrame) -> stats.TwoInterval:
    hits, misses, false_alarms, rejections = outcome_counts(trials)[:, 0].tolist()
    return stats.two_interval(hits + rejections, hits + misses + false_alarms + rejections)


def _shift(conditions: Sequence[ConditionResult]) -> stats.CriterionShift | None:
    known = [(e.rates, e.optimal_beta) for e in conditions if e.rates and e.optimal_beta]
    if len(known) < 2:
        return None
    return stats.criterion_shift(
        [rates.c for rates, _ in known],
        [rates.d_prime for rates, _ in known],
        [beta for _, beta in known],
    )


def _notes(data: PersonData) -> tuple[str, ...]:
    notes = [
        f"{row.visit}: {note}" if row.visit else note
        for row, verdict in zip(data.rows, data.verdicts, strict=True)
        for note in verdict.notes
    ]
    notes += dict.fromkeys(note for row in data.rows for note in row.experimenter_notes)
    if data.rows[0].pilot or data.is_practice:
        notes += [verdict.reasons for verdict in data.verdicts if verdict.excluded]
    if len(data.sessions) > max(1, len(data.visits)):
        how = (
            "count, each in its own part" if len(data.parts) >= len(data.sessions) else "are pooled"
        )
        notes.append(f"{len(data.sessions)} sessions {how}.")
    if data.trials["is_unsure"].any():
        notes.append("The middle rating counts as not yes in the rates, d′ and c.")
    notes += [
        f"In the log: {reason} ({count})."
        for row in data.rows
        for reason, count in row.rows_left_out.items()
    ]
    return tuple(notes)
