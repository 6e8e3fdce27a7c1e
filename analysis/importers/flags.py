"""The flags that say how to read a table, and the error that asks for more of them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from analysis.formatting import printable
from experiment.errors import TwigsnapError

COLUMN_FLAGS = (
    *("stimulus", "response", "correct", "rating", "level", "confidence", "rt", "versus"),
    *("count", "condition", "participant"),
)
"""Each names the one column that plays a part."""
VALUE_FLAGS = ("signal", "noise", "yes", "no")
REPEATING_FLAGS = (*VALUE_FLAGS, "between", "within", "covariate", "where", "ignore")
_PLACEHOLDERS = {
    **{flag: f"{flag.upper()}_COLUMN" for flag in (*COLUMN_FLAGS, "between", "within")},
    **{flag: f"{flag.upper()}_VALUE" for flag in VALUE_FLAGS},
    "scale": "LOWEST_TO_HIGHEST",
    "where": "COLUMN_NAME!=VALUE",
}


class Where(NamedTuple):
    column: str
    is_equal: bool
    value: str

    @classmethod
    def parse(cls, test: str) -> "Where":
        parts = re.fullmatch(r"(.+?)(!=|==?)(.*)", test, re.DOTALL)
        if parts is None:
            raise TwigsnapError(
                "TODO", f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not '{test}'."
            )
        return cls(parts[1].strip(), parts[2] != "!=", parts[3])


@dataclass(frozen=True)
class Columns:
    """The flags of `twigsnap analyze`. One that repeats may be given one value, or several."""

    stimulus: str | None = None
    signal: tuple[str, ...] = ()
    noise: tuple[str, ...] = ()
    response: str | None = None
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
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

    def __post_init__(self) -> None:
        for flag in REPEATING_FLAGS:
            given = () if getattr(self, flag) is None else getattr(self, flag)
            is_one = isinstance(given, str) or not isinstance(given, Iterable)
            object.__setattr__(self, flag, tuple(map(str, [given] if is_one else given)))
        if unfilled := [word for word in self.words() if word in _PLACEHOLDERS.values()]:
            raise TwigsnapError(
                "TODO", f"Replace {' and '.join(unfilled)} with what your table has."
            )

    @property
    def given_names(self) -> list[str]:
        """The columns that a flag gives a part, or none."""
        names = [name for flag in COLUMN_FLAGS if (name := getattr(self, flag))]
        return [*names, *self.between, *self.within, *self.covariate, *self.ignore]

    @property
    def scale_words(self) -> tuple[str, ...]:
        return tuple(self.scale.split(",")) if isinstance(self.scale, str) else self.scale

    def words(self) -> Iterator[str]:
        """Yield the flags as they would be typed."""
        for name, given in vars(self).items():
            flag = "--" + name.replace("_", "-")
            for value in given if isinstance(given, tuple) else [given]:
                if value is True:
                    yield flag
                elif value == "":  # Windows PowerShell drops an empty argument.
                    yield f"{flag}="
                elif value:
                    yield from (flag, value)


class FlagsNeededError(TwigsnapError):
    """A table that flags would make readable. Only the user can say with which values.

    `missing` names the flags that are asked for, and `replaces` one that they make wrong.
    """

    def __init__(self, problem: str, *missing: str, replaces: str | None = None) -> None:
        super().__init__("TODO", problem)
        self.problem, self.missing, self.replaces = problem, missing, replaces
        self.origin = ""
        self.columns: Mapping[str, str] = {}
        """A few values of each column, in the table that `origin` names."""

    def __str__(self) -> str:
        width = min(30, max(map(len, self.columns), default=0))
        lines = [printable(f"  {name:{width}}  {own}") for name, own in self.columns.items()]
        heading = [f"The columns of {self.origin}:"] if lines else []
        return "\n".join([self.problem, *heading, *lines])

    def with_command(self, command: Sequence[str], flags: Columns) -> TwigsnapError:
        """Return the error with a command that holds a placeholder for each missing flag."""
        asked = [flag for flag in self.missing if flag in _PLACEHOLDERS]
        if not asked:
            return self
        dropped = {*asked, *filter(None, [self.replaces])} - {"where", "within"}
        kept = replace(flags, **{flag: getattr(Columns, flag) for flag in dropped})
        blanks = (word for flag in asked for word in (f"--{flag}", _PLACEHOLDERS[flag]))
        line = typed([*command, *kept.words(), *blanks])
        return TwigsnapError("TODO", f"{self}\nReplace the words in capitals, and run:\n  {line}")


def as_typed(**flags: Any) -> str:
    """Return flags for a message, such as `--ignore side`."""
    return typed(Columns(**flags).words())


def typed(words: Iterable[str], on_windows: bool = os.name == "nt") -> str:
    """Quote words, so that a name from a file stays text when it is pasted into a terminal."""
    if not on_windows:
        return shlex.join(printable(word).replace("\n", " ") for word in words)
    # No quoting of these holds in both cmd and PowerShell. Names and patterns match without them.
    unsafe = r'["“”„$`%\r\n]|!(?!=[^!]*$)'
    safe = (re.sub(unsafe, "*", printable(word)).removesuffix("\\") for word in words)
    return " ".join(e if re.fullmatch(r"--[\w-]+=?|\w[\w.:\\/-]*", e) else f'"{e}"' for e in safe)
