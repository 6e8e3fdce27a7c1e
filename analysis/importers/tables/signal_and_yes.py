"""The columns of stimuli and answers -> which trials had the signal, and which got a yes."""

import re
from fnmatch import translate
from itertools import chain

import pandas as pd

from analysis.importers.tables.flags import FlagsNeededError, ask_for, offer
from analysis.importers.tables.reader import TableReader
from analysis.importers.tables.vocabulary import (
    IS_RIGHT,
    NEGATIVE,
    POSITIVE,
    TOTALS,
    Coding,
    canonical,
    coding_with,
    folded,
    listed,
    real_values,
)
from analysis.io.text_table import MISSING
from experiment.errors import Remedy, TwigsnapError

_REPEATS = Remedy("command_line", "Repeat a flag for each of its values.")
_INTERVAL = re.compile(r"first|second|1st|2nd|(first|second) interval|int(erval)?[ _]?[12]")
_PERHAPS_INTERVALS = ({"1", "2"}, {"a", "b"}, {"left", "right"}, {"l", "r"})


def read_stimuli(reader: TableReader, column: str) -> tuple["pd.Series[bool]", Coding]:
    """Return whether each trial had the signal, and the values of the two classes."""
    reader.drop(reader.values(column) == "", "not a trial")
    if reader.flags.count:
        reader.drop(reader.has_word(TOTALS), "a total")
    signal = reader.meant(column, reader.flags.signal)
    noise = reader.meant(column, reader.flags.noise)
    is_pattern = any("*" in value and value not in {*reader.values(column)} for value in signal)
    if noise or is_pattern or len(signal) > 1:
        coding = _by_patterns(reader, column, signal, noise)
    else:
        coding = _two_classes(reader, column, signal)
    reader.note("stimulus_coding", coding.described(column, "signal", "noise"))
    is_signal = coding.sides(reader.values(column))
    reader.drop(is_signal.isna(), "no stimulus")
    return is_signal.dropna().astype(bool), coding


def _two_classes(reader: TableReader, column: str, signal: tuple[str, ...]) -> Coding:
    """Return the coding of a column that has two values, of which one is plain or is named."""
    is_lone = reader.is_lone_cell()
    classes = reader.values(column)[~is_lone].unique()
    # With one class so far, lone cells are the other: no-go trials, on which no key was pressed.
    if len(classes) > 1:
        reader.drop(is_lone & ~reader.values(column).isin(classes), "not a trial")
    values = reader.values(column)
    real = real_values(values)
    # In a go/no-go file, a mark such as "None" is the name of the other class.
    if len(real) == 1:
        real += [value for value in values.unique() if value in ("none", "null", "-")]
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
    yes, no = (reader.meant(response, given) for given in (flags.yes, flags.no))
    return yes or tuple(interval for interval in intervals if interval not in no)[:1]


def _many_values(reader: TableReader, column: str) -> FlagsNeededError:
    values = real_values(reader.values(column))
    lacking = ["noise"] if reader.flags.signal else ["signal", "noise"]
    return FlagsNeededError(
        "many_stimuli",
        f"{reader.about(column)} has more than two values: {listed(values)}. A class may have "
        "several, and * stands for any text.",
        ask_for("Say which are which", *lacking),
        _REPEATS,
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
        )
    _drop_notes(reader, column)
    rest = {cell: canonical(cell) for cell in reader.table.frame[column].unique()}
    classes: dict[str, list[str]] = {"signal": [], "noise": []}
    for flag, patterns in (("signal", signal), ("noise", noise)):
        matches = {pattern: _matching(rest, pattern) for pattern in patterns}
        reader.unmatched |= {(flag, pattern) for pattern in matches if not matches[pattern]}
        classes[flag] = list(dict.fromkeys(chain(*matches.values())))
        taken = set(classes[flag])
        rest = {cell: value for cell, value in rest.items() if value not in taken}
    others = list(dict.fromkeys(value for value in rest.values() if value not in MISSING))
    if not noise and len(others) > 1:
        raise _many_values(reader, column)
    if not (signal and noise):
        classes["noise" if signal else "signal"], others = others, []
    for flag, matched in classes.items():
        if not matched and (others or not any(classes.values())):
            raise FlagsNeededError(
                "value_unmatched",
                f"{reader.about(column)} has {listed(reader.values(column))}, and the {flag} "
                "matches none of them.",
                ask_for("Give other values", flag),
            )
    if others:
        reason = f"neither signal nor noise ({listed(others, 8)})"
        reader.drop(reader.values(column).isin(others), reason)
    return Coding(tuple(classes["signal"]), tuple(classes["noise"]))


def _matching(values: dict[str, str], pattern: str) -> list[str]:
    """Return the values that match a pattern, in which only * is special.

    It does not match a mark for an empty cell, but None may be a class.
    """
    matches = re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern))).match
    return [
        value
        for cell, value in values.items()
        if value == pattern
        or ((matches(value) or matches(folded(cell))) and (value not in MISSING or value == "none"))
    ]


def _drop_notes(reader: TableReader, column: str) -> None:
    """Drop the remarks below the last full row. Any other lone cell there is a no-go trial."""
    cells, is_lone = reader.table.frame[column], reader.is_lone_cell()
    is_below = is_lone[::-1].cummin()[::-1] & ~cells.isin(cells[~is_lone])
    is_apart = (cells.index.to_series().diff().gt(1) & is_below).cummax()
    is_remark = cells.str.contains(r" |^\W+$")
    is_unlike = is_remark & (not is_remark[~is_lone].any())
    reader.drop(is_below & (is_apart | is_unlike), "not a trial")


def read_answers(
    reader: TableReader, column: str, is_signal: "pd.Series[bool]", stimuli: Coding
) -> "pd.Series[bool]":
    """Return whether each answer was yes, and missing where there was none."""
    values = reader.values(column)
    yes, no = (reader.meant(column, given) for given in (reader.flags.yes, reader.flags.no))
    if both := set(yes) & set(no):
        raise FlagsNeededError(
            "value_on_both_sides",
            f"{listed(both)} is given as both yes and no.",
            ask_for("Tell them apart", "yes", "no"),
        )
    real = [value for value in values.unique() if value not in MISSING or value in yes + no]
    others = [value for value in real if value not in yes + no]
    if len(others) > (not yes) + (not no):
        remedies = [
            ask_for("Name every value that means a yes or a no", "yes", "no"),
            _REPEATS,
            offer("To leave other rows out", "where"),
        ]
        if yes and no:
            remedies = [
                ask_for("Leave the other rows out", "where"),
                offer("For further values that mean a yes or a no", "yes", "no"),
                _REPEATS,
            ]
        raise FlagsNeededError(
            "many_answers",
            f"{reader.about(column)} has {listed(real)}, but only a yes and a no can be scored.",
            *remedies,
            offer("If the column holds ratings", "rating"),
            values=real,
        )
    if len(yes + no) > 1 and not (yes and no):
        flag = "yes" if yes else "no"
        reader.unmatched |= {(flag, value) for value in yes + no if value not in real}
    coding = _coding(real, yes, no, stimuli)
    if reader.flags.two_interval and not (yes or no):
        # Beside intervals 1 and 2, an answer of 1 may be either.
        is_plain = set(stimuli.positive) <= POSITIVE and set(stimuli.negative) <= NEGATIVE
        coding = stimuli if set(real) <= stimuli.values else coding if is_plain else None
    if coding is None:
        raise FlagsNeededError(
            "yes_unknown",
            f"{reader.about(column)} has {listed(values)}.",
            ask_for("Say which means yes", "yes"),
            values=real,
        )
    silences = tuple(value for value in values.unique() if value not in real)
    if not coding.negative and silences:
        if stimuli != Coding(coding.positive, silences):
            raise FlagsNeededError(
                "no_unknown",
                f"{reader.about(column)} has only {listed(values)}.",
                offer("If no key press means no", no=silences),
                ask_for("If those are timeouts, name the key that was never pressed", "no"),
                column=column,
            )
        coding = stimuli
    reader.note("answer_coding", coding.described(column, "yes", "no"))
    return coding.sides(values)


def _coding(
    real: list[str], yes: tuple[str, ...], no: tuple[str, ...], stimuli: Coding
) -> Coding | None:
    """Return which answers mean yes and no, or None if neither flags nor plain words settle it."""
    if yes:
        return Coding(yes, no) if no else coding_with(real, yes)
    if no:
        others = tuple(value for value in real if value not in no)
        return Coding(others, no) if len(others) < len(real) or set(others) <= POSITIVE else None
    # If 0 is the signal, a response of 0 may well mean "signal".
    coding = coding_with(real)
    return None if coding and set(coding.negative) & set(stimuli.positive) else coding


def answers_from_correct(
    reader: TableReader, column: str, is_signal: "pd.Series[bool]"
) -> "pd.Series[bool]":
    """Return whether each answer was yes, from whether it was right.

    A right answer names the stimulus, and a wrong one the other class.
    """
    values = reader.values(column)
    if column in reader.table.codes and not set(real_values(values)) <= set(IS_RIGHT):
        values = reader.table.frame[column].replace(reader.table.codes[column])
    if others := [value for value in real_values(values) if value not in IS_RIGHT]:
        raise FlagsNeededError(
            "not_right_or_wrong",
            f"{reader.about(column)} has {listed(others)}, but right must be 1 and wrong 0, or "
            "words such as true and false.",
            ask_for("Leave other rows out", "where"),
            values=others,
        )
    is_right = values.map(IS_RIGHT).astype("boolean")
    reader.note(
        "answers_from_correct",
        f"The answers are worked out from whether they were right, in '{column}'.",
    )
    # PsychoPy and E-Prime score a timeout as wrong. In a go/no-go task, no key can be right.
    siblings = (column.rpartition(".")[0] + end for end in (".keys", ".resp") if "." in column)
    keys = reader.find("response") or next(filter(None, map(reader.unflagged, siblings)), None)
    if keys is None:
        reader.note(
            "timeouts_count_as_wrong",
            "A timeout that was logged as wrong counts as a wrong answer.",
        )
    elif (is_empty := reader.values(keys).isin(MISSING)).any() and not is_right[is_empty].any():
        reader.use(keys)
        reader.note("timeouts_left_out", f"Where '{keys}' is empty, there was no answer.")
        is_right = is_right.mask(is_empty)
    return is_right == is_signal[values.index]
