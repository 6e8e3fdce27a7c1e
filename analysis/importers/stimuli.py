"""The stimulus column -> which rows are trials, and which of those had the signal."""

import re
from fnmatch import translate

import pandas as pd

from analysis.data.missing import MISSING
from analysis.importers.coding import (
    NEGATIVE,
    POSITIVE,
    TOTALS,
    Coding,
    canonical,
    coding_with,
    folded,
    listed,
    plain_coding,
    real_values,
)
from analysis.importers.flags import FlagsNeededError, Remedy, leaving_out
from analysis.importers.reader import TableReader
from experiment.errors import TwigsnapError

_INTERVAL = re.compile(r"first|second|1st|2nd|(first|second) interval|int(erval)?[ _]?[12]")
_PERHAPS_INTERVALS = ({"1", "2"}, {"a", "b"}, {"left", "right"}, {"l", "r"})
_AS_INTERVALS = Remedy(
    "If they name the two intervals or places of a forced choice", {"two_interval": True}
)


def read_stimuli(reader: TableReader, column: str) -> tuple["pd.Series[bool]", Coding]:
    """Whether each trial had the signal; and the two classes, as values or as patterns."""
    reader.drop(reader.values(column) == "", "not a trial")
    if reader.flags.count:
        reader.drop(reader.has_word(TOTALS), "a total")
    signal, noise = (reader.meant(column, e) for e in (reader.flags.signal, reader.flags.noise))
    is_pattern = signal and "*" in signal and not (reader.values(column) == signal).any()
    if noise is not None or is_pattern:
        coding, is_signal = Coding(signal, noise), _by_patterns(reader, column, signal, noise)
    else:
        coding = _two_classes(reader, column, signal)
        is_signal = coding.sides(reader.values(column))
        reader.notes.append(coding.described(column, "signal", "noise"))
    reader.drop(is_signal.isna(), "no stimulus")
    return is_signal.dropna().astype(bool), coding


def _two_classes(reader: TableReader, column: str, signal: str | None) -> Coding:
    is_lone = reader.is_lone_cell()
    classes = reader.values(column)[~is_lone].unique()
    # With one class so far, lone cells are the other: no-go trials, on which no key was pressed.
    if len(classes) > 1:
        reader.drop(is_lone & ~reader.values(column).isin(classes), "not a trial")
    values = reader.values(column)
    real = real_values(values)
    # In a go/no-go file, "None" is the name of the other class.
    if len(real) == 1 and (values == "none").any():
        real.append("none")
    if len(real) > 2:
        raise _many_values(reader, column, signal)
    if reader.flags.two_interval:
        signal = signal or _named_interval(reader, real)
    elif real and all(map(_INTERVAL.fullmatch, real)):
        raise FlagsNeededError(
            f"{reader.about(column)} has {listed(real)}. Intervals need --two-interval.",
            _AS_INTERVALS,
        )
    may_be_intervals = set(real) in _PERHAPS_INTERVALS and not reader.flags.two_interval
    if (coding := coding_with(real, signal)) is None:
        ranks = {e: (e in POSITIVE - {"1"}, e not in NEGATIVE | MISSING, e) for e in real}
        likely = reader.meant(column, "1") if column in reader.table.codes else None
        likely = likely if likely in real else max(real, key=ranks.__getitem__, default="")
        raise FlagsNeededError(
            f"{reader.about(column)} has {listed(real)}. Say which is the signal with --signal.",
            Remedy(f"If the signal is '{likely}'", {"signal": likely}),
            *[_AS_INTERVALS] * may_be_intervals,
        )
    if may_be_intervals or ("interval" in column.casefold() and not reader.flags.two_interval):
        reader.notes.append(
            "The trials are scored as one sound each. If each had two intervals or places to "
            "choose from, give --two-interval: d′ is otherwise √2 times too high."
        )
    return coding


def _named_interval(reader: TableReader, intervals: list[str]) -> str | None:
    """Either may be called the signal, so long as yes names the same one."""
    flags, response = reader.flags, reader.find("response")
    if flags.yes is flags.no is None or response is None:
        return None if plain_coding(intervals) else max(intervals)
    if set(real_values(reader.values(response))) - set(intervals):
        return None
    yes, no = (reader.meant(response, each) for each in (flags.yes, flags.no))
    return yes or next((each for each in intervals if each != no), None)


def _many_values(reader: TableReader, column: str, signal: str | None) -> FlagsNeededError:
    values = reader.values(column)
    real = list(values[~values.isin(MISSING)].value_counts().index)
    remedies = []
    if signal is None and len(real) == 3 and plain_coding(real[:2]):
        remedies += leaving_out(column, real[2:])
    noise = next((each for each in real if each in NEGATIVE), None)
    if signal is None and noise and not set(real) & (POSITIVE - {"1"}):
        remedies.append(Remedy(f"If '{noise}' is the noise and all else signal", {"noise": noise}))
    likely = signal or _likely_signal(real)
    remedies.append(
        Remedy(f"If '{likely}' is the signal and all else noise", {"signal": likely, "noise": "*"})
    )
    return FlagsNeededError(
        f"{reader.about(column)} has more than two values: {listed(real_values(values))}. Say "
        "which are which with --signal and --noise, in which * stands for any text; or name "
        "another column with --stimulus.",
        *remedies,
    )


def _likely_signal(values: list[str]) -> str:
    """Values come commonest first. A pattern, where they are names such as tone_01.wav."""
    words = [set(re.findall(r"[^\W\d_]{3,}", value)) for value in values]
    for word in sorted(POSITIVE | {"tone"}):
        if 0 < sum(word in own for own in words) < len(values):
            return word if word in values else f"*{word}*"
    patterns = sorted({re.sub(r"\d+", "*", value) for value in values})
    return patterns[-1] if len(patterns) == 2 and patterns[-1] != "*" else values[0]


def _by_patterns(
    reader: TableReader, column: str, signal: str | None, noise: str | None
) -> "pd.Series[bool]":
    """Missing where a cell matches neither. With --noise alone, all else is signal."""
    if noise == "":
        raise TwigsnapError("A row with no stimulus is not a trial. Fill in the noise class there.")
    _drop_notes(reader, column)
    cells = reader.table.frame[column]
    spelt = list(cells.unique())
    signals = _matching(spelt, signal)
    noises = _matching([each for each in spelt if each not in signals], noise)
    rest = [e for e in spelt if not (e in signals or e in noises or canonical(e) in MISSING)]
    if signal is None or noise is None:
        if noise is None and len(set(map(canonical, rest))) > 1:
            raise _many_values(reader, column, signal)
        (signals if signal is None else noises).update(dict.fromkeys(rest))
        rest = []
    for flag, found, other in (("signal", signals, noises), ("noise", noises, signals)):
        if not found and (rest or not other):
            raise TwigsnapError(
                f"{reader.about(column)} has {listed(spelt)}, and --{flag} matches none of them."
            )
    for side, found in (("signal", signals), ("noise", noises)):
        if found:
            reader.notes.append(f"In the column '{column}', {side} is {listed(found, 8)}.")
    if rest:
        reader.warnings.append(f"Neither signal nor noise, and so left out: {listed(rest, 8)}.")
    sides = dict.fromkeys(signals, True) | dict.fromkeys(noises, False)
    return cells.map(sides).astype("boolean")


def _matching(cells: list[str], pattern: str | None) -> dict[str, None]:
    """Only * is special. It does not match a mark for an empty cell, but None may be a class."""
    if pattern is None:
        return {}
    matches = re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern))).match
    return dict.fromkeys(
        cell
        for cell in cells
        if (value := canonical(cell)) == pattern
        or ((matches(value) or matches(folded(cell))) and (value not in MISSING or value == "none"))
    )


def _drop_notes(reader: TableReader, column: str) -> None:
    """Below the last full row, a lone cell is a no-go trial unless it looks like a remark."""
    cells, is_lone = reader.table.frame[column], reader.is_lone_cell()
    is_below = is_lone[::-1].cummin()[::-1] & ~cells.isin(cells[~is_lone])
    is_apart = (cells.index.to_series().diff().gt(1) & is_below).cummax()
    is_remark = cells.str.contains(r" |^\W+$")
    is_unlike = is_remark & (not is_remark[~is_lone].any())
    reader.drop(is_below & (is_apart | is_unlike), "not a trial")
