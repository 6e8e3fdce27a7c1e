"""A column of ratings, in numbers or in words."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.data.missing import MISSING
from analysis.importers.coding import NEGATIVE, POSITIVE, canonical, listed, real_values
from analysis.importers.flags import FlagsNeededError, Remedy, typed
from analysis.importers.reader import TableReader
from experiment.errors import TwigsnapError

MAX_RATING_STEPS = 101
_MAX_WORDS = 12
_STRENGTHS = {
    **dict.fromkeys(("guess", "unsure", "maybe", "perhaps", "possibly", "low"), 1),
    **dict.fromkeys(("sure", "certain", "definitely", "confident", "high"), 3),
}


def read_ratings(
    reader: TableReader, column: str, may_be_empty: bool = False
) -> "pd.Series[float]":
    """As they stand in the table, or as places on --scale."""
    reader.use(column)
    ratings = steps_of(reader, column, whole=True)
    if not may_be_empty:
        reader.require(ratings.notna(), f"{column} is empty")
    labels = (
        list(reader.values(column).groupby(ratings).first()) if column in reader.table.codes else []
    )
    if (
        labels
        and not reader.flags.scale
        and _likely_place(labels[0]) > 0 > _likely_place(labels[-1])
    ):
        raise FlagsNeededError(
            f"{reader.about(column)} is numbered from '{labels[0]}' up to '{labels[-1]}', but "
            "ratings must run upward to sure signal.",
            Remedy("If that is the wrong way", {"scale": as_scale(labels[::-1])}),
            Remedy("If it is the right way", {"scale": as_scale(labels)}),
        )
    if ratings.max() - min(ratings.min(), 1) >= MAX_RATING_STEPS:
        is_per_trial = bool(reader.find("stimulus"))
        raise FlagsNeededError(
            f"{reader.table.origin}: {column} runs from {ratings.min():g} to {ratings.max():g}, "
            f"over {MAX_RATING_STEPS} steps. For scores, give --level instead of --rating.",
            *[Remedy("If they are scores", {"level": column, "rating": None})] * is_per_trial,
        )
    reader.notes.append(
        f"Ratings are in the column '{column}', {span_of(reader, column, ratings)}; higher means "
        "surer of a signal."
    )
    return ratings


def steps_of(
    reader: TableReader, column: str, whole: bool, may_use_scale: bool = True
) -> "pd.Series[float]":
    """Of ratings or of confidence."""
    values = reader.values(column)
    if reader.flags.scale and may_use_scale:
        words = [str(reader.meant(column, each)) for each in reader.flags.scale_words]
        # --scale has commas between its words, and so none within them.
        values = values.str.replace(",", "")
        return values.map(places_on(words, real_values(values), reader.about(column))).astype(float)
    words = real_values(values)
    if may_use_scale and column not in reader.table.codes and _are_words(words):
        raise FlagsNeededError(
            f"{reader.about(column)} has words: {listed(words)}. List them with --scale, from "
            "lowest to highest.",
            Remedy("If this is their order", {"scale": as_scale(sorted(words, key=_likely_place))}),
        )
    steps = reader.table.numbers(column, whole=whole)
    _require_no_stray_end(reader, steps, column)
    return steps


def span_of(reader: TableReader, column: str, steps: "pd.Series[float]") -> str:
    """With the cells that stand at its ends, where those are words."""
    if steps.isna().all():
        return "and are all empty"
    cells, has_words = (
        reader.table.frame[column],
        reader.flags.scale or column in reader.table.codes,
    )
    low, high = (
        f"'{cells[steps == end].iloc[0]}' ({end:g})" if has_words else f"{end:g}"
        for end in (steps.min(), steps.max())
    )
    return f"from {low} to {high}"


def places_on(scale: Sequence[str], values: Sequence[str], where: str) -> dict[str, int]:
    """Each word's step, from 1."""
    places = {canonical(word): place for place, word in enumerate(scale, start=1)}
    if len(places) < max(2, len(scale)) or "" in places:
        raise TwigsnapError(
            f"--scale takes two or more different values with commas between, not {listed(scale)}."
        )
    if others := [value for value in values if value not in places]:
        raise TwigsnapError(
            f"{where} has {listed(others)}, which --scale lacks. Add each in its place, or leave "
            "its rows out with --where."
        )
    return places


def as_scale(words: Iterable[str]) -> str:
    return ",".join(word.replace(",", "") for word in words)


def has_no_rating(reader: TableReader, column: str) -> "pd.Series[bool]":
    """A word such as "none" may be a step of the scale."""
    return reader.values(column).isin(MISSING - set(map(canonical, reader.flags.scale_words)))


def looks_like_ratings(values: Sequence[str]) -> bool:
    if all(re.fullmatch(r"-?\d+", value) for value in values):
        return 2 < len(values) <= MAX_RATING_STEPS
    return _are_words(values) and sum(abs(_likely_place(value)) % 2 for value in values) > 1


def _are_words(values: Sequence[str]) -> bool:
    return 1 < len(values) <= _MAX_WORDS and all(re.search(r"[^\W\de]", e) for e in values)


def _likely_place(phrase: str) -> int:
    """For a suggestion: sure new is -3, probably new -2, and maybe old 1."""
    words = re.findall(r"[^\W\d_]+", phrase.replace("not sure", "unsure"))
    strength = next((_STRENGTHS[word] for word in words if word in _STRENGTHS), 2)
    is_no = {"no", "not"} & set(words) or (NEGATIVE & set(words) and not POSITIVE & set(words))
    return -strength if is_no else strength


def _require_no_stray_end(reader: TableReader, values: "pd.Series[float]", column: str) -> None:
    """A value far from the rest, such as 99, is likely a code for a missing answer."""
    used = np.unique(values.dropna())
    for end, rest in ((used[:1], used[1:]), (used[-1:], used[:-1])) if len(used) > 3 else ():
        if np.abs(rest - end).min() > np.ptp(rest):
            raise FlagsNeededError(
                f"{reader.table.origin}: {column} runs from {rest[0]:g} to {rest[-1]:g}, but also "
                f"has {end[0]:g}. If that is a step of the scale, number the steps evenly.",
                Remedy("If it marks a missing answer", {"where": (f"{column}!={end[0]:g}",)}),
            )
    if len(used) > 3 and used[-1] == 9 and used[-2] < 8 and (np.diff(used[:-1]) == 1).all():
        reader.warnings.append(
            f"'{column}' runs from {used[0]:g} to {used[-2]:g}, and then has {used[-1]:g}. If that "
            f"marks a missing answer, add --where {typed([f'{column}!={used[-1]:g}'])}."
        )


def from_one(trials: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, int]:
    """With the rating that became 1. Once all files are joined, since one may lack that step."""
    first = int(min([1, *trials["rating"].dropna().unique()]))
    if first < 1:
        notes.append(f"In the result files and in warnings, the rating {first} is position 1.")
    return trials.assign(rating=trials["rating"] + 1 - first), first
