"""One person's estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from analysis import stats
from analysis.study.auc_tests import AucTest, auc_tests
from analysis.study.condition_tests import ConditionTest, condition_tests, own_sensitivity
from analysis.study.conditions import ConditionResult, analyse_condition
from analysis.study.confidence import ConfidenceStep, confidence_steps, metacognition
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
from analysis.study.sensitivity import NO_ONE_AUC, Sensitivity
from analysis.study.times import Times, reaction_times
from analysis.study.two_interval import NO_ROC, accuracy_of
from experiment.workers import Shareable

_UNLIKE_SOUNDS = "The conditions differ in their sounds, so each part has an ROC of its own."


@dataclass(frozen=True)
class Person(Shareable):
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
    sensitivity: Sensitivity | None = None
    metacognition: stats.MetaD | None = None
    times: Times | None = None
    auc_tests: tuple[AucTest, ...] = ()

    @property
    def needs_auc_each(self) -> bool:
        return self.sensitivity is not None and self.sensitivity.needs_auc_each

    @property
    def thresholds_db(self) -> list[float]:
        """One for each staircase that found one. They may lie on different scales."""
        return [each.threshold_db for each in self.staircases if each.threshold_db is not None]

    @property
    def shift_fraction(self) -> float | None:
        """The mean over their parts, if they have any."""
        shifts = (each.shift for each in self.parts_or_whole)
        found = [each.fraction for each in shifts if each and each.fraction is not None]
        return fmean(found) if found else None

    @property
    def in_sample(self) -> bool:
        return self.data.in_sample

    @property
    def parts_or_whole(self) -> tuple["Person", ...]:
        return self.parts or (self,)

    @cached_property
    def has_scored_trials(self) -> bool:
        return bool((self.data.trials["phase"] == "main").any())

    @property
    def ideal_auc(self) -> float | None:
        return self.level_use.ideal.auc if self.level_use and self.level_use.ideal else None

    @property
    def has_unequal_spreads(self) -> bool:
        return self.data.has_unequal_spreads

    @property
    def speaks_of_sigma(self) -> bool:
        """Only ratings, or spreads that are unequal by design, make sigma worth a claim."""
        return self.roc.source == "ratings" or self.has_unequal_spreads

    @property
    def comparable_accuracy(self) -> float | None:
        """On two-interval trials, if they played what the AUC comes from."""
        is_comparable = self.data.is_like_pairs and not self.data.is_two_interval
        return self.two_interval.accuracy if self.two_interval and is_comparable else None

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
    trials = data.trials[
        is_scored & (data.trials["intervals"] == (2 if data.is_two_interval else 1))
    ]
    parts = tuple(map(analyse_person, data.parts))
    two_interval = None
    if data.has_two_interval_block or data.is_two_interval:
        two_interval = accuracy_of(data.trials[is_scored & (data.trials["intervals"] == 2)])
    if data.is_two_interval:
        roc, use = no_roc(trials, data.conditions, NO_ROC), None
    elif len({part.data.part.sounds for part in parts}) > 1:
        roc, use = no_roc(trials, data.conditions, _UNLIKE_SOUNDS), None
    else:
        roc, use = (
            full_roc(trials, data.conditions, data.rating_steps, data.rating_names),
            level_use(trials, data),
        )
    conditions = _of_parts(parts) or tuple(
        analyse_condition(trials, data, name, roc) for name in data.conditions
    )
    tests = {} if parts else condition_tests(trials, conditions, data)
    areas = () if parts else auc_tests(trials, conditions, bool(use and use.ideal))
    sensitivity = own_sensitivity(conditions, tests.get("d_prime"), areas, data)
    if sensitivity and sensitivity.needs_auc_each:
        fit = roc.equal_variance
        roc = replace(roc, equal_variance=replace(fit, warnings=(*fit.warnings, NO_ONE_AUC)))
    return Person(
        data=data,
        conditions=conditions,
        condition_tests=tests,
        roc=roc,
        two_interval=two_interval,
        shift=None if parts else _shift(conditions),
        level_use=use,
        levels=() if use or parts or data.is_two_interval else level_results(trials, data),
        staircases=tuple(staircase_results(data)),
        notes=_notes(data),
        confidence=confidence_steps(trials),
        parts=parts,
        sensitivity=sensitivity,
        metacognition=conditions[0].metacognition
        if len(conditions) == 1
        else metacognition(trials, data, data.conditions),
        times=reaction_times(trials),
        auc_tests=areas,
    )


def _of_parts(parts: Sequence[Person]) -> tuple[ConditionResult, ...]:
    return tuple(
        replace(each, name=part.data.whole_names[each.name])
        for part in parts
        for each in part.conditions
    )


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
    if any(row.has_notes for row in data.rows):
        notes.append("The experimenter made notes, which twigsnap status shows.")
    for session, spoilt in data.spoilt_trials.groupby("session")["trial"]:
        which = f" of session {session}" if len(data.sessions) > 1 else ""
        named = f"{'trials' if len(spoilt) > 1 else 'trial'} {', '.join(map(str, spoilt))}"
        notes.append(f"Left out of every estimate, for a gap in the sound: {named}{which}.")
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
