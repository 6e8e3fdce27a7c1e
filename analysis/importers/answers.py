"""A column of answers, or of whether they were right -> who said yes."""

import pandas as pd

from analysis.importers.coding import (
    IS_RIGHT,
    NEGATIVE,
    POSITIVE,
    Coding,
    coding_with,
    listed,
    real_values,
)
from analysis.importers.flags import FlagsNeededError, ask_for, offer
from analysis.importers.reader import TableReader
from analysis.io.missing import MISSING


def read_answers(
    reader: TableReader, column: str, is_signal: "pd.Series[bool]", stimuli: Coding
) -> "pd.Series[bool]":
    """Missing where there was no answer."""
    values = reader.values(column)
    yes, no = (reader.meant(column, each) for each in (reader.flags.yes, reader.flags.no))
    if both := set(yes) & set(no):
        raise FlagsNeededError(
            "value_on_both_sides",
            f"{listed(both)} is given as both yes and no.",
            ask_for("Tell them apart", "yes", "no"),
            values=sorted(both),
        )
    real = [value for value in values.unique() if value not in MISSING or value in yes + no]
    others = [value for value in real if value not in yes + no]
    if len(others) > (not yes) + (not no):
        remedies = [
            ask_for("Name every value that means a yes or a no, one by one,", "yes", "no"),
            offer("To leave other rows out", "where"),
        ]
        if yes and no:
            remedies = [
                ask_for("Leave the other rows out", "where"),
                offer("For each further value that means a yes or a no", "yes", "no"),
            ]
        raise FlagsNeededError(
            "many_answers",
            f"{reader.about(column)} has {listed(real)}, but only a yes and a no can be scored.",
            *remedies,
            offer("If the column holds ratings", "rating"),
            column=column,
            values=real,
        )
    if len(yes + no) > 1 and not (yes and no):
        reader.unmatched |= {("yes" if yes else "no", e) for e in yes + no if e not in real}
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
            column=column,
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
    reader.note("answer_coding", coding.described(column, "yes", "no"), column=column)
    return coding.sides(values)


def _coding(
    real: list[str], yes: tuple[str, ...], no: tuple[str, ...], stimuli: Coding
) -> Coding | None:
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
    """A right answer names the stimulus, and a wrong one the other class."""
    values = reader.values(column)
    if column in reader.table.codes and not set(real_values(values)) <= set(IS_RIGHT):
        values = reader.table.frame[column].replace(reader.table.codes[column])
    if others := [value for value in real_values(values) if value not in IS_RIGHT]:
        raise FlagsNeededError(
            "not_right_or_wrong",
            f"{reader.about(column)} has {listed(others)}, but right must be 1 and wrong 0, or "
            "words such as true and false.",
            ask_for("Leave other rows out", "where"),
            column=column,
            values=others,
        )
    is_right = values.map(IS_RIGHT).astype("boolean")
    reader.note(
        "answers_from_correct",
        f"The answers are worked out from whether they were right, in '{column}'.",
        column=column,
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
        reader.note(
            "timeouts_left_out", f"Where '{keys}' is empty, there was no answer.", column=keys
        )
        is_right = is_right.mask(is_empty)
    return is_right == is_signal[values.index]
