"""The flags that say how to read a table, and the error that asks for more of them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from analysis.importers.coding import listed
from analysis.printable import printable
from experiment.errors import TwigsnapError

COLUMN_FLAGS = (
    *("stimulus", "response", "correct", "rating", "level", "confidence", "rt", "versus"),
    *("count", "condition", "participant"),
)
"""Each names the one column that plays a part."""
_MAX_SUGGESTED_TESTS = 8


class Where(NamedTuple):
    column: str
    is_equal: bool
    value: str

    @classmethod
    def parse(cls, test: str) -> "Where":
        parts = re.fullmatch(r"(.+?)(!=|==?)(.*)", test, re.DOTALL)
        if parts is None:
            raise TwigsnapError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not '{test}'.")
        return cls(parts[1].strip(), parts[2] != "!=", parts[3])


@dataclass(frozen=True)
class Columns:
    """The flags of `twigsnap analyze`."""

    stimulus: str | None = None
    signal: str | None = None
    noise: str | None = None
    response: str | None = None
    yes: str | None = None
    no: str | None = None
    correct: str | None = None
    rating: str | None = None
    scale: str | tuple[str, ...] = ()
    level: str | None = None
    confidence: str | None = None
    rt: str | None = None
    versus: str | None = None
    count: str | None = None
    condition: str | None = None
    participant: str | None = None
    between: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    covariate: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    sheet: str | None = None
    two_interval: bool = False
    pool_people: bool = False

    @property
    def given_names(self) -> list[str]:
        """The columns that a flag gives a part, or none."""
        names = [name for flag in COLUMN_FLAGS if (name := getattr(self, flag))]
        return [*names, *self.between, *self.within, *self.covariate, *self.ignore]

    @property
    def scale_words(self) -> tuple[str, ...]:
        return tuple(self.scale.split(",")) if isinstance(self.scale, str) else self.scale

    def changed(self, changes: Mapping[str, Any]) -> "Columns":
        """None takes a flag away."""
        return Columns(**{k: v for k, v in combined(vars(self), changes).items() if v is not None})

    def words(self) -> Iterator[str]:
        """As they would be typed."""
        for name, given in vars(self).items():
            flag = "--" + name.replace("_", "-")
            for value in given if isinstance(given, tuple) else [given]:
                if value is True:
                    yield flag
                elif value == "":  # Windows PowerShell drops an empty argument.
                    yield f"{flag}="
                elif value:
                    yield from (flag, value)


def combined(flags: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A flag that repeats is added to."""
    added = {k: (flags.get(k) or ()) + v for k, v in changes.items() if isinstance(v, tuple)}
    return {**flags, **changes, **added}


class Remedy(NamedTuple):
    when: str
    changes: Mapping[str, Any]


def leaving_out(column: str, values: Sequence[str]) -> list[Remedy]:
    """None, where that would take too many tests."""
    tests = tuple(f"{column}!={value}" for value in values)
    remedy = Remedy(f"To leave out {listed(values)}", {"where": tests})
    return [remedy] if 0 < len(tests) <= _MAX_SUGGESTED_TESTS else []


class FlagsNeededError(TwigsnapError):
    """A table that flags would make readable. The likeliest remedy is first."""

    def __init__(self, problem: str, *remedies: Remedy) -> None:
        self.problem, self.remedies = problem, remedies
        lines = (f"{e.when}, add: {typed(Columns().changed(e.changes).words())}" for e in remedies)
        super().__init__("\n".join([problem, *lines]))

    def with_commands(self, command: Sequence[str], flags: Columns) -> TwigsnapError:
        lines = (
            f"{each.when}:\n  {typed([*command, *flags.changed(each.changes).words()])}"
            for each in self.remedies
        )
        check = ["The added flags are guesses, so check each."] if self.remedies else []
        return TwigsnapError("\n".join([self.problem, *lines, *check]))


def typed(words: Iterable[str], on_windows: bool = os.name == "nt") -> str:
    """Quoted, so that a name from a file stays text when it is pasted into a terminal."""
    if not on_windows:
        return shlex.join(printable(word).replace("\n", " ") for word in words)
    # No quoting of these holds in both cmd and PowerShell. Names and patterns match without them.
    safe = (re.sub(r'["“”„$`%!\r\n]', "*", printable(word)).removesuffix("\\") for word in words)
    return " ".join(e if re.fullmatch(r"--[\w-]+=?|\w[\w.:\\/-]*", e) else f'"{e}"' for e in safe)
