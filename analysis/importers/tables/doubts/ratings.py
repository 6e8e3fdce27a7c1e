"""Confidence that would pass for a rating, and accuracy that would pass for an answer."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis import stats
from analysis.importers.tables.flags import Columns, FlagsNeededError, ask_for, offer
from analysis.importers.tables.reader import TableReader
from analysis.importers.tables.vocabulary import IS_RIGHT, Coding, hints_at, real_values
from analysis.io.text_table import MISSING

CLEAR_Z, _WEAK_Z = 2.5, 2
# Of the AUC with which values tell a yes from a no.
_RISES_WITH_ANSWER, _PLAINLY_A_RATING, _FIXED_BY_ANSWER = 0.75, 0.85, 0.95
_NEARLY_AS_WELL = _UNEVEN_SHARES = 0.1
_ABOVE_CHANCE, _FEWEST_TO_JUDGE = 0.55, 40


class _Rise(NamedTuple):
    """How far ratings rise from one set of trials to another: an AUC, and its z against 0.5."""

    auc: float
    z: float


def rise(ratings: "pd.Series[Any]", is_high: "pd.Series[Any]", counts: "pd.Series[int]") -> _Rise:
    """Return how far the ratings rise from the other trials to those that are high.

    z = (AUC - 0.5) / sqrt((m + n + 1) / (12 m n)), for m low and n high trials. That is the
    variance of Mann and Whitney's (1947) U with no ties, and so is cautious.
    """
    known = is_high.index[is_high.notna() & ratings[is_high.index].notna()]
    step = pd.factorize(ratings[known].to_numpy(float), sort=True)[0]
    low, high = (
        np.bincount(step, counts[known] * (is_high[known] == side).astype(int)) for side in (0, 1)
    )
    if not (pairs := low.sum() * high.sum()):
        return _Rise(0.5, 0)
    auc = stats.empirical_rating_roc(low, high).auc or 0
    return _Rise(auc, (auc - 0.5) / math.sqrt((low.sum() + high.sum() + 1) / (12 * pairs)))


def require_true_ratings(reader: TableReader, trials: pd.DataFrame) -> None:
    """Stop where confidence was read as a rating, or a rating as confidence.

    Confidence in the answer is high at both ends of the evidence, and a rating at one.
    """
    has_answers, is_rated = trials["said_yes"].notna().any(), trials["rating"].notna().any()
    if has_answers and is_rated:
        _require_agreement(reader, trials)
    elif has_answers:
        if column := reader.find("confidence"):
            _require_true_confidence(reader, trials, column)
    else:
        _require_not_confidence(reader, trials, "rating" if is_rated else "level")


def _is_confidence(
    ratings: "pd.Series[Any]", said_yes: "pd.Series[Any]", trials: pd.DataFrame
) -> bool:
    """Return whether the ratings behave as confidence in the answer does.

    Among noes, a higher rating makes a signal likelier, and higher confidence less likely.
    """
    no, yes = (said_yes.eq(answer).fillna(False) & trials["count"].gt(0) for answer in (0, 1))
    if len(set(ratings[yes]) & set(ratings[no])) < 2:
        return False
    with_answer = rise(ratings, said_yes, trials["count"]).auc
    among_noes = rise(ratings, trials["is_signal"][no], trials["count"]).z
    if with_answer < _RISES_WITH_ANSWER:
        return among_noes < CLEAR_Z
    return with_answer < _PLAINLY_A_RATING and among_noes < -CLEAR_Z


def _require_agreement(reader: TableReader, trials: pd.DataFrame) -> None:
    """Stop unless the ratings rise from the noes to the yeses."""
    column, ratings, said_yes = str(reader.find("rating")), trials["rating"], trials["said_yes"]
    if rise(ratings, said_yes, trials["count"]).auc < 1 - _RISES_WITH_ANSWER:
        raise FlagsNeededError(
            "scale_runs_downward",
            f"{reader.table.origin}: yes goes with the low values of '{column}', but ratings must "
            "run upward to sure signal.",
            ask_for("List them in that order", "scale"),
            offer("If the wrong answer is taken for yes", "yes"),
        )
    if _is_confidence(ratings, said_yes, trials):
        in_place_of_rating: dict[str, Any] = {"rating": None} if reader.flags.rating else {}
        raise FlagsNeededError(
            "rating_is_confidence",
            f"{reader.about(column)} does not rise from no to yes, so it is confidence in the "
            "answer, and not a rating from sure noise to sure signal.",
            ask_for("Give it", "confidence", replaces="rating"),
            offer("To analyse the answers alone", **in_place_of_rating, ignore=column),
            column=column,
        )


def _require_true_confidence(reader: TableReader, trials: pd.DataFrame, column: str) -> None:
    """Stop if the answer all but fixes the confidence, as it would fix a rating."""
    confidence, said_yes, counts = trials["confidence"], trials["said_yes"], trials["count"]
    with_answer = rise(confidence, said_yes, counts)
    if abs(with_answer.auc - 0.5) > _FIXED_BY_ANSWER - 0.5 and abs(with_answer.z) > CLEAR_Z:
        raise FlagsNeededError(
            "confidence_is_rating",
            f"{reader.about(column)} runs from one answer to the other, so it is a rating, and "
            "not confidence in the answer given.",
            ask_for("Give it instead", "rating", replaces="confidence"),
        )


def _require_not_confidence(reader: TableReader, trials: pd.DataFrame, part: str) -> None:
    """Stop if no answers were read, but a spare column may hold them, or their accuracy."""
    ratings, is_signal, counts = trials[part], trials["is_signal"], trials["count"]
    column = str(reader.find(part) or reader.find("score" if part == "level" else "response"))
    with_stimulus = rise(ratings, is_signal, counts)
    for name in reader.spare():
        readings = _readings(reader, name, is_signal)
        answers = {flag: is_right == is_signal for flag, is_right in readings.items()}
        with_answers = (rise(ratings, answer, counts).auc for answer in answers.values())
        if any(auc > _PLAINLY_A_RATING for auc in with_answers):
            continue
        for flag, is_right in readings.items():
            if not _is_confidence(ratings, answers[flag], trials):
                continue
            rises = [rise(ratings, is_right[is_signal == side], counts) for side in (False, True)]
            auc = np.mean([of_class.auc for of_class in rises])
            z = sum(of_class.z for of_class in rises) / math.sqrt(2)
            follows = z > CLEAR_Z and with_stimulus.auc < auc + _NEARLY_AS_WELL
            # Answers that beat chance, beside ratings that do not, are not the same judgement.
            beats_chance = rise(answers[flag].astype(float), is_signal, counts).z > CLEAR_Z
            if hints_at(name, flag) or follows or (beats_chance and abs(with_stimulus.z) < _WEAK_Z):
                raise _answers_overlooked(reader, name, flag, column, part)


def _answers_overlooked(
    reader: TableReader, name: str, flag: str, column: str, part: str
) -> FlagsNeededError:
    """Return the error for a column `name` that may be the `flag`, beside the `column` read."""
    is_level = part == "level" and hints_at(column, "setting")
    if is_level:
        request = ask_for("If so, give it", flag)
    else:
        request = ask_for("If so, give the two", flag, "confidence", replaces=part)
    return FlagsNeededError(
        "answers_overlooked",
        f"{reader.about(name)} may hold the answers, or whether they were right. Then '{column}' "
        "does not run from noise to signal, and may be "
        f"{'their level' if is_level else 'confidence'}.",
        request,
        offer("If it holds the answers", "response")
        if flag == "correct"
        else offer("If it holds whether they were right", "correct"),
        offer(f"If '{name}' has nothing to do with the answers", ignore=name),
    )


def _readings(
    reader: TableReader, name: str, is_signal: "pd.Series[bool]"
) -> dict[str, "pd.Series[bool]"]:
    """Return which trials were right, under each flag by which a two-valued column beats chance."""
    if reader.table.frame[name].nunique() > len(MISSING):
        return {}
    values = reader.values(name)
    if len(real := real_values(values)) != 2:
        return {}
    first = Coding((real[0],), (real[1],)).sides(values)
    ways = [("correct", first if IS_RIGHT.get(real[0], first.mean() > 0.5) else ~first)]
    ways += [("response", first == is_signal), ("response", first != is_signal)]
    shares = [is_right.astype(float).groupby(is_signal).mean().mean() for _, is_right in ways]
    places = sorted(range(len(ways)), key=lambda at: (not hints_at(name, ways[at][0]), -shares[at]))
    return dict(ways[at] for at in places if _ABOVE_CHANCE <= shares[at] < 1)


def require_even_gaps(is_lacking: "pd.Series[bool]", answers: "pd.Series[Any]", what: str) -> None:
    """Stop if one of the two commonest answers lacks its rating or confidence far more often."""
    sizes = answers.value_counts().head(2)
    shares = is_lacking.groupby(answers).mean()[sizes.index]
    error = math.sqrt(is_lacking.mean() * (1 / sizes).sum())
    if len(sizes) == 2 and np.ptp(shares) > max(_UNEVEN_SHARES, 3 * error):
        raise FlagsNeededError(
            "uneven_gaps",
            f"The {what} is missing for {shares.max():.0%} of one answer and {shares.min():.0%} of "
            "the other, which would bend the ROC.",
            offer("If it was never asked for after one answer", "confidence"),
            offer("To analyse the answers alone instead", "ignore"),
        )


def columns_in_doubt(reader: TableReader) -> dict[str, str]:
    """Return the columns that `require_true_answers` may doubt, by their part."""
    if reader.flags.correct or not reader.find("stimulus"):
        return {}
    columns = {part: reader.find(part) for part in ("response", "rating", "score")}
    # Yes and no are answers, whereas 1 and 0 are as often right and wrong.
    if (name := columns["response"]) and not {"1", "true", "correct"} & {*reader.values(name)}:
        del columns["response"]
    return {part: name for part, name in columns.items() if name}


def require_true_answers(trials: pd.DataFrame, columns: dict[str, str], flags: Columns) -> None:
    """Stop where the answers look like accuracy, or the ratings tell nothing of the stimulus.

    All files are judged together, since one listener may well be at chance. Flags settle each
    doubt.
    """
    said_yes, is_signal, counts = trials["said_yes"], trials["is_signal"], trials["count"]
    if counts.sum() < _FEWEST_TO_JUDGE:
        return
    if said_yes.isna().all():
        part, name = ("rating", columns["rating"]) if "rating" in columns else ("level", "")
        is_two_scores = "score" in columns and trials[part].nunique() == 2 and not flags.level
        is_suspect = is_two_scores or (hints_at(name, "confidence") and not flags.scale)
        if is_suspect and abs(rise(trials[part], is_signal, counts).z) < _WEAK_Z:
            raise FlagsNeededError(
                "ratings_at_chance",
                f"The values of '{name or columns['score']}' hardly tell signal from noise.",
                offer("If they are confidence in an answer", "confidence"),
                offer("If they say whether it was right", "correct"),
                offer("If they are ratings, or scores, from noise to signal", "scale", "level"),
            )
        return
    answered = counts * said_yes.notna()
    rates = (counts * said_yes).groupby(is_signal).sum() / answered.groupby(is_signal).sum()
    is_like_accuracy = len(rates.dropna()) == 2 and rates.min() > 0.6 and np.ptp(rates) < 0.15
    if is_like_accuracy and "response" in columns and not (flags.yes and flags.no):
        raise FlagsNeededError(
            "answers_like_accuracy",
            f"The column '{columns['response']}' says yes to most trials of both classes.",
            offer("If it says whether the answer was right", "correct"),
            ask_for("If it does hold the answers, name both", "yes", "no"),
        )
    is_right = said_yes == is_signal
    if not flags.scale and rise(trials["confidence"], is_right, counts).z < -CLEAR_Z:
        raise FlagsNeededError(
            "confidence_runs_downward",
            "Right answers have lower confidence than wrong ones, so low may mean sure.",
            ask_for("List its values, from least to most sure,", "scale"),
            offer("If the wrong value is taken for the signal or for yes", "signal", "yes"),
        )
