"""Tables with a row for each trial."""

from typing import Any

import pandas as pd

from analysis.data.tidy import tidy_frame
from analysis.importers.coding import NO_VALUE, Coding, response_coding, stimulus_coding
from analysis.importers.columns import Reading
from analysis.importers.ratings import read_ratings, require_agreement
from experiment.errors import TwigsnapError

_TALLIES = ("n", "counts", "freq", "frequency", "trials", "n trials")
_MAX_LEVEL = 1e150
# These may name people, or only items or trials.
_PERHAPS_PEOPLE = ("id", "sub", "sub id", "sid", "pid", "pp", "ppt", "person", "listener", "name")


def trial_rows(reading: Reading, person: str) -> pd.DataFrame:
    stimulus, response, rating, level = map(
        reading.find, ("stimulus", "response", "rating", "level")
    )
    if not (response or rating):
        # Beside answers, a score is more likely points than evidence.
        level = level or reading.find("score")
    elif (
        level and not reading.columns.level and not reading.values(level).str.contains(r"\d").any()
    ):
        level = None
    if stimulus is None or not (response or rating or level):
        wanted = "--stimulus and --response" if stimulus is None else "--response or --rating"
        raise TwigsnapError(
            f"{reading.cells.origin}: it is not plain which columns hold the stimulus and the "
            f"answer. Give {wanted}. {reading.all_columns()} A table of counts needs hit, miss, "
            "fa, cr; or rating, noise, signal."
        )
    reading.drop(reading.values(stimulus) == "", "not a trial")
    is_lone = (reading.cells.frame != "").sum(axis=1) == 1
    classes = reading.values(stimulus)[~is_lone].unique()
    # With one class so far, lone cells are the other: no-go trials, on which no key was pressed.
    if len(classes) > 1:
        reading.drop(is_lone & ~reading.values(stimulus).isin(classes), "not a trial")
    where = f"{reading.cells.origin}: the column '{stimulus}'"
    stimuli = stimulus_coding(
        list(reading.values(stimulus).unique()), reading.columns.signal, where
    )
    reading.drop(~reading.values(stimulus).isin(vars(stimuli).values()), "no stimulus")
    reading.notes.append(_describe(stimulus, stimuli, "signal", "noise"))
    answers = _answers(reading, response, rating, stimuli)
    if level is not None:
        if not answers:
            reading.drop(reading.cells.numbers(level).isna(), "no score")
        else:
            _require_workable_scale(reading, level)
        answers["level"] = reading.cells.numbers(level)
        reading.notes.append(f"Levels are in the column '{level}'.")
    _require_people_named(reading, {stimulus, response, rating, level})
    is_signal = reading.values(stimulus) == stimuli.positive
    trials = tidy_frame(**dict(reading.who(person)), is_signal=is_signal, **answers)
    if is_signal.nunique() == 1:
        absent = "noise" if is_signal.all() else "signal"
        reading.notes.append(f"{reading.cells.origin} has no {absent} trials. Check --stimulus.")
    # Where no two rows are alike, an "n" or a "frequency" may well say how often each came.
    is_tally = not trials.duplicated().any() and level is None
    in_use = {None, stimulus, response, rating, *map(reading.find, ("condition", "participant"))}
    tallies = (
        name for name in map(reading.cells.column, _TALLIES * is_tally) if name not in in_use
    )
    if count := reading.find("count") or next(tallies, None):
        raise TwigsnapError(
            f"{reading.cells.origin}: with a column '{count}', a row may stand for many trials. "
            "Give counts as hit, miss, fa, cr; or, if each row is one trial, rename that column."
        )
    _note_practice(reading)
    return trials


def _answers(
    reading: Reading, response: str | None, rating: str | None, stimuli: Coding
) -> dict[str, Any]:
    answers: dict[str, Any] = {}
    if rating is not None and not (response and reading.values(rating).isin(NO_VALUE).all()):
        reading.drop(reading.values(rating).isin(NO_VALUE), "no answer")
        answers["rating"] = read_ratings(reading, rating)
    if response is not None:
        flags, values = reading.columns, reading.values(response)
        where = f"{reading.cells.origin}: the column '{response}'"
        coding = response_coding(list(values.unique()), flags.yes, flags.no, stimuli, where)
        reading.notes.append(_describe(response, coding, "yes", "no"))
        said = values.map({coding.positive: True, coding.negative: False}).astype("boolean")
        if answers:
            require_agreement(reading, answers["rating"], said, str(rating))
        else:
            reading.drop(said.isna(), "no answer")
        answers["said_yes"] = said.loc[reading.cells.frame.index]
    return answers


def _require_workable_scale(reading: Reading, column: str) -> None:
    """The fits square the levels, and divide by their spread."""
    sizes = reading.cells.numbers(column).abs()
    if sizes.max() > 0 and not 1 / _MAX_LEVEL <= sizes.max() <= _MAX_LEVEL:
        raise TwigsnapError(
            f"{reading.cells.origin}, line {sizes.idxmax()}, column {column}: levels of the size "
            f"{sizes.max():g} cannot be fitted. Give them in another unit, or as logarithms."
        )


def _require_people_named(reading: Reading, in_use: set[str | None]) -> None:
    """Several people's trials must not pass for one person's."""
    for name in map(reading.cells.column, () if reading.find("participant") else _PERHAPS_PEOPLE):
        if name not in {None, reading.find("condition"), *in_use}:
            cells = reading.cells.frame[name]
            if 1 < cells.nunique() <= len(cells) / 4:
                raise TwigsnapError(
                    f"{reading.cells.origin}: the column '{name}' may name people. If so, give "
                    f"--participant '{name}'. If not, rename it."
                )


def _note_practice(reading: Reading) -> None:
    """Practice rows look like any others, so only the user can leave them out."""
    frame = reading.cells.frame
    for at, name in enumerate(frame.columns):
        cells = {cell.casefold() for cell in frame.iloc[:, at].unique()}
        is_loop = name.casefold().startswith("prac") and name.endswith(".thisN") and cells != {""}
        if is_loop or cells & {"practice", "warmup", "training"}:
            test = f"{name}=" if is_loop else f"{name}!=VALUE"
            reading.notes.append(
                f"Practice trials seem to be included. Leave them out with --where '{test}'."
            )


def _describe(column: str, coding: Coding, positive: str, negative: str) -> str:
    sides = ((coding.positive, positive), (coding.negative, negative))
    meanings = " and ".join(f"'{value}' is {side}" for value, side in sides if value is not None)
    return f"In the column '{column}', {meanings}."
