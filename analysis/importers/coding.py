"""Which of a column's values means signal, and which means yes."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from analysis.data.text_table import MISSING
from experiment.errors import TwigsnapError

_POSITIVE = {"1", "true", "yes", "y", "signal", "s", "present", "target", "old", "tiger"}
_NEGATIVE = {"0", "false", "no", "n", "noise", "absent", "lure", "new", "prairie", "catch"}
NO_VALUE = MISSING | {"[]", "timeout"}


@dataclass(frozen=True)
class Coding:
    """Values as `canonical` gives them. None: the column never has that side."""

    positive: str | None
    negative: str | None


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


class Spellings:
    """Names as first spelt. Jumpy is jumpy and 0,3 is 0.3, but 007 and 7 stay apart."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def unify(self, names: "pd.Series[str]") -> "pd.Series[str]":
        keys = {name: re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", folded(name)) for name in names.unique()}
        return names.map({name: self._first.setdefault(key, name) for name, key in keys.items()})


def canonical(value: str) -> str:
    """Case, spaces, PsychoPy's ['y'] and the spelling of a number make no difference."""
    value = folded(value).replace("−", "-")
    keys = set(re.findall(r"""['"](.*?)['"]""", value)) if value[:1] + value[-1:] == "[]" else set()
    if len(keys) == 1:
        value = keys.pop()
    if re.fullmatch(r"[+-]?\d+([.,]\d+)?", value):
        return f"{float(value.replace(',', '.')):.15g}"
    return value


def listed(values: Iterable[str]) -> str:
    names = list(dict.fromkeys(values))
    more = f" and {len(names) - 40} more" if len(names) > 40 else ""
    return ", ".join(f"'{name[:60]}'" for name in names[:40]) + more


def stimulus_coding(values: list[str], signal: str | None, where: str) -> Coding:
    real = [value for value in values if value not in NO_VALUE]
    # In a go/no-go file, "None" is the name of the other class.
    if len(real) == 1 and "none" in values:
        real.append("none")
    if len(real) > 2:
        raise TwigsnapError(
            f"{where} has more than two values: {listed(real)}. Name the column that says signal "
            "or noise with --stimulus, or leave rows out with --where COLUMN!=VALUE."
        )
    coding = _plain_coding(real) if signal is None else _given_coding(real, canonical(signal))
    if coding is None:
        raise TwigsnapError(f"{where} has {listed(real)}. Say which is the signal with --signal.")
    return coding


def response_coding(
    values: list[str], yes: str | None, no: str | None, stimuli: Coding, where: str
) -> Coding:
    given = [None if each is None else canonical(each) for each in (yes, no)]
    real = [value for value in values if value not in NO_VALUE or value in given]
    if len(real) > 2 or (None not in given and set(real) - set(given)):
        raise TwigsnapError(
            f"{where} has {listed(real)}, but only a yes and a no can be scored. Give --yes and "
            "--no, and leave the other rows out with --where COLUMN!=VALUE. For ratings, give "
            "--rating instead."
        )
    coding = _plain_coding(real) if given[0] is None else _given_coding(real, given[0])
    if None not in given and given[0] != given[1]:
        coding = Coding(*given)
    elif given[0] is None and given[1] is not None:
        others = [value for value in real if value != given[1]]
        if given[1] in real and others:
            return Coding(others[0], given[1])
        coding = coding if coding and coding.negative in (None, given[1]) else None
    # If 0 is the signal, a response of 0 may well mean "signal".
    is_crossed = coding is not None and given[0] is None and stimuli.positive == coding.negative
    if coding is None or (is_crossed and stimuli.positive is not None):
        raise TwigsnapError(f"{where} has {listed(values)}. Say which means yes with --yes.")
    if coding.negative is None and (silences := [value for value in values if value not in real]):
        if (stimuli.positive, [stimuli.negative]) == (coding.positive, silences):
            return stimuli
        raise TwigsnapError(
            f"{where} has only {listed(values)}. If no key press means no, give --no "
            f"'{silences[0]}'. If those are timeouts, give --no and the key that was never pressed."
        )
    return coding


def _plain_coding(values: list[str]) -> Coding | None:
    positive = [value for value in values if value in _POSITIVE]
    negative = [value for value in values if value in _NEGATIVE]
    if len(positive) > 1 or len(negative) > 1 or len(positive + negative) < len(values):
        return None
    return Coding(next(iter(positive), None), next(iter(negative), None))


def _given_coding(values: list[str], positive: str) -> Coding | None:
    others = [value for value in values if value != positive]
    if positive not in values and (len(others) > 1 or positive not in _POSITIVE):
        return None
    if positive not in values and not set(others) <= _NEGATIVE:
        return None
    return Coding(positive, next(iter(others), None))
