"""The `participants.tsv` that a lab keeps beside its sessions, and any further lists, as one."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from analysis.column_names import plain
from analysis.importers.identity import Who
from analysis.importers.list_columns import SHARED_MARK, ListColumn, list_columns, private_keys
from analysis.importers.list_rows import ListRows
from analysis.importers.sessions.answer_columns import AnswerColumn
from analysis.importers.sessions.answers import (
    columns_asked_of,
    own_answers,
    rank,
    sessions_by_person,
    some_ids,
)
from analysis.importers.sessions.counting import without_simulated
from analysis.importers.sessions.loading import Session
from experiment.errors import TwigsnapError
from experiment.protocol.forms import GROUP_ITEM, Value

LIST_NAME = "participants.tsv"
_PLAIN_NAME = re.compile(r"participants?(\.[a-z]{3,4}){1,2}", re.IGNORECASE)

Lists = Mapping[Path, Sequence[Path]]
"""The lists' files, by the folder of each session that they apply to."""


class _Cell(NamedTuple):
    value: Value
    path: Path
    line: int


def with_lists(
    sessions: Sequence[Session], lists: Lists, covariates: Collection[str] = ()
) -> tuple[list[Session], list[str]]:
    """Return the sessions with what their lists may share, and warnings.

    That is the group, corrections of answers that are not private, the columns that the lab has
    marked or listed, and the `covariates`.
    """
    reading = _Reading(sessions, lists, covariates)
    return reading.listed_sessions(), list(dict.fromkeys(reading.warnings))


def with_groups(sessions: Sequence[Session], lists: Lists) -> list[Session]:
    """Return the sessions with the groups that their lists give. No other column is read."""
    return _Reading(sessions, lists, (), groups_only=True).listed_sessions()


class _Reading:
    """Gathers each person's cells from every list that applies to any of their sessions."""

    def __init__(
        self,
        sessions: Sequence[Session],
        lists: Lists,
        covariates: Collection[str],
        groups_only: bool = False,
    ) -> None:
        self._sessions, self._groups_only = sessions, groups_only
        self._covariates = set(map(plain, covariates))
        # A list of real people says nothing of simulated listeners beside them.
        listed = without_simulated([each for each in sessions if lists.get(each.origin)])[0]
        origins = {each.origin for each in listed}
        self._people = {
            who: own
            for who, own in sessions_by_person(sessions).items()
            if any(each.origin in origins for each in own)
        }
        self._paths = {
            who: list(dict.fromkeys(path for each in own for path in lists.get(each.origin, ())))
            for who, own in self._people.items()
        }
        self._private = private_keys(each.manifest.protocol for each in sessions if listed)
        self._asked = {
            who: {plain(name): column for name, column in columns_asked_of(own).items()}
            for who, own in self._people.items()
        }
        self._names = {k: e.name for own in self._asked.values() for k, e in own.items()}
        self._names[GROUP_ITEM] = GROUP_ITEM
        self._always_used = set(self._names) | self._covariates
        self._cells: dict[Who, dict[str, _Cell]] = {who: {} for who in self._people}
        self._spellings: dict[tuple[str, str], str] = {}
        self._with_row: set[Who] = set()
        self.warnings: list[str] = []

    def listed_sessions(self) -> list[Session]:
        paths = dict.fromkeys(path for own in self._paths.values() for path in own)
        for path in [path for path in paths if self._read(path)]:
            absent = [who.id for who in self._people_of(path) if who not in self._with_row]
            if absent:
                self.warnings.append(f"{_shown(path)} has no row for {some_ids(absent)}.")
        found = {each.origin: each for each in self._sessions}
        for who, own in self._people.items():
            for session in own:
                listed = {name: cell.value for name, cell in self._cells[who].items()}
                if listed.get(GROUP_ITEM) is not None:
                    listed[GROUP_ITEM] = _group(self._cells[who][GROUP_ITEM], session, own[0])
                if rank(session) == rank(own[0]):
                    self.warnings += _corrections(session, listed, self._cells[who])
                found[session.origin] = replace(session, listed=listed)
        return list(found.values())

    def _people_of(self, path: Path) -> list[Who]:
        return [who for who, paths in self._paths.items() if path in paths]

    def _read(self, path: Path) -> bool:
        """Take in one file, and return whether it was a list."""
        try:
            rows = ListRows.read(path)
        except (TwigsnapError, OSError):
            if path.name.lower().startswith(LIST_NAME):
                raise
            self.warnings.append(
                f"{_shown(path)} could not be read as one table with a column participant_id, and "
                f"is not used. If it lists people, save it as {LIST_NAME}."
            )
            return False
        lines, strangers = self._lines(rows, self._people_of(path))
        self._with_row |= {who for who, own in lines.items() if own}
        columns = [e for e in list_columns(rows) if e.key == GROUP_ITEM or not self._groups_only]
        private = [each for each in columns if each.key in self._private]
        unlisted = []
        for column in (each for each in columns if each.key not in self._private):
            if column.is_listed or column.key in self._always_used:
                self._take(column, lines, path)
            else:
                unlisted.append(column)
        self.warnings += (f"{_shown(path)}: {e}" for e in _remarks(unlisted, private, strangers))
        if _shown(path) != path:
            self.warnings.append(
                f"{_shown(path)} looks like a copy of the list, and is read as part of it. If it "
                "is out of date, move it away."
            )
        return True

    def _lines(self, rows: ListRows, people: list[Who]) -> tuple[dict[Who, list[int]], list[int]]:
        """Return each person's lines, and the lines of IDs that have no session."""
        ids = list(dict.fromkeys(who.id for who in people))
        by_id: dict[str, list[int]] = {}
        for line, name in rows.ids_by_line(ids).items():
            by_id.setdefault(name, []).append(line)
        # Those whose sessions are damaged, or were not asked for, still have a folder.
        folders = {each.origin.parent.parent for who in people for each in self._people[who]}
        others = [e.name.removeprefix("sub-") for folder in folders for e in folder.glob("sub-*")]
        known = {*others, *ids}
        unknown = {line for name, own in by_id.items() if name not in ids for line in own}
        spelt = rows.ids_by_line(sorted(known)) if unknown else {}
        strangers = [line for line in sorted(unknown) if spelt[line] not in known]
        return {who: by_id.get(who.id, []) for who in people}, strangers

    def _take(self, column: ListColumn, lines: dict[Who, list[int]], path: Path) -> None:
        """Add a column's cells. A correction is read by the question that its person was asked."""
        by_question: dict[AnswerColumn | None, list[Who]] = {}
        usual = next(filter(None, (own.get(column.key) for own in self._asked.values())), None)
        for who in lines:
            by_question.setdefault(self._asked[who].get(column.key, usual), []).append(who)
        for asked, people in by_question.items():
            others = {line for who in lines.keys() - people for line in lines[who]}
            own = column.without(others.difference(*(lines[who] for who in people)))
            if asked is not None:
                values = own.answers(asked)
            elif column.key == GROUP_ITEM:
                protocols = (self._people[who][0].manifest.protocol for who in people)
                values = own.categories([name for each in protocols for name in each.group_names])
            else:
                values = own.numbers() if column.key in self._covariates else own.values()
            name = asked.name if asked else self._names.setdefault(column.key, column.name)
            for who in people:
                for line in lines[who] or [0]:
                    self._add(who, name, _Cell(values.get(line), path, line))

    def _add(self, who: Who, name: str, cell: _Cell) -> None:
        if isinstance(cell.value, str):
            # The first spelling stands for any that differ in letter case.
            spelling = self._spellings.setdefault((name, cell.value.casefold()), cell.value)
            cell = cell._replace(value=spelling)
        first = self._cells[who].setdefault(name, cell)
        if first.value is None:
            self._cells[who][name] = cell
        elif cell.value not in (None, first.value):
            raise _contradiction(who, name, first, cell)


def _contradiction(who: Who, name: str, first: _Cell, second: _Cell) -> TwigsnapError:
    values = f"{name} is {first.value} in one, and {second.value} in the other"
    if first.path != second.path:
        return TwigsnapError(
            "lists_disagree",
            f"Two lists disagree about {who.id}: {first.path}, line {first.line}, and "
            f"{second.path}, line {second.line}. {values[0].upper()}{values[1:]}. Mend one, or "
            "move it away.",
            participant=who.id,
            column=name,
            lines=[first.line, second.line],
        )
    if first.line == second.line:
        return TwigsnapError(
            "duplicate_column",
            f"{first.path} has two columns called '{name}'. Rename one.",
            column=name,
        )
    return TwigsnapError(
        "listed_twice",
        f"{first.path} lists {who.id} on lines {first.line} and {second.line}, and differently: "
        f"{values}. Keep one.",
        participant=who.id,
        column=name,
        lines=[first.line, second.line],
    )


def _shown(path: Path) -> Path:
    """Hide what was added to a copy's name: sync clients add a person's or a computer's."""
    is_plain = _PLAIN_NAME.fullmatch(path.name)
    return path if is_plain else path.with_name(f"participants…{path.suffix}")


def _remarks(
    unlisted: Sequence[ListColumn], private: Sequence[ListColumn], strangers: Sequence[int]
) -> Iterator[str]:
    """Yield what was not used. No cell is quoted, since even an ID's may hold a name."""
    if unlisted:
        yield (
            "these columns stayed behind, and are in no result or export: "
            f"{', '.join(dict.fromkeys(each.name for each in unlisted))}. To share one, write "
            f"{SHARED_MARK} after its name in the list, as in “height {SHARED_MARK}”."
        )
    if private:
        yield (
            "these columns stayed behind, since the protocol keeps them private: "
            f"{', '.join(dict.fromkeys(each.name for each in private))}."
        )
    if strangers:
        yield (
            f"no session was found for the ID on line{'s' if strangers[1:] else ''} "
            f"{some_ids(strangers)}."
        )


def _group(cell: _Cell, session: Session, most_trusted: Session) -> Value:
    """Return the listed group as a session's protocol spells it. A pilot's may not have it."""
    names, listed = session.manifest.protocol.group_names, str(cell.value)
    own = next((name for name in names if name.casefold() == listed.casefold()), None)
    if own or not names:
        return own or listed
    if rank(session) > rank(most_trusted):
        return None
    raise TwigsnapError(
        "unknown_group",
        f"{cell.path}, line {cell.line}: the protocol has no group '{listed}', only "
        f"{', '.join(names)}. Mend it, or rename the column if it means something else.",
        line=cell.line,
        group=listed,
    )


def _corrections(
    session: Session, listed: Mapping[str, Value], cells: Mapping[str, _Cell]
) -> Iterator[str]:
    recorded = own_answers(session) | {GROUP_ITEM: session.manifest.group}
    for name, value in listed.items():
        if None not in (value, recorded.get(name)) and value != recorded[name]:
            yield (
                f"{_shown(cells[name].path)}: {name} is {value} for "
                f"{session.manifest.participant}, but the session has {recorded[name]}. The "
                "list's value is used."
            )
