"""What the levels played add to a person's results. Each piece is None where it does not apply."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from analysis import stats
from analysis.stats.result import Z_95
from analysis.study.counts import outcome_counts
from analysis.study.person_data import PersonData, scale_of_trials
from analysis.study.roc import Roc, level_roc, levels_by_class, listeners_roc
from analysis.study.scales import LevelScale

MAX_LEVELS = 12
# In a table, a level that tells the classes apart no better than this is a setting, not evidence.
_MIN_IDEAL_AUC = 0.55
# Pooling the conditions may move the levels' AUC by this much before it stops being a ceiling.
_MAX_POOLING_GAP = 0.02
_UNLIKE_LEVELS = "The levels differ between conditions, so no one ideal observer is a ceiling."
_TWO_SOUNDS = (
    "The two sources used different sounds, so level was not the only clue, and the ideal observer "
    "for level is no ceiling."
)


@dataclass(frozen=True)
class LevelUse:
    """Where both classes vary in level."""

    ideal: stats.EmpiricalRoc | None
    no_ideal_because: str | None
    psychometric: stats.PsychometricFit
    efficiency: float | None
    binned_answers: dict[str, tuple[list[float], list[float]]]
    """By condition: the mean level and the share of yes, in sixths of the trials by level."""
    scale: LevelScale
    """Where it is not common, no condition has a curve or a criterion under its own name."""

    def fitted_criterion(self, condition: str) -> float | None:
        fit = self.psychometric
        return dict(zip(fit.conditions, fit.criteria or (), strict=False)).get(condition)


def _auc_within_conditions(trials: pd.DataFrame) -> tuple[float, float]:
    """The levels' AUC and its SE, from pairs of trials that share a condition.

    Pairs across conditions would credit level with a difference in priors. Conditions are weighted
    by n_noise x n_signal / (n + 1), as in van Elteren's (1960) stratified rank test.
    """
    found = []
    for _, own in trials.groupby("condition"):
        if 0 < (signals := int(own["is_signal"].sum())) < len(own):
            roc, weight = level_roc(own), signals * (len(own) - signals) / (len(own) + 1)
            found.append((weight, weight * (roc.auc or 0), (weight * (roc.auc_se or 0)) ** 2))
    if not found:
        return 0.5, 0.0
    total, auc, variance = np.sum(found, axis=0)
    return auc / total, np.sqrt(variance) / total


def level_use(one_sound: pd.DataFrame, data: PersonData) -> LevelUse | None:
    trials = one_sound[one_sound["level"].notna()]
    noise, signal = levels_by_class(trials)
    answered = trials[trials["said_yes"].notna()]
    if answered.empty or min(len(set(noise)), len(set(signal))) < 2:
        return None
    ideal, no_ideal_because = level_roc(trials), None
    if data.protocol is None:
        within, error = _auc_within_conditions(trials)
        if within - Z_95 * error < _MIN_IDEAL_AUC:
            return None
        if abs(within - (ideal.auc or 0)) > max(_MAX_POOLING_GAP, Z_95 * error):
            no_ideal_because = _UNLIKE_LEVELS
    elif not data.protocol.has_one_sound:
        no_ideal_because = _TWO_SOUNDS
    # Each scale gets criteria of its own, so that the spread is still one of true differences.
    scale, curves = scale_of_trials(answered), answered["condition"]
    if not scale.is_common:
        curves = curves + " in " + answered["level_scale"].fillna("")
    fit = stats.fit_psychometric(
        answered["level"].to_numpy(),
        answered["said_yes"].to_numpy(bool),
        condition=curves.tolist(),
        is_signal=answered["is_signal"].to_numpy(),
    )
    binned = {}
    for name, own in answered.groupby(curves, sort=False):
        levels, said_yes = own["level"].to_numpy(), own["said_yes"].to_numpy(bool)
        bins = np.array_split(levels.argsort(), min(6, len(levels)))
        binned[str(name)] = [levels[at].mean() for at in bins], [said_yes[at].mean() for at in bins]
    if no_ideal_because:
        return LevelUse(None, no_ideal_because, fit, None, binned, scale)
    efficiency = fit.efficiency(float(np.sqrt(fmean(each.var(ddof=1) for each in (noise, signal)))))
    return LevelUse(ideal, None, fit, efficiency, binned, scale)


@dataclass(frozen=True)
class LevelResult:
    """The signal trials at one level, against the noise trials that go with it."""

    place: float
    """What is the same for everyone: the offset from threshold, or else the level."""
    level: float | None
    """None where it would be a mean over different scales."""
    offset_db: float | None
    signal_trials: int
    d_prime: float | None
    """The mean over conditions."""
    roc: Roc
    e_over_n0_db: float | None = None
    ideal_d_prime: float | None = None
    efficiency: float | None = None


def level_results(one_sound: pd.DataFrame, data: PersonData) -> tuple[LevelResult, ...]:
    """Where level is the signal's strength. A mix of levels bends the ROC; each alone does not."""
    trials = one_sound[one_sound["said_yes"].notna() | one_sound["rating"].notna()]
    is_signal = trials["is_signal"]
    has_offsets = trials["offset_db"].notna().any()
    places = trials["offset_db" if has_offsets else "level"]
    distinct = sorted(places[is_signal].dropna().unique())
    # Some tables give noise trials the level of their block's signals.
    noise_has_levels = trials["level"][~is_signal].nunique() > 1
    if (noise_has_levels and data.protocol) or len(distinct) > MAX_LEVELS:
        return ()
    is_one_scale = scale_of_trials(trials).is_common
    if not (is_one_scale or has_offsets):
        return ()
    found = []
    for place in distinct:
        at_level = is_signal & (places == place)
        own = trials[places == place if noise_has_levels else at_level | ~is_signal]
        d_primes = stats.batch.rates(*outcome_counts(own, data.conditions)).d_prime
        d_prime = None if np.isnan(d_primes).all() else float(np.nanmean(d_primes))
        level = round(float(trials["level"][at_level].mean()), 6)
        found.append(
            LevelResult(
                float(place) if has_offsets else level,
                level if is_one_scale else None,
                float(place) if has_offsets else None,
                int(at_level.sum()),
                d_prime,
                listeners_roc(own, data.conditions, data.rating_steps, data.rating_names),
                *_against_ideal_tone(data, level, d_prime),
            )
        )
    return tuple(found)


def _against_ideal_tone(
    data: PersonData, level_db: float, d_prime: float | None
) -> tuple[float | None, float | None, float | None]:
    at_0_db, *others = {each.e_over_n0_at_0_db for each in data.presentations.values()} or {None}
    if at_0_db is None or others:
        return None, None, None
    e_over_n0_db = level_db + at_0_db
    ideal = stats.ideal_tone_d_prime(e_over_n0_db)
    return e_over_n0_db, ideal, None if d_prime is None else stats.efficiency(d_prime, ideal)


@dataclass(frozen=True)
class StaircaseResult:
    """One session's staircase. No threshold: it failed, or was not finished."""

    session: int | None
    visit: str | None
    levels_db: tuple[float, ...]
    correct: tuple[bool, ...]
    threshold_db: float | None
    threshold_sd_db: float | None
    scale: LevelScale


def staircase_results(data: PersonData) -> Iterator[StaircaseResult]:
    every = data.trials[data.trials["phase"] == "staircase"]
    if every.empty:
        return
    for number, row in zip(data.row_numbers, data.rows, strict=True):
        trials = every[every["participant_row"] == number]
        signal_levels_db = trials["level"].where(trials["is_signal"], trials["second_level"])
        is_correct = (trials["said_yes"] == trials["is_signal"]).fillna(False)
        if len(trials):
            yield StaircaseResult(
                row.session,
                row.visit,
                tuple(signal_levels_db.fillna(0).tolist()),
                tuple(is_correct.tolist()),
                row.threshold_db,
                row.threshold_sd_db,
                scale_of_trials(trials),
            )
