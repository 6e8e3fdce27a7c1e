"""What a table of trials may hold besides the answer: its confidence, its time, a second score."""

from itertools import chain

import numpy as np
import pandas as pd

from analysis.importers.doubts.ratings import require_even_gaps
from analysis.importers.flags import Columns, FlagsNeededError, offer
from analysis.importers.names import hints_at
from analysis.importers.ratings import MAX_RATING_STEPS, ends_of, steps_of
from analysis.importers.reader import TableReader
from experiment.errors import Message, TwigsnapError

_LONGEST_MEDIAN_RT_S = 60
_MAX_DECIMAL_STEPS, _SLIDER_STEPS = 11, 6


def follow_ups(
    reader: TableReader, has_answers: bool, has_ratings: bool
) -> dict[str, "pd.Series[float]"]:
    """Columns of the trial table. Each needs its flag, since a name does not give a unit."""
    found = {}
    if column := reader.take("confidence"):
        if not has_answers:
            raise TwigsnapError(
                "answers_needed",
                f"{reader.table.origin}: confidence needs the answers too.",
                offer("To name them", "response", "correct"),
            )
        found["confidence"] = _confidences(reader, column, has_ratings)
    if column := reader.take("rt"):
        found["rt_s"] = _times_s(reader, column)
    if column := reader.take("versus"):
        found["second_level"] = reader.table.numbers(column)
        reader.note(
            "second_scores",
            f"The scores to compare with are in the column '{column}'.",
            column=column,
        )
    for flag, name in (("confidence", "confidence"), ("rt", "rt_s")) if has_answers else ():
        spare = (each for each in reader.spare() if hints_at(each, flag))
        if name not in found and (column := next(spare, None)):
            reader.note(
                "unused_follow_up",
                f"'{column}' is not analysed.",
                offer("To analyse it too", **{flag: column}),
                column=column,
            )
    return found


def _confidences(reader: TableReader, column: str, has_ratings: bool) -> "pd.Series[float]":
    values = steps_of(reader, column, "confidence", may_use_scale=not has_ratings)
    if values.min() < 0:
        raise TwigsnapError(
            "negative_confidence",
            f"{reader.table.origin}: '{column}' has {values.min():g}, but confidence is never "
            "below 0. If that marks a missing answer, empty those cells.",
            offer("For a scale from sure no to sure yes", confidence=None, rating=column),
            column=column,
        )
    if values.notna().any():
        low, high = ends_of(reader, "confidence", values)
        reader.note(
            "confidence_column",
            f"Confidence is in the column '{column}', from {low} to {high}, which is the surest of "
            "the answer given.",
            column=column,
        )
    return values


def _times_s(reader: TableReader, column: str) -> "pd.Series[float]":
    times_s = reader.table.numbers(column)
    if times_s.median() > _LONGEST_MEDIAN_RT_S:
        raise FlagsNeededError(
            "times_not_seconds",
            f"{reader.table.origin}: reaction times must be in seconds, but the median of "
            f"'{column}' is {times_s.median():g}. If those are milliseconds, divide the column by "
            "1000.",
            offer("To do without them", rt=None, ignore=column),
            column=column,
        )
    reader.note(
        "times_column", f"Reaction times are in the column '{column}', in seconds.", column=column
    )
    if count := int((times_s <= 0).sum()):
        reader.note(
            "times_missing", f"Reaction times of 0 or less count as missing ({count}).", count=count
        )
    return times_s.where(times_s > 0)


def require_flags_used(trials: pd.DataFrame, flags: Columns) -> None:
    """Once all files are joined. A flag must not quietly do nothing."""
    for flag, name in (("confidence", "confidence"), ("rt", "rt_s"), ("versus", "second_level")):
        if getattr(flags, flag) and trials[name].isna().all():
            raise TwigsnapError(
                "empty_column",
                f"No values are found in '{getattr(flags, flag)}'. That needs a table with a row "
                "for each trial, and the column filled in.",
                offer("To do without it", **{flag: None}),
                column=getattr(flags, flag),
            )
    if flags.confidence and trials["confidence"].nunique() < 2:
        raise TwigsnapError(
            "one_confidence",
            f"Confidence needs 2 different values, and '{flags.confidence}' has 1.",
            column=flags.confidence,
        )
    if flags.versus and trials["rating"].isna().all() and trials["level"].isna().all():
        raise TwigsnapError(
            "first_score_needed",
            "A second score needs a first to compare with.",
            offer("To name it", "level", "rating"),
        )
    if flags.scale and trials["rating"].isna().all() and trials["confidence"].isna().all():
        raise TwigsnapError(
            "ratings_needed", "A scale needs a column of ratings.", offer("To name it", "rating")
        )
    if flags.noise and trials["is_signal"].nunique() < 2:
        flag = "noise" if trials["is_signal"].all() else "signal"
        raise TwigsnapError(
            "class_unmatched",
            f"No trial is left for the {flag} to match. The signal is matched first.",
            offer("To match other values", flag),
            flag=flag,
        )


def with_confidence_steps(
    trials: pd.DataFrame, names: dict[float, str], notes: list[Message]
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Return whole steps of confidence, and their names. All files share the one scale."""
    values = trials["confidence"].astype(float)
    is_whole = not (values % 1).any() and not values.max() > 1e12
    if values.nunique() > (MAX_RATING_STEPS if is_whole else _MAX_DECIMAL_STEPS):
        shares = values.groupby(trials["participant"]).transform(
            lambda e: (e.rank() - 0.5) / e.count()
        )
        values, names = np.floor(shares * _SLIDER_STEPS) + 1, {}
        notes.append(
            Message(
                "confidence_cut",
                f"Confidence is continuous, so each person's is cut into {_SLIDER_STEPS} steps of "
                "about equally many trials.",
            )
        )
    elif not is_whole:
        used = enumerate(np.unique(values.dropna()), start=1)
        values, names = values.rank(method="dense"), {n: names.get(e, f"{e:g}") for n, e in used}
    return trials.assign(confidence=values.astype("Int64")), {int(n): e for n, e in names.items()}


def with_ratings_from_confidence(
    trials: pd.DataFrame, names: dict[int, str], notes: list[Message]
) -> tuple[pd.DataFrame, dict[float, str]]:
    """Join each answer and its confidence into one scale from sure no, named as confidence is."""
    values = trials["confidence"].astype(float)
    if values.isna().all() or trials["rating"].notna().any():
        return trials, {}
    steps, said_yes = values.rank(method="dense"), trials["said_yes"].astype(float)
    # An answer that is never asked for its confidence, such as a rejected line-up, is one step.
    for answer, own in steps.groupby(said_yes):
        if own.isna().all():
            steps = steps.mask(said_yes == answer, 1)
            notes.append(
                Message(
                    "answer_is_one_step",
                    f"No “{'yes' if answer else 'no'}” has a confidence, so it is one step.",
                )
            )
    if lacking := int(steps.isna().sum()):
        require_even_gaps(steps.isna(), said_yes, "confidence")
        notes.append(
            Message(
                "confidence_missing",
                f"Answers with no confidence ({lacking}) are not in the ROC.",
                count=lacking,
            )
        )
    no_steps = steps.max() if values[said_yes == 0].notna().any() else 1
    ratings = no_steps + 0.5 + (2 * said_yes - 1) * (steps - 0.5)
    used = [names.get(int(e), f"{e:g}") for e in np.unique(values.dropna())]
    sides = (
        [f"{word}, {e}" for e in used[::order]]
        if values[said_yes == answer].notna().any()
        else [word]
        for answer, word, order in ((0, "no", -1), (1, "yes", 1))
    )
    named = enumerate(chain(*sides), start=1) if any(e != str(n) for n, e in names.items()) else ()
    return trials.assign(rating=np.round(ratings).astype("Int64")), dict(named)
