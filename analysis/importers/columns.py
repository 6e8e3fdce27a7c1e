"""Finding a table's columns and rows, from flags or from plain names."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from analysis.data.text_table import TextTable
from analysis.data.tidy import FACTOR_PREFIX
from analysis.importers.coding import Spellings, canonical, listed
from analysis.stats.column_names import COLUMN_NAMES
from experiment.errors import TwigsnapError, near_match

PLAIN_NAMES = {
    **COLUMN_NAMES,
    "stimulus": ("stimulus", "stim", "truth", "is signal", "signal present"),
    "response": ("response", "resp", "answer", "said yes"),
    "level": ("level", "level db"),
    "score": ("score",),
    "count": ("count",),
    **dict.fromkeys(("confidence", "rt", "versus"), ()),
}
# "None" is missing elsewhere, but is a fair name for a control group.
_NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "<na>")


@dataclass(frozen=True)
class Columns:
    """The flags of `twigsnap analyze`."""

    stimulus: str | None = None
    signal: str | None = None
    response: str | None = None
    yes: str | None = None
    no: str | None = None
    condition: str | None = None
    participant: str | None = None
    level: str | None = None
    rating: str | None = None
    where: tuple[str, ...] = ()
    sheet: str | None = None
    between: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    covariate: tuple[str, ...] = ()
    confidence: str | None = None
    rt: str | None = None
    versus: str | None = None

    def named(self, role: str) -> str | None:
        return None if role == "signal" else getattr(self, role, None)

    @property
    def given_names(self) -> list[str]:
        names = [name for role in PLAIN_NAMES if (name := self.named(role))]
        return [*names, *self.between, *self.within, *self.covariate]

    @property
    def likely_names(self) -> list[str]:
        return self.given_names + [name for names in PLAIN_NAMES.values() for name in names]


class TableReader:
    """One table being read: what is left of it, what was left out, and what was assumed."""

    def __init__(self, table: TextTable, columns: Columns) -> None:
        self.table, self.columns = table, columns
        self.left_out = Counter(table.left_out)
        self.notes: list[str] = []
        for test in columns.where:
            self._filter(test)

    def find(self, role: str) -> str | None:
        if (name := self.columns.named(role)) is not None:
            return self._named(name, f"--{role}")
        # Conditions lie within people or between them as the data say, so a flag changes nothing.
        lookup = self._perhaps_factor if role == "condition" else self.unflagged
        candidates = [name for name in map(lookup, PLAIN_NAMES[role]) if name is not None]
        if len(candidates) > 1:
            remedy = f"Name one with --{role}" if hasattr(self.columns, role) else "Remove one"
            raise TwigsnapError(
                f"{self.table.origin}: {listed(candidates)} could each be the {role}. {remedy}."
            )
        return next(iter(candidates), None)

    def unflagged(self, name: str) -> str | None:
        column = self.table.column(name)
        return None if column in map(self.table.column, self.columns.given_names) else column

    def flagged(self, flag: str) -> list[str]:
        """The columns of --between, --within or --covariate, without that of the conditions."""
        names = dict.fromkeys(self._named(e, f"--{flag}") for e in getattr(self.columns, flag))
        return [name for name in names if flag == "covariate" or name != self.find("condition")]

    def labels(self, column: str) -> "pd.Series[str]":
        """Names as first spelt, and missing where the cell is empty."""
        cells = self.table.frame[column]
        return Spellings().unify(cells).mask(cells.str.casefold().isin(_NO_LABEL))

    def _perhaps_factor(self, name: str) -> str | None:
        factors = map(self.table.column, (*self.columns.between, *self.columns.within))
        return column if (column := self.table.column(name)) in factors else self.unflagged(name)

    def values(self, column: str) -> "pd.Series[str]":
        cells = self.table.frame[self.table.column(column)]
        return cells.map({value: canonical(value) for value in cells.unique()})

    def drop(self, rows: "pd.Series[bool]", reason: str) -> None:
        self.left_out[reason] += int(rows.sum())
        self.table = replace(self.table, frame=self.table.frame[~rows.astype(bool)])

    def require(self, is_good: "pd.Series[bool]", problem: str) -> None:
        if not is_good.all():
            raise TwigsnapError(f"{self.table.origin}, line {is_good.idxmin()}: {problem}.")

    def who(self, person: str) -> pd.DataFrame:
        """Each row's participant, condition and factors within. `person` is the default ID."""
        names = {"participant": person, "condition": "all"}
        found = {role: self._labels(role, default) for role, default in names.items()}
        found |= {FACTOR_PREFIX + name: self._filled(name) for name in self.flagged("within")}
        return pd.DataFrame(found)

    def _labels(self, role: str, default: str) -> "pd.Series[str]":
        column = self.find(role)
        # PsychoPy writes a participant column even when its dialog was left empty.
        if column is None or (self.table.frame[column] == "").all():
            if role == "participant":
                self.notes.append("No column names the participant, so a table is one person.")
            return pd.Series(default, index=self.table.frame.index)
        self.notes.append(f"Each {role} is named in the column '{column}'.")
        return self._filled(column)

    def _filled(self, column: str) -> "pd.Series[str]":
        cells = self.table.frame[column]
        if (cells == "").any():
            raise TwigsnapError(
                f"{self.table.origin}, line {cells.index[cells == ''][0]}: {column} is empty. Fill "
                f"it in on every row, or leave such rows out with --where '{column}!='."
            )
        return Spellings().unify(cells)

    def all_columns(self) -> str:
        return f"Its columns are: {listed(filter(None, self.table.frame.columns))}."

    def _named(self, name: str, flag: str) -> str:
        if (column := self.table.column(name)) is None:
            raise TwigsnapError(
                f"{self.table.origin} has no column '{name}' ({flag})."
                f"{near_match(name, self.table.frame.columns)} {self.all_columns()}"
            )
        return column

    def _filter(self, test: str) -> None:
        parts = re.fullmatch(r"(.+?)(!=|==?)(.*)", test, re.DOTALL)
        if parts is None:
            raise TwigsnapError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not '{test}'.")
        values = self.values(self._named(parts[1].strip(), "--where"))
        matches = values == canonical(parts[3])
        unwanted = matches if parts[2] == "!=" else ~matches
        if unwanted.all():
            raise TwigsnapError(
                f"{self.table.origin}: --where {test} leaves no rows. The values there are "
                f"{listed(values)}."
            )
        if not unwanted.any():
            self.notes.append(f"--where {test} left out no rows of {self.table.origin}.")
        self.drop(unwanted, f"not chosen by --where {test}")
