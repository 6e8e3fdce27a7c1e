"""A column of ratings or confidence, in numbers or in words -> steps, and their names."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.importers.tables.doubts.ratings import require_even_gaps
from analysis.importers.tables.flags import FlagsNeededError, ask_for, offer
from analysis.importers.tables.reader import TableReader
from analysis.importers.tables.vocabulary import NEGATIVE, POSITIVE, canonical, listed, real_values
from analysis.io.text_table import MISSING
from experiment.errors import Message, TwigsnapError

MAX_RATING_STEPS = 101
_MAX_WORDS = 12
_MAX_DECIMAL_STEPS, _SLIDER_STEPS = 11, 6


def read_ratings(
    reader: TableReader, column: str, may_be_empty: bool = False
) -> "pd.Series[float]":
    """Return the ratings as they stand in the table, or as places on --scale."""
    reader.use(column)
    ratings = steps_of(reader, column, "rating")
    if not may_be_empty:
        reader.require(ratings.notna(), "empty_cell", f"{column} is empty")
    low, high = ends_of(reader, "rating", ratings)
    if not reader.flags.scale and _is_no(high) and not _is_no(low):
        raise FlagsNeededError(
            "scale_runs_downward",
            f"{reader.about(column)} is numbered from {low} up to {high}, but ratings must run "
            "upward to sure signal.",
            ask_for("List them in that order", "scale"),
        )
    if ratings.max() - min(ratings.min(), 1) >= MAX_RATING_STEPS:
        raise FlagsNeededError(
            "too_many_steps",
            f"{reader.table.origin}: {column} runs from {low} to {high}, over {MAX_RATING_STEPS} "
            "steps.",
            ask_for("If they are scores, give them instead", "level", replaces="rating"),
        )
    reader.note(
        "rating_column",
        f"Ratings are in the column '{column}', from {low}, nearest to sure noise, to {high}.",
    )
    return ratings


def steps_of(
    reader: TableReader, column: str, part: str, may_use_scale: bool = True
) -> "pd.Series[float]":
    """Return the steps of the ratings or of confidence, and keep what the file calls them."""
    values, names = reader.values(column), reader.step_names[part]
    if reader.flags.scale and may_use_scale:
        # --scale has commas between its words, and so none within them.
        words, values = reader.meant(column, reader.flags.scale_words), values.str.replace(",", "")
        places = places_on(words, real_values(values), reader.about(column))
        steps = values.map(places).astype(float)
        names |= {place: word.strip() for place, word in enumerate(reader.flags.scale_words, 1)}
    else:
        real, is_labelled = real_values(values), column in reader.table.codes
        are_words = all(re.search(r"[^\W\de]", value) for value in real)
        if may_use_scale and are_words and 1 < len(real) <= _MAX_WORDS and not is_labelled:
            ends = "sure noise to sure signal" if part == "rating" else "least to most sure"
            request = f"List them from {ends}, with commas between them and none within them,"
            raise FlagsNeededError(
                "steps_in_words",
                f"{reader.about(column)} has words: {listed(real)}.",
                ask_for(request, "scale"),
            )
        steps = reader.table.numbers(column, whole=part == "rating")
        _require_no_stray_end(reader, steps, column)
        if not is_labelled:
            return steps
    names |= first_spelt(reader, column, steps)
    return steps


def first_spelt(reader: TableReader, column: str, steps: "pd.Series[float]") -> dict[float, str]:
    """Return the first cell that stands for each step."""
    cells = reader.table.frame[column].groupby(steps).first()
    return dict(zip(cells.index, cells, strict=True))


def ends_of(reader: TableReader, part: str, steps: "pd.Series[float]") -> list[str]:
    """Return the lowest and the highest step that was used, as the file has them."""
    names = reader.step_names[part]
    return [f"'{names[end]}'" if end in names else f"{end:g}" for end in (steps.min(), steps.max())]


def places_on(scale: Sequence[str], values: Sequence[str], where: str) -> dict[str, int]:
    """Return the step of each value, from 1."""
    places = {canonical(word): place for place, word in enumerate(scale, start=1)}
    if len(places) < max(2, len(scale)) or "" in places:
        raise TwigsnapError(
            "bad_scale",
            f"A scale is two or more different values with commas between, not {listed(scale)}.",
            offer("To list them again", "scale"),
        )
    if others := [value for value in values if canonical(value) not in places]:
        raise TwigsnapError(
            "not_on_scale",
            f"{where} has {listed(others)}, which the scale lacks.",
            offer("To add each in its place", "scale"),
            offer("To leave its rows out", "where"),
            values=others,
        )
    return places | {value: places[canonical(value)] for value in values}


def has_no_rating(reader: TableReader, column: str) -> "pd.Series[bool]":
    """Return which rows lack a rating. A word such as "none" may be a step of the scale."""
    return reader.values(column).isin(MISSING - set(map(canonical, reader.flags.scale_words)))


def _is_no(label: str) -> bool:
    """Return whether a step's label means "no", as "sure new" does."""
    words = set(re.findall(r"[^\W\d_]+", label.casefold().replace("not sure", "")))
    return bool({"no", "not"} & words or (NEGATIVE & words and not POSITIVE & words))


def _require_no_stray_end(reader: TableReader, values: "pd.Series[float]", column: str) -> None:
    """Stop at a value far from the rest, such as 99, or 9 past 1 to 6: it may mean "missing"."""
    used = np.unique(values.dropna())
    for end, rest in ((used[0], used[1:]), (used[-1], used[:-1])) if len(used) > 3 else ():
        is_odd_nine = end == 9 and rest[-1] < 8 and (np.diff(rest) == 1).all()
        if is_odd_nine or np.abs(rest - end).min() > np.ptp(rest):
            raise FlagsNeededError(
                "stray_step",
                f"{reader.table.origin}: {column} runs from {rest[0]:g} to {rest[-1]:g}, but also "
                f"has {end:g}.",
                offer("If that marks a missing answer", where=f"{column}!={end:g}"),
                ask_for("If it is a step, list every step", "scale"),
                column=column,
                value=float(end),
            )


def from_one(trials: pd.DataFrame, names: dict[float, str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the ratings from 1, and each step's name. All files share the one scale.

    Unless --scale states it, the highest rating that anyone gave ends the scale.
    """
    if not (used := list(trials["rating"].dropna().unique())):
        return trials, ()
    first = int(min(1, *used))
    steps = range(first, int(max(first + 1, *used, *names)) + 1)
    shifted = trials.assign(rating=trials["rating"] + 1 - first)
    return shifted, tuple(names.get(step, str(step)) for step in steps)


def with_confidence_steps(
    trials: pd.DataFrame, names: dict[float, str], notes: list[Message]
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Return whole steps of confidence, and their names. All files share the one scale."""
    values = trials["confidence"].astype(float)
    is_whole = not (values % 1).any() and not values.max() > 1e12
    if values.nunique() > (MAX_RATING_STEPS if is_whole else _MAX_DECIMAL_STEPS):
        shares = values.groupby(trials["participant"]).transform(
            lambda of_person: (of_person.rank() - 0.5) / of_person.count()
        )
        values, names = np.floor(shares * _SLIDER_STEPS) + 1, {}
        note = (
            f"Confidence is continuous, so each person's is cut into {_SLIDER_STEPS} steps of "
            "about equally many trials."
        )
        notes.append(Message("confidence_cut", note))
    elif not is_whole:
        used = enumerate(np.unique(values.dropna()), start=1)
        names = {step: names.get(value, f"{value:g}") for step, value in used}
        values = values.rank(method="dense")
    whole_steps = {int(step): name for step, name in names.items()}
    return trials.assign(confidence=values.astype("Int64")), whole_steps


def with_ratings_from_confidence(
    trials: pd.DataFrame, names: dict[int, str], notes: list[Message]
) -> tuple[pd.DataFrame, dict[float, str]]:
    """Join each answer and its confidence into one scale from sure no, named as confidence is."""
    values = trials["confidence"].astype(float)
    if values.isna().all() or trials["rating"].notna().any():
        return trials, {}
    steps, said_yes = values.rank(method="dense"), trials["said_yes"].astype(float)
    # An answer that is never asked for its confidence, such as a rejected line-up, is one step.
    for answer, of_answer in steps.groupby(said_yes):
        if of_answer.isna().all():
            steps = steps.mask(said_yes == answer, 1)
            note = f"No “{'yes' if answer else 'no'}” has a confidence, so it is one step."
            notes.append(Message("answer_is_one_step", note))
    if lacking := int(steps.isna().sum()):
        require_even_gaps(steps.isna(), said_yes, "confidence")
        note = f"Answers with no confidence ({lacking}) are not in the ROC."
        notes.append(Message("confidence_missing", note))
    is_no_rated, is_yes_rated = (values[said_yes == answer].notna().any() for answer in (0, 1))
    no_steps = steps.max() if is_no_rated else 1
    ratings = no_steps + 0.5 + (2 * said_yes - 1) * (steps - 0.5)
    trials = trials.assign(rating=np.round(ratings).astype("Int64"))
    if all(name == str(step) for step, name in names.items()):
        return trials, {}
    used = [names.get(int(value), f"{value:g}") for value in np.unique(values.dropna())]
    noes = [f"no, {name}" for name in reversed(used)] if is_no_rated else ["no"]
    yeses = [f"yes, {name}" for name in used] if is_yes_rated else ["yes"]
    return trials, dict(enumerate(noes + yeses, start=1))
