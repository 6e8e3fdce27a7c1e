"""One table being read: its columns' parts, the rows left, and what to tell the user."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.column_names import plain
from analysis.importers.level_order import in_order
from analysis.importers.tables.flags import (
    COLUMN_FLAGS,
    Columns,
    FlagsNeededError,
    Where,
    ask_for,
    offer,
)
from analysis.importers.tables.vocabulary import (
    PLAIN_NAMES,
    Spellings,
    canonical,
    is_person_id,
    listed,
)
from analysis.importers.tidy import FACTOR_PREFIX
from analysis.io.text_table import TextTable, marks_among_names
from experiment.errors import Message, Remedy, TwigsnapError, near_match

NO_ROWS_CHOSEN = "no_rows_chosen"
_VALUES_SHOWN, _COLUMNS_SHOWN = 8, 200
_ONE_COLUMN_EACH = (
    ("stimulus", "response", "correct", "confidence"),
    ("stimulus", "rating", "confidence"),
)


def few_values(table: TextTable) -> dict[str, str]:
    """Return a few values of each named column that holds any, for the user to choose by."""
    shown: dict[str, str] = {}
    for name, cells in table.frame.iloc[:, :_COLUMNS_SHOWN].items():
        if name and (values := list(filter(None, cells.unique()))):
            is_all = len(values) <= _VALUES_SHOWN
            most = _VALUES_SHOWN if is_all else 4
            shown[str(name)] = listed(in_order(values) if is_all else values, most, 24)
    return shown


def first_line(rows: "pd.Series[bool]") -> int:
    """Return the line number of the first of the rows that is marked."""
    return int(rows.index[int(rows.argmax())])


class TableReader:
    """Gives a table's columns their parts, and keeps account of each row that is dropped.

    `person` is the ID where no column has one. `extras` are columns from outside the table.
    """

    def __init__(
        self, table: TextTable, flags: Columns, person: str, extras: Mapping[str, str]
    ) -> None:
        self._own_columns = list(table.frame.columns)
        self._used: set[str | None] = set()
        self._tested: set[str] = set()
        added = {name: value for name, value in extras.items() if table.column(name) is None}
        self.table = replace(table, frame=table.frame.assign(**added)) if added else table
        self.flags, self.person = flags, person
        self.left_out = Counter(table.left_out)
        self.notes: list[Message] = []
        self.step_names: dict[str, dict[float, str]] = {"rating": {}, "confidence": {}}
        """What the file calls each step, where that is not its number."""
        self.unmatched: set[tuple[str, str]] = set()
        """Each flag and value that matched no cell."""
        # A file that its name rules out need not have the other tests' columns.
        outside = set(map(plain, added))
        tests = sorted(flags.where, key=lambda test: plain(Where.parse(test).column) not in outside)
        for test in tests:
            self._keep(test)
        for name in flags.ignore:
            self._named(name, "ignore")
        for parts in _ONE_COLUMN_EACH:
            named = {part: plain(name) for part in parts if (name := getattr(flags, part))}
            if len(set(named.values())) < len(named):
                raise FlagsNeededError(
                    "one_column_two_parts",
                    f"The {' and '.join(named)} must be different columns.",
                    ask_for("Name them", *named),
                )

    def find(self, part: str) -> str | None:
        """Return the column that a flag, or else a plain name, gives that part."""
        if part in COLUMN_FLAGS and (name := getattr(self.flags, part)) is not None:
            return self._named(name, part)
        # Conditions lie within people or between them as the data say, so a flag changes nothing.
        lookup = self._perhaps_factor if part == "condition" else self.unflagged
        candidates = [name for name in map(lookup, PLAIN_NAMES.get(part, ())) if name is not None]
        if len(candidates) > 1:
            # In Gorilla's files, and many others, ANSWER is the right answer.
            lacking = ["stimulus"] if part == "response" and not self.find("stimulus") else []
            raise FlagsNeededError(
                "several_candidates",
                f"{self.table.origin}: {listed(candidates)} could each be the {part}.",
                ask_for("Say which is which" if lacking else "Name one", *lacking, part),
                part=part,
            )
        if candidates:
            return candidates[0]
        return self._person_id() if part == "participant" else None

    def take(self, part: str) -> str | None:
        """Return the column of that part, and count it as used."""
        self.use(column := self.find(part))
        return column

    def use(self, *columns: str | None) -> None:
        """Count the columns as used, and refuse any whose formulas were never computed."""
        self._used.update(columns)
        self.table.require_computed(*filter(None, columns))

    def unused(self) -> list[str]:
        """Return the names of the table's own columns that nothing was taken from."""
        cells = self.own_cells()
        return [*self.table.unused] + [
            name or f"column {place + 1}, which has no name"
            for place, name in enumerate(self._own_columns)
            if name not in self._used | self._tested
            and (name or (cells.iloc[:, place] != "").any())
        ]

    def free(self) -> list[str]:
        """Return the named columns that no flag gives a part."""
        taken = set(map(self.table.column, self.flags.given_names))
        return [name for name in self._own_columns if plain(name) and name not in taken]

    def spare(self) -> list[str]:
        """Return the free columns that are unused so far, and that a flag could still name."""
        names = Counter(self.free())
        return [name for name, times in names.items() if times == 1 and name not in self._used]

    def unflagged(self, name: str) -> str | None:
        """Return the column of that name, unless a flag has given it a part."""
        column = self.table.column(name)
        return None if column in map(self.table.column, self.flags.given_names) else column

    def flagged(self, flag: str) -> list[str]:
        """Return the columns of --between, --within or --covariate, but for the conditions'."""
        names = dict.fromkeys(self._named(name, flag) for name in getattr(self.flags, flag))
        self.use(*names)
        return [name for name in names if flag == "covariate" or name != self.find("condition")]

    def own_cells(self) -> pd.DataFrame:
        """Return the table without the columns that came from outside it."""
        return self.table.frame.iloc[:, : len(self._own_columns)]

    def is_lone_cell(self) -> "pd.Series[bool]":
        """Return which rows have only one filled cell, as notes below a table do."""
        return (self.own_cells() != "").sum(axis=1) == 1

    def has_word(self, words: set[str]) -> "pd.Series[bool]":
        """Return which rows have a cell that is one of the words."""
        return self.own_cells().map(lambda cell: cell.casefold().rstrip(":") in words).any(axis=1)

    def labels(self, column: str) -> "pd.Series[str]":
        """Return a column's names as they are first spelt, and missing where a cell is empty."""
        cells = self.table.frame[column]
        return Spellings().unify(cells).mask(cells.str.casefold().isin(marks_among_names({*cells})))

    def values(self, column: str) -> "pd.Series[str]":
        """Return a column's cells in their `canonical` spelling."""
        cells = self.table.frame[self.table.column(column)]
        return cells.map({value: canonical(value) for value in cells.unique()})

    def counts(self, column: str, rows: "pd.Index[int] | None" = None) -> "pd.Series[float]":
        """Return a column of counts, and refuse any cell that is not one."""
        counts = self.table.numbers(column, whole=True)
        counts = counts if rows is None else counts[rows]
        self.require(counts >= 0, "not_a_count", f"{column} must be a count, 0 or more")
        return counts

    def meant(self, column: str, given: Iterable[str]) -> tuple[str, ...]:
        """Return a flag's values as `values` has them. In an SPSS file, a code means its label."""
        codes = self.table.codes.get(column, {})
        labels = {code: canonical(label) for label, code in codes.items()}
        return tuple(
            value if value in labels.values() else labels.get(value, value)
            for value in map(canonical, given)
        )

    def drop(self, rows: "pd.Series[bool]", reason: str) -> None:
        """Leave rows out, and count them under the reason."""
        self.left_out[reason] += int(rows.sum())
        self.table = replace(self.table, frame=self.table.frame[~rows.astype(bool)])
        if self.table.frame.empty:
            raise self.no_trials()

    def note(self, kind: str, text: str, /, *remedies: Remedy, **facts: Any) -> None:
        """Record an assumption, for the user to check."""
        self.notes.append(Message(kind, text, *remedies, **facts))

    def no_trials(self) -> TwigsnapError:
        reasons = "; ".join(f"{count} {why}" for why, count in (+self.left_out).items())
        return TwigsnapError(
            "no_trials",
            f"{self.table.origin} holds no trials. Rows left out: {reasons or 'none'}.",
            left_out=dict(+self.left_out),
        )

    def require(self, is_good: "pd.Series[bool]", kind: str, problem: str) -> None:
        """Stop at the first row that is not good."""
        if not is_good.all():
            line = first_line(~is_good)
            raise TwigsnapError(kind, f"{self.table.origin}, line {line}: {problem}.", line=line)

    def who(self) -> pd.DataFrame:
        """Return each row's participant, condition and factors within people."""
        names = {"participant": self.person, "condition": "all"}
        columns = {part: self._names(part, default) for part, default in names.items()}
        for name in self.flagged("within"):
            columns[FACTOR_PREFIX + name] = self._filled(name, "level")
        return pd.DataFrame(columns)

    def about(self, column: str) -> str:
        """Return the start of a sentence about a column."""
        return f"{self.table.origin}: the column '{column}'"

    def _perhaps_factor(self, name: str) -> str | None:
        """Return the column of that name, also if --between or --within names it."""
        factors = map(self.table.column, (*self.flags.between, *self.flags.within))
        return column if (column := self.table.column(name)) in factors else self.unflagged(name)

    def _person_id(self) -> str | None:
        """Return the ID column that tells most people apart. Gorilla can blind its public ID."""
        names = filter(self.unflagged, filter(is_person_id, self._own_columns))
        counts = {name: self.labels(name).nunique() for name in names}
        best = max(counts, key=counts.__getitem__, default=None)
        return best if best and counts[best] > 1 else None

    def _names(self, part: str, default: str) -> "pd.Series[str]":
        column = self.take(part)
        # PsychoPy writes a participant column even when its dialog was left empty.
        if column is None or (self.table.frame[column] == "").all():
            return pd.Series(default, index=self.table.frame.index)
        self.note("names_column", f"Each {part} is named in the column '{column}'.")
        return self._filled(column, part)

    def _filled(self, column: str, part: str) -> "pd.Series[str]":
        """Return a column's names, and refuse a row that has none."""
        cells = self.table.frame[column]
        names = set(cells)
        marks = marks_among_names(names)
        if part != "participant":
            marks -= {"null", "timeout", "-"}
        if all(re.fullmatch("[A-Z]{2,3}|[a-z]{2}", name) for name in names):
            marks -= {"na"}  # Among initials, it is someone's or something's.
        if (is_empty := cells.str.casefold().isin(marks)).any():
            mark = cells[is_empty].iloc[0]
            raise FlagsNeededError(
                "empty_cell",
                f"{self.table.origin}, line {first_line(is_empty)}: {column} is "
                f"{f'{mark!r}, which marks an empty cell' if mark else 'empty'}. Write a name on "
                "every row, also where cells are merged.",
                offer("To leave such rows out instead", where=f"{column}!={mark}"),
                line=first_line(is_empty),
                column=column,
            )
        return Spellings().unify(cells)

    def _named(self, name: str, flag: str) -> str:
        if (column := self.table.column(name)) is None:
            raise FlagsNeededError(
                "no_such_column",
                f"{self.table.origin} has no column '{name}'."
                f"{near_match(name, self.table.frame.columns)}",
                offer("To name another", flag),
                column=name,
            )
        return column

    def _keep(self, test: str) -> None:
        """Drop the rows that fail one test of --where."""
        name, is_equal, value = Where.parse(test)
        # What is left of the column may still name people, or hold a base rate.
        self._tested.add(column := self._named(name, "where"))
        self.table.require_computed(column)
        values = self.values(column)
        unwanted = values.isin(self.meant(column, [value])) != is_equal
        if unwanted.all():
            raise TwigsnapError(
                NO_ROWS_CHOSEN,
                f"{self.table.origin}: the test {test} leaves no rows. The values there are "
                f"{listed(values)}.",
                offer("To choose other rows", "where"),
                test=test,
            )
        if not unwanted.any() and column in self._own_columns:
            self.note("where_idle", f"--where {test} left out no rows of {self.table.origin}.")
        self.drop(unwanted, f"not chosen by --where {test}")
