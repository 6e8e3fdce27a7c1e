"""Tables with a row for each trial, or for each kind of trial and its count."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from analysis.importers.answers import answers_from_correct, read_answers
from analysis.importers.coding import Coding
from analysis.importers.count_names import COUNT_LAYOUTS
from analysis.importers.doubts.ratings import require_even_gaps
from analysis.importers.flags import FlagsNeededError, ask_for, offer
from analysis.importers.follow_ups import follow_ups
from analysis.importers.ratings import has_no_rating, read_ratings
from analysis.importers.reader import TableReader
from analysis.importers.stimuli import read_stimuli
from analysis.importers.tidy import MAX_ROWS_FROM_COUNTS, tidy_frame
from analysis.io.missing import MISSING
from analysis.io.text_table import is_number
from experiment.errors import TwigsnapError

_MAX_LEVEL = 1e150
_ANSWER_PARTS = ("response", "correct", "rating", "level", "score")


def has_trial_columns(reader: TableReader) -> bool:
    return bool(reader.find("stimulus")) and any(map(reader.find, _ANSWER_PARTS))


def _missing_parts(reader: TableReader) -> FlagsNeededError:
    lacking: dict[str, tuple[str, ...]] = {}
    if not reader.find("stimulus"):
        lacking["the stimulus"] = "stimulus", "signal"
    if not any(map(reader.find, _ANSWER_PARTS)):
        lacking["the answer"] = "response", "yes"
    # Counts fill most columns with numbers, of which no two rows are likely to be alike.
    numbers = reader.table.frame[reader.spare()].head(50).map(is_number).all()
    are_counts = (
        len(lacking) == 2 and numbers.mean() >= 0.5 and not reader.table.frame.duplicated().any()
    )
    given = {"signal": reader.flags.signal or reader.flags.noise, "yes": reader.flags.yes}
    needed = [flag for flags in lacking.values() for flag in flags if not given.get(flag)]
    remedies = [ask_for("Say what to read", *needed)]
    if "response" in needed:
        purpose = "If right and wrong, a rating or a score stands in place of the answer"
        remedies.append(offer(purpose, "correct", "rating", "level"))
    of_counts = f" If it holds counts, rename its columns. {COUNT_LAYOUTS}" if are_counts else ""
    return FlagsNeededError(
        "columns_unknown",
        f"{reader.table.origin}: no column is plainly {', or '.join(lacking)}.{of_counts}",
        *remedies,
    )


def trial_rows(reader: TableReader) -> pd.DataFrame:
    """Indexed by line number."""
    if not has_trial_columns(reader):
        raise _missing_parts(reader)
    is_signal, stimuli = read_stimuli(reader, str(reader.take("stimulus")))
    found = _answers(reader, is_signal, stimuli)
    found |= _levels(reader, has_answers=bool(found))
    found |= _carried(reader)
    found |= follow_ups(reader, "said_yes" in found, "rating" in found)
    if column := reader.take("count"):
        found["count"] = _counts(reader, column)
    kept = reader.table.frame.index
    found = {name: own[kept] for name, own in {"is_signal": is_signal, **found}.items()}
    if found["is_signal"].nunique() == 1 and not reader.flags.noise:
        absent = "noise" if found["is_signal"].all() else "signal"
        reader.note(
            "class_absent",
            f"{reader.table.origin} has no {absent} trials.",
            offer("To read another column", "stimulus"),
            absent=absent,
        )
    task = "rating" if "rating" in found else "yes_no" if "said_yes" in found else None
    # It may have decimals until all files are joined.
    confidence = found.pop("confidence", float("nan"))
    trials = tidy_frame(**dict(reader.who()), task=task, **found).set_axis(kept)
    return trials.assign(confidence=confidence)


def _answers(reader: TableReader, is_signal: "pd.Series[bool]", stimuli: Coding) -> dict[str, Any]:
    found: dict[str, Any] = {}
    correct, rating = reader.take("correct"), reader.find("rating")
    response = None if correct else reader.take("response")
    if reader.flags.scale and not (rating or reader.flags.confidence):
        rating, response = response, None
    if rating and not ((response or correct) and has_no_rating(reader, rating).all()):
        if response:
            answers = reader.values(response)
            require_even_gaps(
                has_no_rating(reader, rating), answers.mask(answers.isin(MISSING)), "rating"
            )
        reader.drop(has_no_rating(reader, rating), "no answer")
        found["rating"] = read_ratings(reader, rating)
    if correct:
        found["said_yes"] = answers_from_correct(reader, correct, is_signal)
    elif response:
        found["said_yes"] = read_answers(reader, response, is_signal, stimuli)
    if set(found) == {"said_yes"}:
        reader.drop(found["said_yes"].isna(), "no answer")
    return found


def _levels(reader: TableReader, has_answers: bool) -> dict[str, Any]:
    # Beside answers, a score is more likely points than evidence.
    column = reader.find("level") or (None if has_answers else reader.find("score"))
    if column is None:
        return {}
    is_usable = reader.values(column).str.contains(r"\d").any() and not reader.flags.two_interval
    if has_answers and not (reader.flags.level or is_usable):
        return {}
    levels = reader.table.numbers(column)
    sizes = levels.abs()
    if not has_answers:
        reader.drop(levels.isna(), "no score")
    # The fits square the levels, and divide by their spread.
    elif sizes.max() > 0 and not 1 / _MAX_LEVEL <= sizes.max() <= _MAX_LEVEL:
        raise TwigsnapError(
            "levels_out_of_range",
            f"{reader.table.origin}, line {sizes.idxmax()}, column {column}: levels of the size "
            f"{sizes.max():g} cannot be fitted. Give them in another unit, or as logarithms.",
            line=int(sizes.idxmax()),
            column=column,
        )
    reader.use(column)
    reader.note("level_column", f"Levels are in the column '{column}'.", column=column)
    return {"level": levels}


def _carried(reader: TableReader) -> dict[str, Any]:
    """A row that stands for many trials has no place in their order, and no one time."""
    return carried_columns(reader, ["session"]) if reader.flags.count else carried_columns(reader)


def carried_columns(
    reader: TableReader, names: Iterable[str] = ("session", "block", "trial", "rt_s")
) -> dict[str, "pd.Series[float]"]:
    """Those under the trial table's own names. The ROC needs none, so text empties one."""
    found, ignored = {}, set(map(reader.table.column, reader.flags.ignore))
    for name in names:
        if (column := reader.table.column(name)) and column not in ignored:
            with suppress(TwigsnapError):
                found[name] = reader.table.numbers(name, whole=name != "rt_s")
                reader.use(column)
    return found


def _counts(reader: TableReader, column: str) -> "pd.Series[float]":
    if reader.flags.rt:
        raise TwigsnapError(
            "times_of_counts",
            "Reaction times need a row for each trial, so they cannot go with counts.",
            offer("To do without them", rt=None),
        )
    reader.note(
        "count_column",
        f"Each row stands for as many trials as the column '{column}' says.",
        column=column,
    )
    return reader.counts(column)


def one_row_each(trials: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Where counted rows have levels or confidence, whose estimators take a row for a trial."""
    if (trials["count"] == 1).all() or trials[["level", "confidence"]].isna().all(axis=None):
        return trials
    if (total := sum(trials["count"].tolist())) > MAX_ROWS_FROM_COUNTS:
        raise TwigsnapError(
            "too_many_trials",
            f"{origin}: the counts stand for {total:,} trials. With levels or confidence, the "
            f"limit is {MAX_ROWS_FROM_COUNTS:,}.",
            count=total,
        )
    return trials.loc[trials.index.repeat(trials["count"])].assign(count=1)
