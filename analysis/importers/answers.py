"""A column of answers, or of whether they were right -> who said yes."""

import pandas as pd

from analysis.data.missing import MISSING
from analysis.importers.coding import (
    IS_RIGHT,
    NEGATIVE,
    POSITIVE,
    Coding,
    coding_with,
    listed,
    real_values,
)
from analysis.importers.flags import FlagsNeededError, Remedy, leaving_out
from analysis.importers.ratings import looks_like_ratings
from analysis.importers.reader import TableReader


def read_answers(
    reader: TableReader, column: str, is_signal: "pd.Series[bool]", stimuli: Coding
) -> "pd.Series[bool]":
    """Missing where there was no answer."""
    values = reader.values(column)
    yes, no = (reader.meant(column, each) for each in (reader.flags.yes, reader.flags.no))
    real = [value for value in values.unique() if value not in MISSING or value in (yes, no)]
    if len(real) > 2 or (None not in (yes, no) and set(real) - {yes, no}):
        raise _many_answers(reader, column, real, [e for e in (yes, no) if e is not None], stimuli)
    coding = _coding(real, yes, no, stimuli)
    if reader.flags.two_interval and yes is no is None:
        # Beside intervals 1 and 2, an answer of 1 may be either.
        is_plain = stimuli.positive in POSITIVE and stimuli.negative in NEGATIVE
        coding = stimuli if set(real) <= set(stimuli) else coding if is_plain else None
    if coding is None:
        shares = is_signal[values.index].groupby(values).mean()
        likely = max(
            real,
            key=lambda e: (set(real) == set(stimuli) and e == stimuli.positive, shares[e]),
            default="",
        )
        raise FlagsNeededError(
            f"{reader.about(column)} has {listed(values)}. Say which means yes with --yes.",
            Remedy(f"If '{likely}' means yes", {"yes": likely}),
        )
    silences = [value for value in values.unique() if value not in real]
    if coding.negative is None and silences:
        if (stimuli.positive, [stimuli.negative]) != (coding.positive, silences):
            raise FlagsNeededError(
                f"{reader.about(column)} has only {listed(values)}. If no key press means no, give "
                "--no. If those are timeouts, give --no and the key that was never pressed.",
                Remedy("If no key press means no", {"no": silences[0]}),
            )
        coding = stimuli
    reader.notes.append(coding.described(column, "yes", "no"))
    return coding.sides(values)


def _coding(real: list[str], yes: str | None, no: str | None, stimuli: Coding) -> Coding | None:
    if yes is not None:
        return coding_with(real, yes) if no in (None, yes) else Coding(yes, no)
    if no in real and len(real) == 2:
        return Coding(next(value for value in real if value != no), no)
    coding = coding_with(real, None)
    if coding is None or (no is not None and coding.negative not in (None, no)):
        return None
    # If 0 is the signal, a response of 0 may well mean "signal".
    return None if stimuli.positive is not None and stimuli.positive == coding.negative else coding


def _many_answers(
    reader: TableReader, column: str, real: list[str], given: list[str], stimuli: Coding
) -> FlagsNeededError:
    counts = reader.values(column).value_counts()
    likely = set(stimuli) if set(stimuli) <= set(real) else POSITIVE | NEGATIVE
    ranked = sorted(real, key=lambda e: (e not in given, e not in likely, -counts[e]))
    others = [value for value in ranked if value not in given][2 - len(given) :]
    remedies = leaving_out(column, others)
    if not given and not reader.find("rating") and looks_like_ratings(real):
        as_ratings = Remedy("If they are ratings", {"rating": column, "response": None})
        are_strays = (
            counts[others].sum() < counts[real].sum() / 10 or len(set(real) - set(stimuli)) == 1
        )
        remedies.insert(len(remedies) if are_strays else 0, as_ratings)
    return FlagsNeededError(
        f"{reader.about(column)} has {listed(real)}, but only a yes and a no can be scored. Leave "
        "the other rows out with --where. For ratings, give --rating instead.",
        *remedies,
    )


def answers_from_correct(
    reader: TableReader, column: str, is_signal: "pd.Series[bool]"
) -> "pd.Series[bool]":
    """A right answer names the stimulus, and a wrong one the other class."""
    values = reader.values(column)
    if column in reader.table.codes and not set(real_values(values)) <= set(IS_RIGHT):
        values = reader.table.frame[column].replace(reader.table.codes[column])
    if others := [value for value in real_values(values) if value not in IS_RIGHT]:
        raise FlagsNeededError(
            f"{reader.about(column)} has {listed(others)}, but --correct takes 1 for right and 0 "
            "for wrong, or words such as true and false.",
            *(leaving_out(column, others) if values.isin(others).mean() < 0.25 else ()),
        )
    is_right = values.map(IS_RIGHT).astype("boolean")
    reader.notes.append(f"The answers are worked out from whether they were right, in '{column}'.")
    # PsychoPy and E-Prime score a timeout as wrong. In a go/no-go task, no key can be right.
    siblings = (column.rpartition(".")[0] + end for end in (".keys", ".resp") if "." in column)
    keys = reader.find("response") or next(filter(None, map(reader.unflagged, siblings)), None)
    if keys is None:
        reader.notes.append("A timeout that was logged as wrong counts as a wrong answer.")
    elif (is_empty := reader.values(keys).isin(MISSING)).any() and not is_right[is_empty].any():
        reader.use(keys)
        reader.notes.append(f"Where '{keys}' is empty, there was no answer.")
        is_right = is_right.mask(is_empty)
    return is_right == is_signal[values.index]
