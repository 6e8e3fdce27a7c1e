"""The pull of the last trial on the next answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from analysis import stats
from analysis.stats import probit
from analysis.stats.inputs import Floats
from analysis.stats.result import Z_95, Bounds, bounds
from analysis.study.counts import condition_places
from analysis.study.mixed_model import fit_counts
from analysis.study.person_data import PersonData

PULLS = ("last_answer", "last_source")
_SLOPES = ("signal", *PULLS)
_MIN_PAIRS = 40


@dataclass(frozen=True)
class Pull:
    """How far c moves in favour of repeating the last answer, or of naming the last source."""

    estimate: float
    estimate_ci: Bounds
    p: float


@dataclass(frozen=True, kw_only=True, repr=False)
class History(stats.Result):
    n: int
    n_trials: int
    pulls: dict[str, Pull]


def trial_history(people: Sequence[PersonData]) -> History | None:
    """Probit regression of each answer on its source, and on the last trial's answer and source.

    The last source is what feedback reveals. Both are coded -1 or 1 (Frund, Wichmann & Macke,
    2014). Several people get a hierarchical model. None: the trials' order is not known.
    """
    conditions = list(dict.fromkeys(name for each in people for name in each.conditions))
    own = [_pairs(each.trials, conditions) for each in people]
    if sum(map(len, own)) < _MIN_PAIRS:
        return None
    person = np.repeat(np.arange(len(own)), list(map(len, own)))
    keys, said_yes = (
        np.column_stack([person, np.concatenate(own)])[:, :-1],
        np.concatenate(own)[:, -1],
    )
    shape = keys.max(0) + 1
    codes, kind = np.unique(np.ravel_multi_index(keys.T, shape), return_inverse=True)
    answers = np.array([np.bincount(kind, said_yes == each) for each in (0, 1)], float)
    person, condition, signal, *last = np.unravel_index(codes, shape)
    slopes = dict(zip(_SLOPES, (signal - 0.5, *(2.0 * each - 1 for each in last)), strict=True))
    status, pulls = (
        _of_group(person, condition, slopes, answers)
        if np.ptp(person)
        else _of_one(condition, slopes, answers)
    )
    return History(status=status, n=len(set(person)), n_trials=len(said_yes), pulls=pulls)


def _pairs(trials: pd.DataFrame, conditions: Sequence[str]) -> NDArray[np.int_]:
    """For each answer that follows an answer in its block: condition, source, last answer, last
    source, and answer."""
    places = trials[["participant_row", "session", "block", "trial"]].to_numpy(float, na_value=-1)
    condition = condition_places(trials, conditions)
    is_signal = trials["is_signal"].to_numpy()
    said_yes = trials["said_yes"].to_numpy(bool, na_value=False)
    is_used = (trials["phase"] == "main") & trials["said_yes"].notna() & trials["trial"].notna()
    is_used = is_used.to_numpy(bool) & (condition >= 0) & (trials["intervals"].to_numpy() == 1)
    order = np.flatnonzero(is_used)
    # A table may have been sorted. Where the numbers say where each trial stood, they decide.
    for keys in (places, np.insert(places, -1, condition, axis=1)):
        if len(np.unique(keys[order], axis=0)) == len(order):
            order = order[np.lexsort(keys[order].T[::-1])]
            break
    follows = (np.diff(places[order], axis=0) == [0, 0, 0, 1]).all(1)
    now, last = order[1:][follows], order[:-1][follows]
    return np.column_stack(
        [condition[now], is_signal[now], said_yes[last], is_signal[last], said_yes[now]]
    )


def _of_group(
    person: NDArray[np.int_],
    condition: NDArray[np.int_],
    slopes: dict[str, Floats],
    answers: Floats,
) -> tuple[str, dict[str, Pull]]:
    # People differ little in these pulls, and the model's own errors are then too wide.
    fit = fit_counts(person, condition, slopes, answers, robust=True)
    if fit.coefficients is None:
        return fit.status, {}
    rows = fit.to_frame().to_dict("index")
    return fit.status, {
        name: Pull(own["estimate"], (own["ci_low"], own["ci_high"]), own["p"])
        for name in PULLS
        for own in [rows[name]]
    }


def _of_one(
    condition: NDArray[np.int_], slopes: dict[str, Floats], answers: Floats
) -> tuple[str, dict[str, Pull]]:
    design = np.column_stack([*slopes.values(), condition[:, None] == np.unique(condition)])
    data = probit.BinomialData(design, answers[1], answers[0])
    fit = probit.fit(data, lapse_rate=0)
    errors = np.sqrt(probit.covariance(data, fit.parameters, free_lapse=False).diagonal())
    if not fit.converged or errors[: len(slopes)].max() > 10:
        return "There are too few errors to tell the last answer from the last source.", {}
    return "ok", {
        name: Pull(float(b), bounds(b - Z_95 * se, b + Z_95 * se), float(2 * ndtr(-abs(b / se))))
        for name, b, se in zip(PULLS, fit.parameters[1:], errors[1:], strict=False)
    }
