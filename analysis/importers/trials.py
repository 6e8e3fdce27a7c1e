"""Tables with a row for each trial."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from analysis.data.tidy import tidy_frame, with_columns
from analysis.importers.coding import NO_VALUE, Coding, response_coding, stimulus_coding
from analysis.importers.columns import TableReader
from analysis.importers.follow_ups import follow_ups
from analysis.importers.ratings import read_ratings, require_agreement
from analysis.stats.column_names import PERHAPS_PEOPLE
from experiment.errors import TwigsnapError

_TALLIES = ("n", "counts", "freq", "frequency", "trials", "n trials")
_MAX_LEVEL = 1e150


def trial_rows(reader: TableReader, person: str) -> pd.DataFrame:
    stimulus, response, rating, level = map(
        reader.find, ("stimulus", "response", "rating", "level")
    )
    if not (response or rating):
        # Beside answers, a score is more likely points than evidence.
        level = level or reader.find("score")
    elif level and not reader.columns.level and not reader.values(level).str.contains(r"\d").any():
        level = None
    if stimulus is None or not (response or rating or level):
        wanted = "--stimulus and --response" if stimulus is None else "--response or --rating"
        raise TwigsnapError(
            f"{reader.table.origin}: it is not plain which columns hold the stimulus and the "
            f"answer. Give {wanted}. {reader.all_columns()} A table of counts needs hit, miss, "
            "fa, cr; or rating, noise, signal."
        )
    reader.drop(reader.values(stimulus) == "", "not a trial")
    is_lone = (reader.table.frame != "").sum(axis=1) == 1
    classes = reader.values(stimulus)[~is_lone].unique()
    # With one class so far, lone cells are the other: no-go trials, on which no key was pressed.
    if len(classes) > 1:
        reader.drop(is_lone & ~reader.values(stimulus).isin(classes), "not a trial")
    where = f"{reader.table.origin}: the column '{stimulus}'"
    stimuli = stimulus_coding(list(reader.values(stimulus).unique()), reader.columns.signal, where)
    reader.drop(~reader.values(stimulus).isin(vars(stimuli).values()), "no stimulus")
    reader.notes.append(_describe(stimulus, stimuli, "signal", "noise"))
    answers = _answers(reader, response, rating, stimuli)
    if level is not None:
        if not answers:
            reader.drop(reader.table.numbers(level).isna(), "no score")
        else:
            _require_workable_scale(reader, level)
        answers["level"] = reader.table.numbers(level)
        reader.notes.append(f"Levels are in the column '{level}'.")
    _require_people_named(reader, {stimulus, response, rating, level})
    is_signal = reader.values(stimulus) == stimuli.positive
    if "rating" in answers:
        answers["task"] = "rating"
    elif "said_yes" in answers:
        answers["task"] = "yes_no"
    trials = tidy_frame(**dict(reader.who(person)), is_signal=is_signal, **answers)
    if is_signal.nunique() == 1:
        absent = "noise" if is_signal.all() else "signal"
        reader.notes.append(f"{reader.table.origin} has no {absent} trials. Check --stimulus.")
    # Where no two rows are alike, an "n" or a "frequency" may well say how often each came.
    is_tally = not trials.duplicated().any() and level is None
    in_use = {None, stimulus, response, rating, *map(reader.find, ("condition", "participant"))}
    names = map(reader.table.column, _TALLIES if is_tally else ())
    tallies = (name for name in names if name not in in_use)
    if count := reader.find("count") or next(tallies, None):
        raise TwigsnapError(
            f"{reader.table.origin}: with a column '{count}', a row may stand for many trials. "
            "Give counts as hit, miss, fa, cr; or, if each row is one trial, rename that column."
        )
    _note_practice(reader)
    later = follow_ups(reader, has_answers="said_yes" in answers)
    return with_columns(trials, carried_columns(reader) | later)


def carried_columns(
    reader: TableReader, names: Iterable[str] = ("session", "block", "trial", "rt_s")
) -> dict[str, "pd.Series[float]"]:
    """Those under the trial table's own names. The ROC needs none, so text empties one."""
    found = {}
    for name in filter(reader.table.column, names):
        with suppress(TwigsnapError):
            found[name] = reader.table.numbers(name, whole=name != "rt_s")
    return found


def _answers(
    reader: TableReader, response: str | None, rating: str | None, stimuli: Coding
) -> dict[str, Any]:
    answers: dict[str, Any] = {}
    if rating is not None and not (response and reader.values(rating).isin(NO_VALUE).all()):
        reader.drop(reader.values(rating).isin(NO_VALUE), "no answer")
        answers["rating"] = read_ratings(reader, rating)
    if response is not None:
        flags, values = reader.columns, reader.values(response)
        where = f"{reader.table.origin}: the column '{response}'"
        coding = response_coding(list(values.unique()), flags.yes, flags.no, stimuli, where)
        reader.notes.append(_describe(response, coding, "yes", "no"))
        said = values.map({coding.positive: True, coding.negative: False}).astype("boolean")
        if answers:
            require_agreement(reader, answers["rating"], said, str(rating))
        else:
            reader.drop(said.isna(), "no answer")
        answers["said_yes"] = said.loc[reader.table.frame.index]
    return answers


def _require_workable_scale(reader: TableReader, column: str) -> None:
    """The fits square the levels, and divide by their spread."""
    sizes = reader.table.numbers(column).abs()
    if sizes.max() > 0 and not 1 / _MAX_LEVEL <= sizes.max() <= _MAX_LEVEL:
        raise TwigsnapError(
            f"{reader.table.origin}, line {sizes.idxmax()}, column {column}: levels of the size "
            f"{sizes.max():g} cannot be fitted. Give them in another unit, or as logarithms."
        )


def _require_people_named(reader: TableReader, in_use: set[str | None]) -> None:
    """Several people's trials must not pass for one person's."""
    # In a table of counts, a "name" is more often a condition's.
    doubtful = () if reader.find("participant") else (*PERHAPS_PEOPLE, "name")
    for name in map(reader.table.column, doubtful):
        if name not in {None, reader.find("condition"), *in_use}:
            cells = reader.table.frame[name]
            if 1 < cells.nunique() <= len(cells) / 4:
                raise TwigsnapError(
                    f"{reader.table.origin}: the column '{name}' may name people. If so, give "
                    f"--participant '{name}'. If not, rename it."
                )


def _note_practice(reader: TableReader) -> None:
    """Practice rows look like any others, so only the user can leave them out."""
    frame = reader.table.frame
    for at, name in enumerate(frame.columns):
        cells = {cell.casefold() for cell in frame.iloc[:, at].unique()}
        is_loop = name.casefold().startswith("prac") and name.endswith(".thisN") and cells != {""}
        if is_loop or cells & {"practice", "warmup", "training"}:
            test = f"{name}=" if is_loop else f"{name}!=VALUE"
            reader.notes.append(
                f"Practice trials seem to be included. Leave them out with --where '{test}'."
            )


def _describe(column: str, coding: Coding, positive: str, negative: str) -> str:
    sides = ((coding.positive, positive), (coding.negative, negative))
    meanings = " and ".join(f"'{value}' is {side}" for value, side in sides if value is not None)
    return f"In the column '{column}', {meanings}."
