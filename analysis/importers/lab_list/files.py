"""The files of the lab's list: where they are, whose each row is, and what each column holds."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from analysis.column_names import plain
from analysis.importers.sessions.answers import AnswerColumn, answer_columns
from analysis.importers.sessions.trial_log import restore_name
from analysis.importers.tables.own_tables import is_own_table
from analysis.io.limits import read_bytes
from analysis.io.private_paths import absolute_as_given
from analysis.io.text_table import TextTable, is_number, marks_among_names, read_text_table
from experiment.errors import TwigsnapError
from experiment.outputs import digest, read_listing
from experiment.protocol.forms import GROUP_ITEM, Value
from experiment.protocol.loading import DEFAULT_CONFIG
from experiment.protocol.model import Protocol
from experiment.session.layout import find_sessions

# Notepad adds .txt to a name, and a sync client adds words before its ending.
_LIST_NAME = re.compile(r"participant(s.*|\.tsv)?\.(tsv|csv|txt|xlsx|xls|ods)", re.IGNORECASE)

_ID_COLUMNS = ("participant_id", "participant", "id", "subject")
_USUAL_COLUMNS = ("group", "age", "sex", "gender", "handedness")

SHARED_MARK = "(shared)"
"""After a column's name, it lets the column into results and exports."""
_MARK = re.compile(r"[\s_]*[(（]\s*shared?\s*[)）]$", re.IGNORECASE)
_SIDECAR_NAME = re.compile(r"participants\.json(\.txt)?", re.IGNORECASE)
_OFTEN_CODED = (GROUP_ITEM, "sex", "gender", "handedness")


def find_lists(data: Path) -> list[Path]:
    """Return every list that can speak of someone in a data folder, each once."""
    of_sessions = lists_by_session((session.path for session in find_sessions(data)), data)
    # With the last session gone, the folder's own lists still hold people.
    of_folder = (path for folder in _list_folders(data, data) for path in _lists_in(folder))
    return _each_once([*of_folder, *(path for paths in of_sessions.values() for path in paths)])


def lists_by_session(sessions: Iterable[Path], root: Path) -> dict[Path, list[Path]]:
    """Return the lists for each session's folder that was found in `root`, nearest first."""

    @cache
    def lists_from(start: Path) -> list[Path]:
        return [path for folder in _list_folders(start, root) for path in _lists_in(folder)]

    def of_session(session: Path) -> list[Path]:
        # Behind a symbolic link, a session has two sets of folders above it.
        forms = (absolute_as_given(session), session.resolve())
        return _each_once(path for form in forms for path in lists_from(form.parent.parent))

    return {session: of_session(session) for session in sessions}


def _list_folders(start: Path, root: Path) -> Iterator[Path]:
    """Yield `start`, and the folders above it as far as `root` or the nearest config.yaml."""
    start, roots = absolute_as_given(start), (absolute_as_given(root), root.resolve())
    above = [start, *start.parents]
    study = next((folder for folder in above if (folder / DEFAULT_CONFIG).exists()), start)
    return (folder for folder in above if any(map(folder.is_relative_to, (study, *roots))))


def _lists_in(folder: Path) -> list[Path]:
    named = sorted(path for path in folder.glob("*") if _LIST_NAME.fullmatch(path.name))
    return [path for path in named if path.is_file() and not _is_own_output(path)]


def _is_own_output(path: Path) -> bool:
    """Tell twigsnap's participants.csv, which it may be told to write anywhere, from a list."""
    if path.suffix.lower() != ".csv":
        return False
    written = {entry.digest for entry in read_listing(path.parent)}
    return is_own_table(path) or (bool(written) and digest(path.read_bytes()) in written)


def _each_once(paths: Iterable[Path]) -> list[Path]:
    first: dict[Path, Path] = {}
    for path in paths:
        first.setdefault(path.resolve(), path)
    return list(first.values())


@dataclass(frozen=True)
class ListRows:
    """One file of the list, as a table, and its column of IDs."""

    table: TextTable
    id_column: str

    @classmethod
    def read(cls, path: Path) -> "ListRows":
        table = read_text_table(path, expected=(*_ID_COLUMNS, *_USUAL_COLUMNS))
        table.require_computed(*table.frame.columns)
        id_column = next(filter(None, map(table.column, _ID_COLUMNS)), None)
        if id_column is None:
            raise TwigsnapError(
                "no_id_column", f"{path} needs a column participant_id, with IDs such as sub-007."
            )
        return cls(table, id_column)

    def ids_by_line(self, ids: Sequence[str]) -> dict[int, str]:
        """Return each line's ID as `ids` spell it, where it is one of those: 7 may be 007."""
        cells = self.table.frame[self.id_column]
        return {
            line: cell if cell in ids else restore_name(re.sub("(?i)^sub-", "", cell), ids)
            for line, cell in zip(cells.index, cells, strict=True)
        }


@dataclass(frozen=True)
class ListColumn:
    """A column of the list that has a name and at least one value."""

    table: TextTable
    heading: str
    texts: dict[int, str]
    """The cells that are filled in, by line."""
    about: Mapping[str, Any]
    """What participants.json says of it."""

    @property
    def name(self) -> str:
        return _MARK.sub("", self.heading)

    @property
    def key(self) -> str:
        return plain(self.name)

    @property
    def is_listed(self) -> bool:
        """Whether the lab has marked it, or given it Levels or Units in participants.json.

        A description alone lists nothing, since BIDS asks for one of every column.
        """
        return self.name != self.heading or "Levels" in self.about or "Units" in self.about

    def without(self, lines: Collection[int]) -> "ListColumn":
        """Return the column without those lines, so that their cells raise no error."""
        texts = {line: text for line, text in self.texts.items() if line not in lines}
        return replace(self, table=self.table.without_lines(lines), texts=texts)

    def numbers(self) -> dict[int, Value]:
        """Return each line's number. Any other text is an error."""
        for line, text in self.texts.items():
            if not is_number(text):
                raise self._no_number(line)
        numbers = self.table.numbers(self.heading, may_be_large=True).dropna()
        pairs = zip(numbers.index, numbers.tolist(), strict=True)
        return {line: int(number) if number.is_integer() else number for line, number in pairs}

    def categories(self, known: Sequence[str] = ()) -> dict[int, Value]:
        """Return each line's category, spelt as in `known`. A code gives way to its Levels."""
        words = {
            code: " ".join(meaning.split())
            for code, meaning in self.about.get("Levels", {}).items()
            if isinstance(meaning, str) and is_number(code) and code not in known
        }
        by_line = {line: words.get(text) or text for line, text in self.texts.items()}
        spelt = {name.casefold(): name for name in known}
        return {line: spelt.get(text.casefold(), text) for line, text in by_line.items()}

    def answers(self, asked: AnswerColumn) -> dict[int, Value]:
        """Return its corrections of one of the protocol's items or scores."""
        item = asked.items[0]
        if item.type == "choice":
            return self.categories(item.options)
        values = self.numbers()
        for line, value in values.items() if item.type == "scale" and not asked.is_score else ():
            if not item.accepts(value):
                raise self._no_number(line, f" from {item.steps[0]} to {item.steps[-1]}")
        return values

    def values(self) -> dict[int, Value]:
        """Return numbers or categories, as participants.json says or else as the cells show."""
        # Handedness may also be a laterality quotient.
        is_quotient = self.key == "handedness" and max(map(len, self.texts.values()), default=0) > 1
        if "Levels" in self.about or (self.key in _OFTEN_CODED and not is_quotient):
            return self.categories()
        has_numbers = "Units" in self.about or any(map(is_number, self.texts.values()))
        return self.numbers() if has_numbers else self.categories()

    def _no_number(self, line: int, steps: str = "") -> TwigsnapError:
        return TwigsnapError(
            "not_a_number",
            f"{self.table.origin}, line {line}: {self.name} must be a number{steps}, not "
            f"'{self.texts[line][:40]}'. Mend it, or leave the cell empty. If the column holds "
            "something else, give it another name, and start each category with a letter.",
            line=line,
            column=self.name,
        )


def list_columns(rows: ListRows) -> Iterator[ListColumn]:
    """Yield each column of a list that has a name and any value, but for the IDs."""
    table, about = rows.table, _sidecar(Path(rows.table.origin).parent)
    for heading, cells in table.frame.items():
        pairs, marks = zip(cells.index, cells, strict=True), marks_among_names(set(cells))
        texts = {line: text for line, text in pairs if text.casefold() not in marks}
        if texts and heading not in ("", rows.id_column):
            name = _MARK.sub("", str(heading))
            yield ListColumn(table, str(heading), texts, about.get(plain(name), {}))


def private_keys(protocols: Iterable[Protocol]) -> set[str]:
    """Return the plain names of the private items, with any visit's name after them, or none."""
    return {
        plain(column.name.removesuffix(column.suffix) + visit)
        for protocol in protocols
        for column in answer_columns(protocol)
        if column.is_withheld
        for visit in ("", *protocol.visit_names)
    }


def _sidecar(folder: Path) -> dict[str, dict[str, Any]]:
    """Return what the folder's participants.json says of each column, by its plain name."""
    by_name = {}
    for path in sorted(file for file in folder.glob("*") if _SIDECAR_NAME.fullmatch(file.name)):
        try:
            for name, about in json.loads(read_bytes(path)).items():
                described = dict(about) if isinstance(about, dict) else {}
                if "Levels" in described:
                    described["Levels"] = {**described["Levels"]}  # This refuses a list.
                by_name[plain(name)] = described
        except (ValueError, TypeError, AttributeError) as error:
            raise TwigsnapError(
                "bad_sidecar", f"{path} is not a BIDS sidecar ({error}). Mend it, or move it away."
            ) from error
    return by_name
