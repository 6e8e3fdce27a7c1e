"""What would make a table readable, when its columns' names do not say what they hold."""

import re
from itertools import product

import pandas as pd

from analysis.data.missing import MISSING
from analysis.importers.coding import IS_RIGHT, canonical, real_values
from analysis.importers.flags import FlagsNeededError, Remedy
from analysis.importers.names import hints_at
from analysis.importers.ratings import looks_like_ratings
from analysis.importers.reader import TableReader
from experiment.errors import TwigsnapError

_NUMBER = re.compile(r"-?\d*\.?\d+(e[-+]?\d+)?")
_ROWS_LOOKED_AT, _MAX_CANDIDATES = 5000, 12
_WEAKEST_LINK = 0.15
_ANSWER_PARTS = ("response", "correct", "rating", "level")
_Values = dict[str, "pd.Series[str]"]
_COUNT_LAYOUTS = (
    "Name the columns of counts hit, miss, fa, cr. For several conditions on a row, name them as "
    "in lax_hit, lax_miss, lax_fa, lax_cr, strict_hit and so on. With totals, hit, fa, n_signal, "
    "n_noise will do. For ratings, name them old_1, old_2, … new_1, new_2, …, upward from sure "
    "new; or have the three columns rating, noise, signal."
)


def unclear_columns(reader: TableReader) -> TwigsnapError:
    origin = reader.table.origin
    taken = {reader.find(part) for part in ("participant", "condition")}
    values = {name: _first_values(reader, name) for name in reader.spare() if name not in taken}
    values = {name: own for name, own in values.items() if real_values(own)}
    flags = _likely_flags(reader, values)
    numeric = [real for own in values.values() if _are_numbers(real := real_values(own))]
    if not flags and not reader.find("stimulus") and any(map(reader.find, _ANSWER_PARTS[:2])):
        return TwigsnapError(
            f"{origin} has answers, but no column that looks like each trial's true class or "
            f"interval. Add one, and name it with --stimulus. {reader.all_columns()}"
        )
    if not flags and len(numeric) > 3 and not reader.find("stimulus"):
        are_whole = all(value.isdigit() for real in numeric for value in real)
        kind = "counts" if are_whole else "counts or rates. Rates will not do"
        return TwigsnapError(
            f"{origin} looks like a table of {kind}. {reader.all_columns()} {_COUNT_LAYOUTS}"
        )
    if not flags:
        return TwigsnapError(
            f"{origin} has no columns that look like a stimulus and an answer. A table needs a "
            "row for each trial, in the columns that --stimulus and --response name; or else "
            f"counts, and not rates. {reader.all_columns()} {_COUNT_LAYOUTS}"
        )
    return FlagsNeededError(
        f"{origin}: it is not plain which columns hold the stimulus and the answer. Give "
        f"{' and '.join(f'--{flag}' for flag in flags)}. {reader.all_columns()}",
        Remedy("With its likeliest columns", flags),
    )


def _are_numbers(values: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, values))


def _likely_flags(reader: TableReader, spare: _Values) -> dict[str, str]:
    """The pair of columns whose names fit best, and then whose values go together most."""
    stimulus = reader.find("stimulus")
    known = {name: part for part in _ANSWER_PARTS if (name := reader.find(part))}
    values = spare | {
        name: _first_values(reader, name) for name in filter(None, (stimulus, *known))
    }
    classes = (
        [stimulus]
        if stimulus
        else [e for e in spare if e not in known and _may_be_class(e, spare[e])]
    )
    answers = known or {
        name: part for name, own in spare.items() if (part := _as_answer(name, own))
    }

    def fit(pair: tuple[str, str]) -> tuple[float, ...]:
        first, second = values[pair[0]], values[pair[1]]
        part, link = answers[pair[1]], _link(first, second)
        named = hints_at(pair[0], "stimulus") + (part != "level" and hints_at(pair[1], part))
        # A column that follows another exactly is its copy. A stimulus is the better balanced.
        is_copy, commonest = link > 0.999 and len(first) > 20, first.value_counts().max()
        return not is_copy, named, part != "level", round(link, 6), -commonest

    classes.sort(key=lambda name: not hints_at(name, "stimulus"))
    likeliest = sorted(answers, key=lambda e: answers[e] == "level" or not hints_at(e, answers[e]))
    pairs = product(classes[:_MAX_CANDIDATES], likeliest[:_MAX_CANDIDATES])
    best = max((pair for pair in pairs if pair[0] != pair[1]), key=fit, default=None)
    if best is None or not (stimulus or known or fit(best)[1] or fit(best)[3] > _WEAKEST_LINK):
        return {}
    flags = {"stimulus": best[0], answers[best[1]]: best[1]}
    return {flag: name for flag, name in flags.items() if name != stimulus and name not in known}


def _first_values(reader: TableReader, name: str) -> "pd.Series[str]":
    return reader.table.frame[name].head(_ROWS_LOOKED_AT).map(canonical)


def _may_be_class(name: str, values: "pd.Series[str]") -> bool:
    real = real_values(values)
    is_two = len(real) == 2 or (len(real) == 1 and (values == "none").any())
    is_count = _are_numbers(real) and len(values) < 8 and not set(real) <= {"0", "1"}
    return (is_two and not is_count) or (hints_at(name, "stimulus") and not _are_numbers(real))


def _as_answer(name: str, values: "pd.Series[str]") -> str | None:
    """The flag that would take this column."""
    real = real_values(values)
    if hints_at(name, "correct") and set(real) <= set(IS_RIGHT):
        return "correct"
    is_go_no_go = len(real) == 1 and values.isin(MISSING).any() and hints_at(name, "response")
    if len(real) == 2 or is_go_no_go:
        return "response"
    if len(real) < len(values) / 2 and looks_like_ratings(real):
        return "rating"
    if _are_numbers(real):
        return "level" if len(real) > 2 and not all(map(str.isdigit, real)) else None
    return "response" if hints_at(name, "response") and len(real) > 1 else None


def _link(first: "pd.Series[str]", second: "pd.Series[str]") -> float:
    """The size of their correlation, with text numbered in its order."""
    both = pd.DataFrame({"first": _as_numbers(first), "second": _as_numbers(second)}).dropna()
    return abs(both["first"].corr(both["second"])) if both.nunique().min() > 1 else 0


def _as_numbers(values: "pd.Series[str]") -> "pd.Series[float]":
    if _are_numbers(real_values(values)):
        return pd.to_numeric(values, errors="coerce")
    return values.mask(values == "").rank()
