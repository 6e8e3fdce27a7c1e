"""The stimulus column -> which rows are trials, and which of those had the signal."""

import re
from fnmatch import translate

import pandas as pd

from analysis.importers.coding import (
    TOTALS,
    Coding,
    canonical,
    coding_with,
    folded,
    listed,
    real_values,
)
from analysis.importers.flags import FlagsNeededError, ask_for, offer
from analysis.importers.reader import TableReader
from analysis.io.missing import MISSING
from experiment.errors import TwigsnapError

_INTERVAL = re.compile(r"first|second|1st|2nd|(first|second) interval|int(erval)?[ _]?[12]")
_PERHAPS_INTERVALS = ({"1", "2"}, {"a", "b"}, {"left", "right"}, {"l", "r"})


def read_stimuli(reader: TableReader, column: str) -> tuple["pd.Series[bool]", Coding]:
    """Return whether each trial had the signal, and the values of the two classes."""
    reader.drop(reader.values(column) == "", "not a trial")
    if reader.flags.count:
        reader.drop(reader.has_word(TOTALS), "a total")
    signal, noise = (reader.meant(column, e) for e in (reader.flags.signal, reader.flags.noise))
    is_pattern = any("*" in each and not (reader.values(column) == each).any() for each in signal)
    if noise or is_pattern or len(signal) > 1:
        coding = _by_patterns(reader, column, signal, noise)
    else:
        coding = _two_classes(reader, column, signal)
    reader.note("stimulus_coding", coding.described(column, "signal", "noise"), column=column)
    is_signal = coding.sides(reader.values(column))
    reader.drop(is_signal.isna(), "no stimulus")
    return is_signal.dropna().astype(bool), coding


def _two_classes(reader: TableReader, column: str, signal: tuple[str, ...]) -> Coding:
    is_lone = reader.is_lone_cell()
    classes = reader.values(column)[~is_lone].unique()
    # With one class so far, lone cells are the other: no-go trials, on which no key was pressed.
    if len(classes) > 1:
        reader.drop(is_lone & ~reader.values(column).isin(classes), "not a trial")
    values = reader.values(column)
    real = real_values(values)
    # In a go/no-go file, a mark such as "None" is the name of the other class.
    if len(real) == 1:
        real += [each for each in values.unique() if each in ("none", "null", "-")]
    if len(real) > 2:
        raise _many_values(reader, column)
    may_be_intervals = set(real) in _PERHAPS_INTERVALS
    if reader.flags.two_interval:
        signal = signal or _named_interval(reader, real)
    elif (real and all(map(_INTERVAL.fullmatch, real))) or (
        may_be_intervals and "interval" in column.casefold()
    ):
        raise FlagsNeededError(
            "intervals_unflagged",
            f"{reader.about(column)} has {listed(real)}. If each trial had one sound, rename the "
            "column and its values.",
            ask_for("If they are intervals, say so", "two_interval"),
            column=column,
        )
    elif may_be_intervals:
        reader.note(
            "may_be_intervals",
            "The trials are scored as one sound each. If each had two intervals or places to "
            "choose from, d′ is √2 times too high.",
            offer("To score them as such choices", two_interval=True),
        )
    if (coding := coding_with(real, signal)) is None:
        raise FlagsNeededError(
            "signal_unknown",
            f"{reader.about(column)} has {listed(real)}.",
            ask_for("Say which is the signal", "signal"),
            offer("If they are the intervals or places of a forced choice", two_interval=True),
            column=column,
            values=real,
        )
    return coding


def _named_interval(reader: TableReader, intervals: list[str]) -> tuple[str, ...]:
    """Return the interval to call the signal. Either will do, so long as yes names the same."""
    flags, response = reader.flags, reader.find("response")
    if not (flags.yes or flags.no) or response is None:
        return () if coding_with(intervals) else (max(intervals),)
    if set(real_values(reader.values(response))) - set(intervals):
        return ()
    yes, no = (reader.meant(response, each) for each in (flags.yes, flags.no))
    return yes or tuple(each for each in intervals if each not in no)[:1]


def _many_values(reader: TableReader, column: str) -> FlagsNeededError:
    values = real_values(reader.values(column))
    lacking = ["noise"] if reader.flags.signal else ["signal", "noise"]
    return FlagsNeededError(
        "many_stimuli",
        f"{reader.about(column)} has more than two values: {listed(values)}. A class may have "
        "several, and * stands for any text.",
        ask_for("Say which are which, one by one,", *lacking),
        column=column,
        count=len(values),
    )


def _by_patterns(
    reader: TableReader, column: str, signal: tuple[str, ...], noise: tuple[str, ...]
) -> Coding:
    """Return what the flags match. With --noise alone, all else is signal."""
    if "" in noise:
        raise TwigsnapError(
            "empty_noise", "A row with no stimulus is not a trial. Fill in the noise class there."
        )
    if both := set(signal) & set(noise):
        raise FlagsNeededError(
            "value_on_both_sides",
            f"{listed(both)} is both signal and noise.",
            ask_for("Tell them apart", "signal", "noise"),
            values=sorted(both),
        )
    _drop_notes(reader, column)
    rest = {cell: canonical(cell) for cell in reader.table.frame[column].unique()}
    found: dict[str, list[str]] = {"signal": [], "noise": []}
    for flag, patterns in (("signal", signal), ("noise", noise)):
        matches = {pattern: _matching(rest, pattern) for pattern in patterns}
        reader.unmatched |= {(flag, pattern) for pattern, own in matches.items() if not own}
        found[flag] = list(dict.fromkeys(value for own in matches.values() for value in own))
        taken = set(found[flag])
        rest = {cell: value for cell, value in rest.items() if value not in taken}
    others = list(dict.fromkeys(value for value in rest.values() if value not in MISSING))
    if not noise and len(others) > 1:
        raise _many_values(reader, column)
    if not (signal and noise):
        found["noise" if signal else "signal"], others = others, []
    for flag, own in found.items():
        if not own and (others or not any(found.values())):
            raise FlagsNeededError(
                "class_unmatched",
                f"{reader.about(column)} has {listed(reader.values(column))}, and the {flag} "
                "matches none of them.",
                ask_for("Give other values", flag),
                flag=flag,
            )
    if others:
        reason = f"neither signal nor noise ({listed(others, 8)})"
        reader.drop(reader.values(column).isin(others), reason)
    return Coding(tuple(found["signal"]), tuple(found["noise"]))


def _matching(values: dict[str, str], pattern: str) -> list[str]:
    """Only * is special. It does not match a mark for an empty cell, but None may be a class."""
    matches = re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern))).match
    return [
        value
        for cell, value in values.items()
        if value == pattern
        or ((matches(value) or matches(folded(cell))) and (value not in MISSING or value == "none"))
    ]


def _drop_notes(reader: TableReader, column: str) -> None:
    """Below the last full row, a lone cell is a no-go trial unless it looks like a remark."""
    cells, is_lone = reader.table.frame[column], reader.is_lone_cell()
    is_below = is_lone[::-1].cummin()[::-1] & ~cells.isin(cells[~is_lone])
    is_apart = (cells.index.to_series().diff().gt(1) & is_below).cummax()
    is_remark = cells.str.contains(r" |^\W+$")
    is_unlike = is_remark & (not is_remark[~is_lone].any())
    reader.drop(is_below & (is_apart | is_unlike), "not a trial")
