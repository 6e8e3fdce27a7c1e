"""Tables of counts: by outcome or by rating, with one condition on a row or several."""

from typing import Any

import pandas as pd

from analysis.data.tidy import tidy_frame
from analysis.importers.coding import TOTALS, listed
from analysis.importers.count_names import (
    OUTCOMES,
    SIDES,
    Layout,
    class_columns,
    outcome_layout,
    rating_layout,
)
from analysis.importers.flags import FlagsNeededError, Remedy
from analysis.importers.ratings import MAX_RATING_STEPS, places_on, read_ratings
from analysis.importers.reader import TableReader
from analysis.stats.column_names import plain
from experiment.errors import TwigsnapError

_MEANS = {"mean", "average"}
# With fewer trials, one row could be the sum of the others by chance.
_MIN_TOTAL_TRIALS = 40
_HIGHEST_LIKELY_RATING = 10
_Counts = dict[str, pd.DataFrame]
"""For each condition of a layout: its parts' counts, on the rows that have any."""


def count_rows(reader: TableReader) -> pd.DataFrame | None:
    """None: the columns are not those of counts."""
    if layout := outcome_layout(reader):
        return _outcome_rows(reader, layout)
    if layout := rating_layout(reader):
        return _wide_rating_rows(reader, layout)
    if (classes := class_columns(reader)) and (reader.find("rating") or _is_meta_d({"": classes})):
        return _long_rating_rows(reader, {"": classes})
    return None


def _outcome_rows(reader: TableReader, layout: Layout) -> pd.DataFrame:
    counts = _counts(reader, layout)
    for condition, own in counts.items():
        for side in filter(own.__contains__, SIDES):
            given, lacking = sorted(SIDES[side], key=own.__contains__, reverse=True)
            own[lacking], names = own.pop(side) - own[given], layout[condition]
            reader.require(own[lacking] >= 0, f"{names[given]} is more than {names[side]}")
            reader.notes.append(f"Every {side} trial is taken to have had an answer.")
    who = reader.who()
    if all((own.sum(axis=1) <= 1).all() for own in counts.values()):
        reader.notes.append("Each row holds one trial, so the rows are added up.")
    elif "" not in layout or reader.find("condition") or reader.flags.pool_people:
        _require_distinct(reader, who, "condition")
    elif who.duplicated().any():
        if doubt := _unnamed_rows(reader):
            raise doubt
        reader.notes.append("No column names the conditions, so each row is taken as one.")
        who["condition"] = (who.groupby(list(who)).cumcount() + 1).astype(str)
    cells = {
        part: {"task": "yes_no", "is_signal": is_signal, "said_yes": said_yes}
        for part, (is_signal, said_yes) in OUTCOMES.items()
    }
    return _trials(reader, who, counts, cells)


def _long_rating_rows(reader: TableReader, layout: Layout) -> pd.DataFrame:
    counts = _counts(reader, layout, may_be_sum=False)
    who = reader.who()
    if column := reader.find("rating"):
        who["rating"] = read_ratings(reader, column)
    else:
        who["rating"] = who.groupby(list(who)).cumcount() + 1
        if doubt := _unnamed_rows(reader):
            raise doubt
        reader.notes.append("The rows run from sure S1, the noise, to sure S2, the signal.")
    _require_distinct(reader, who, "rating")
    cells = {
        side: {"task": "rating", "is_signal": side == "signal"} for side in ("noise", "signal")
    }
    return _with_meta_d_answers(_trials(reader, who, counts, cells), layout)


def _wide_rating_rows(reader: TableReader, layout: Layout) -> pd.DataFrame:
    counts = _counts(reader, layout)
    parts = {part: part.split() for part in next(iter(layout.values()))}
    places = {step: int(step) for _, step in parts.values()}
    if reader.flags.scale:
        places = places_on(reader.flags.scale_words, list(places), reader.table.origin)
    every = pd.concat(counts.values())
    is_uneven = len(every) > 2 and every.sum(axis=1).value_counts().max() < len(every) / 2
    highest = every.to_numpy().max(initial=2)
    if (
        highest <= 1
        or (highest <= _HIGHEST_LIKELY_RATING and is_uneven)
        or max(places.values()) > MAX_RATING_STEPS
    ):
        raise TwigsnapError(
            f"{reader.table.origin}: each column looks like the answer to one item, and not like "
            "a count of ratings. Give a row for each trial, with stimulus and response. If they "
            "are counts, give a row for each rating, with rating, noise, signal."
        )
    lowest, *_, top = sorted(places, key=places.__getitem__)
    reader.notes.append(f"The ratings run from {lowest}, sure noise, to {top}, sure signal.")
    _require_distinct(reader, who := reader.who(), "condition")
    cells = {
        part: {"task": "rating", "is_signal": side == "signal", "rating": places[step]}
        for part, (side, step) in parts.items()
    }
    return _with_meta_d_answers(_trials(reader, who, counts, cells), layout)


def _is_meta_d(layout: Layout) -> bool:
    return all("nrs" in plain(name) for own in layout.values() for name in own.values())


def _with_meta_d_answers(trials: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """In nR_S1 and nR_S2, the upper half of the steps answered S2 (Maniscalco & Lau, 2012)."""
    steps = trials["rating"].rank(method="dense")
    if not _is_meta_d(layout) or steps.max() % 2:
        return trials
    return trials.assign(said_yes=(steps > steps.max() / 2).astype("boolean"))


def _trials(
    reader: TableReader, who: pd.DataFrame, counts: _Counts, cells: dict[str, dict[str, Any]]
) -> pd.DataFrame:
    parts = []
    for condition, own in counts.items():
        whose = who.loc[own.index]
        if condition:
            named = whose["condition"] + f", {condition}" if reader.find("condition") else condition
            whose = whose.assign(condition=named)
        parts += [
            tidy_frame(**dict(whose), **cell, count=own[part]).set_axis(own.index)
            for part, cell in cells.items()
        ]
    return pd.concat(parts).sort_index(kind="stable")


def _counts(reader: TableReader, layout: Layout, may_be_sum: bool = True) -> _Counts:
    for flag in ("count", "correct", "noise"):
        if getattr(reader.flags, flag) is not None:
            raise TwigsnapError(f"{reader.table.origin} is a table of counts. Leave out --{flag}.")
    names = [name for own in layout.values() for name in own.values()]
    reader.drop(reader.has_word(TOTALS), "a total")
    reader.drop((reader.table.frame[names] == "").all(axis=1), "no counts")
    reader.drop(reader.is_lone_cell(), "a note")
    _drop_summaries(reader, names, may_be_sum)
    counts = {}
    for condition, own in layout.items():
        # Each person may have had only some of the conditions.
        numbers = pd.DataFrame({name: reader.table.numbers(name) for name in own.values()})
        rows = numbers.dropna(how="all").index if condition else numbers.index
        counts[condition] = pd.DataFrame({part: reader.counts(e, rows) for part, e in own.items()})
    for condition in list(counts):
        others = [own for name, own in counts.items() if name != condition]
        is_sum = len(others) > 1 and pd.concat(others).groupby(level=0).sum().eq(
            counts[condition]
        ).all(axis=None)
        if is_sum or (others and condition.casefold() in TOTALS):
            names = [name for name in names if name not in layout[condition].values()]
            del counts[condition]
    reader.use(*names)
    reader.notes.append(f"Read as counts, from the columns {listed(names)}.")
    return counts


def _drop_summaries(reader: TableReader, names: list[str], may_be_sum: bool) -> None:
    """A condition can be called "average" or "sum" too, so the numbers must bear the word out."""
    cells = pd.DataFrame({name: reader.table.numbers(name) for name in names})
    says_mean, says_sum = reader.has_word(_MEANS), reader.has_word({"sum"})
    others, trials = cells[~says_mean & ~says_sum], cells.sum(axis=1)
    is_near = (cells - others.mean()).abs().le(0.5).all(axis=1)
    is_mean = says_mean & (is_near | cells.mod(1).gt(0).any(axis=1))
    is_total = says_sum & (trials > trials[others.index].min())
    if may_be_sum and len(others.drop_duplicates()) > 2:
        adds_up = (2 * cells == others.sum()).all(axis=1)
        is_total |= adds_up & (trials >= _MIN_TOTAL_TRIALS)
    reader.drop(is_mean, "a mean")
    reader.drop(is_total[~is_mean], "a total")


def _require_distinct(reader: TableReader, keys: pd.DataFrame, what: str) -> None:
    is_again = keys.duplicated()
    if is_again.any() and not reader.flags.pool_people:
        problem = (
            f"{reader.table.origin}, line {is_again.idxmax()}: this {what} comes twice for one "
            "person. A column must tell the rows apart: give it as --participant or --condition. "
            f"{reader.all_columns()}"
        )
        doubt = _unnamed_rows(reader)
        raise FlagsNeededError(problem, *(doubt.remedies if doubt else ()))


def _unnamed_rows(reader: TableReader) -> FlagsNeededError | None:
    """Rows are matched up by their order only where no column could be naming them."""
    frame = reader.table.frame
    names = [
        name
        for name in reader.spare()
        if frame[name].nunique() > 1
        and not (frame[name].is_unique and frame[name].str.fullmatch(r"[-−]?\d*[.,]\d+").all())
    ]
    if not names:
        return None
    flags = [flag for flag in ("participant", "condition") if not reader.find(flag)]
    meanings = {"participant": "people", "condition": "conditions"}
    return FlagsNeededError(
        f"{reader.about(names[0])} could name people or conditions. Give --participant or "
        f"--condition. {reader.all_columns()}",
        *(Remedy(f"If it names {meanings[flag]}", {flag: names[0]}) for flag in flags),
        Remedy("If it names a factor within people", {"within": (names[0],)})
        if not flags
        else Remedy("If it names neither", {"ignore": tuple(names)}),
    )
