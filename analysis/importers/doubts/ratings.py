"""Confidence that would pass for a rating, and accuracy that would pass for an answer."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis import stats
from analysis.data.missing import MISSING
from analysis.importers.coding import IS_RIGHT, Coding, real_values
from analysis.importers.flags import FlagsNeededError, Remedy
from analysis.importers.names import hints_at
from analysis.importers.ratings import as_scale
from analysis.importers.reader import TableReader

_CLEAR_Z = 2.5
# Of the AUC with which values tell a yes from a no.
_RISES_WITH_ANSWER, _PLAINLY_A_RATING, _FIXED_BY_ANSWER = 0.75, 0.85, 0.95
_NEARLY_AS_WELL = 0.1
_ABOVE_CHANCE, _FEWEST_TO_JUDGE = 0.55, 40


class _Rise(NamedTuple):
    """How far ratings rise from one set of trials to another: an AUC, and its z against 0.5."""

    auc: float
    z: float


def _rise(ratings: "pd.Series[Any]", is_high: "pd.Series[Any]", counts: "pd.Series[int]") -> _Rise:
    """z is by the variance of Mann and Whitney's (1947) U with no ties, and so is cautious."""
    known = is_high.index[is_high.notna() & ratings[is_high.index].notna()]
    step = pd.factorize(ratings[known].to_numpy(float), sort=True)[0]
    low, high = (
        np.bincount(step, counts[known] * (is_high[known] == e).astype(int)) for e in (0, 1)
    )
    if not (pairs := low.sum() * high.sum()):
        return _Rise(0.5, 0)
    auc = stats.empirical_rating_roc(low, high).auc or 0
    return _Rise(auc, (auc - 0.5) / math.sqrt((low.sum() + high.sum() + 1) / (12 * pairs)))


def require_true_ratings(reader: TableReader, trials: pd.DataFrame) -> None:
    """Confidence in the answer is high at both ends of the evidence, and a rating at one."""
    has_answers, is_rated = trials["said_yes"].notna().any(), trials["rating"].notna().any()
    if has_answers and is_rated:
        _require_agreement(reader, trials)
    elif has_answers:
        _note_answers_like_accuracy(reader, trials)
        if column := reader.find("confidence"):
            _require_true_confidence(reader, trials, column)
    else:
        _require_not_confidence(reader, trials, "rating" if is_rated else "level")


def _is_confidence(
    ratings: "pd.Series[Any]", said_yes: "pd.Series[Any]", trials: pd.DataFrame
) -> bool:
    """Among noes, a higher rating makes a signal likelier, and higher confidence less likely."""
    no, yes = (said_yes.eq(each).fillna(False) & trials["count"].gt(0) for each in (0, 1))
    if len(set(ratings[yes]) & set(ratings[no])) < 2:
        return False
    with_answer = _rise(ratings, said_yes, trials["count"]).auc
    among_noes = _rise(ratings, trials["is_signal"][no], trials["count"]).z
    if with_answer < _RISES_WITH_ANSWER:
        return among_noes < _CLEAR_Z
    return with_answer < _PLAINLY_A_RATING and among_noes < -_CLEAR_Z


def _require_agreement(reader: TableReader, trials: pd.DataFrame) -> None:
    column, ratings, said_yes = str(reader.find("rating")), trials["rating"], trials["said_yes"]
    if _rise(ratings, said_yes, trials["count"]).auc < 1 - _RISES_WITH_ANSWER:
        steps = reader.values(column).groupby(ratings).first()
        raise FlagsNeededError(
            f"{reader.table.origin}: yes goes with the low values of '{column}', but ratings must "
            "run upward to sure signal. Reverse them with --scale, or check --yes.",
            Remedy("If the scale runs downward", {"scale": as_scale(steps[::-1])}),
        )
    if _is_confidence(ratings, said_yes, trials):
        raise FlagsNeededError(
            f"{reader.about(column)} does not rise from no to yes, so it is confidence in the "
            "answer, and not a rating from sure noise to sure signal. Give it as --confidence.",
            Remedy("If it is confidence", {"confidence": column, "rating": None}),
            Remedy("To analyse the answers alone", {"ignore": (column,), "rating": None}),
        )


def _require_true_confidence(reader: TableReader, trials: pd.DataFrame, column: str) -> None:
    confidence, said_yes, counts = trials["confidence"], trials["said_yes"], trials["count"]
    with_answer = _rise(confidence, said_yes, counts)
    if abs(with_answer.auc - 0.5) > _FIXED_BY_ANSWER - 0.5 and abs(with_answer.z) > _CLEAR_Z:
        raise FlagsNeededError(
            f"{reader.about(column)} runs from one answer to the other, so it is a rating, and "
            "not confidence in the answer given.",
            Remedy("If it is a rating", {"rating": column, "confidence": None}),
        )
    if _rise(confidence, said_yes == trials["is_signal"], counts).z < -_CLEAR_Z:
        reader.warnings.append(
            f"Right answers have lower values of '{column}' than wrong ones. If low means sure, "
            "list the values with --scale, from least to most sure."
        )


def _require_not_confidence(reader: TableReader, trials: pd.DataFrame, part: str) -> None:
    """With no answers read, another column may hold them, or whether they were right."""
    ratings, is_signal, counts = trials[part], trials["is_signal"], trials["count"]
    column = str(reader.find(part) or reader.find("score" if part == "level" else "response"))
    with_stimulus = _rise(ratings, is_signal, counts)
    for name in reader.spare():
        readings = _readings(reader, name, is_signal)
        answers = {flag: is_right == is_signal for flag, is_right in readings.items()}
        if any(_rise(ratings, each, counts).auc > _PLAINLY_A_RATING for each in answers.values()):
            continue
        for flag, is_right in readings.items():
            if not _is_confidence(ratings, answers[flag], trials):
                continue
            rises = [_rise(ratings, is_right[is_signal == side], counts) for side in (False, True)]
            auc, z = np.mean([e.auc for e in rises]), sum(e.z for e in rises) / math.sqrt(2)
            if hints_at(name, flag) or (z > _CLEAR_Z and with_stimulus.auc < auc + _NEARLY_AS_WELL):
                raise _as_confidence(reader, column, part, name, flag)
    is_stepped = part == "rating" or ratings.nunique() == 2
    if is_stepped and counts.sum() >= _FEWEST_TO_JUDGE and abs(with_stimulus.z) < 2:
        reader.warnings.append(
            f"The values of '{column}' hardly tell signal from noise. If they are confidence in an "
            "answer, give --confidence; if whether it was right, --correct."
        )


def _readings(
    reader: TableReader, name: str, is_signal: "pd.Series[bool]"
) -> dict[str, "pd.Series[bool]"]:
    """By flag: which trials were right, in each way that a two-valued column beats chance."""
    if reader.table.frame[name].nunique() > len(MISSING):
        return {}
    values = reader.values(name)
    if len(real := real_values(values)) != 2:
        return {}
    first = Coding(*real).sides(values)
    ways = [("correct", first if IS_RIGHT.get(real[0], first.mean() > 0.5) else ~first)]
    ways += [("response", first == is_signal), ("response", first != is_signal)]
    shares = [own.astype(float).groupby(is_signal).mean().mean() for _, own in ways]
    likeliest = sorted(range(len(ways)), key=lambda e: (not hints_at(name, ways[e][0]), -shares[e]))
    return dict(ways[at] for at in likeliest if _ABOVE_CHANCE <= shares[at] < 1)


def _as_confidence(
    reader: TableReader, column: str, part: str, name: str, flag: str
) -> FlagsNeededError:
    unrelated = Remedy(f"If '{name}' has nothing to do with the answers", {"ignore": (name,)})
    if part == "level" and hints_at(column, "setting"):
        return FlagsNeededError(
            f"{reader.about(name)} may hold the answers. Without any, the levels are scores.",
            Remedy("If it does", {flag: name}),
            unrelated,
        )
    changes = {part: None, "response": None} | {flag: name, "confidence": column}
    return FlagsNeededError(
        f"{reader.about(column)} does not rise with the answers that '{name}' implies, so it looks "
        "like confidence in the answer, and not a rating from sure noise to sure signal. Give "
        f"--{flag} and --confidence.",
        Remedy("If it is confidence", changes),
        unrelated,
    )


def _note_answers_like_accuracy(reader: TableReader, trials: pd.DataFrame) -> None:
    """A column of right and wrong, taken for answers, says yes to most trials of both classes."""
    answered = trials[trials["said_yes"].notna()]
    totals = answered["count"].groupby(answered["is_signal"]).sum()
    rates = (answered["count"] * answered["said_yes"]).groupby(answered["is_signal"]).sum() / totals
    if reader.flags.correct or len(rates) < 2 or totals.sum() < _FEWEST_TO_JUDGE:
        return
    if rates.min() > 0.6 and rates.max() - rates.min() < 0.15:
        reader.warnings.append(
            f"{reader.about(str(reader.find('response')))} says yes to most trials of both "
            "classes. If it says whether the answer was right, give it as --correct."
        )
