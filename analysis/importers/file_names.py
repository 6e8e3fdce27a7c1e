"""What a file's name says of its rows: whose they are, and from which task or session."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.column_names import plain
from analysis.formatting import printable
from analysis.importers.coding import listed
from analysis.importers.flags import Columns, FlagsNeededError, Where, ask_for, offer
from analysis.io.limits import unpacked_name
from analysis.io.text_table import read_text_table

BIDS_LIST = "participants.tsv"
_BIDS_NAME = re.compile(r"(sub-[^\W_]+)((?:_[a-z]+-[^_]+)*)(_[^\W_]+)?")
_RUNS = "run|ses|sess|session|block|day|visit|part"
_RUN = re.compile(rf"({_RUNS})[-_ ]?\d+", re.IGNORECASE)
_PART = re.compile(rf"(?:{_RUNS}|sub)[-_ ]\d+|[^\W\d_]*\d+|[^\W\d_]+", re.IGNORECASE)


def _stem(path: Path) -> str:
    return unpacked_name(path).stem


def bids_person(path: Path) -> str | None:
    found = _BIDS_NAME.fullmatch(_stem(path))
    return found[1] if found and (found[2] or found[3] in (None, "_events", "_beh")) else None


def person_of(path: Path) -> str:
    """pandas refuses a name that is not valid Unicode, as when a Windows zip is opened on Linux."""
    return printable(bids_person(path) or _stem(path))


def _entities(path: Path) -> dict[str, str]:
    pairs = re.findall(r"_([a-z]+)-([^_]+)", _stem(path)) if bids_person(path) else []
    return {"session" if key == "ses" else key: value for key, value in pairs}


def name_columns(path: Path) -> dict[str, str]:
    """Return a file's name as the column `file`, and its words as `file_1`, `file_2` and so on."""
    parts = {f"file_{n}": part for n, part in enumerate(_PART.findall(_stem(path)), start=1)}
    return parts | {"file": printable(_stem(path))}


def _flagged(flags: Columns) -> set[str]:
    return set(map(plain, [*flags.given_names, *(Where.parse(e).column for e in flags.where)]))


class OutsideColumns:
    """Columns that a table lacks and its file gives: from its name, and from a BIDS list."""

    def __init__(self, flags: Columns) -> None:
        self._wanted = _flagged(flags) | {"session", "group"}
        self._lists: dict[Path, dict[str, dict[str, str]]] = {}

    def of(self, path: Path) -> dict[str, str]:
        found = self._listed(path) | _entities(path) | name_columns(path)
        return {name: printable(e) for name, e in found.items() if plain(name) in self._wanted}

    def _listed(self, path: Path) -> dict[str, str]:
        if not (person := bids_person(path)):
            return {}
        folders = path.absolute().parents
        root = next((each.parent for each in folders[:3] if each.name == person), folders[0])
        if root not in self._lists:
            self._lists[root] = {}
            if (root / BIDS_LIST).is_file():
                table = read_text_table(root / BIDS_LIST, expected=("participant_id", "age", "sex"))
                for row in table.frame.to_dict("records"):
                    own = {str(name): cell for name, cell in row.items()}
                    self._lists[root][own.pop("participant_id", "")] = own
        return self._lists[root].get(person, {})


def require_one_task(paths: Sequence[Path], flags: Columns) -> None:
    tasks = sorted({task for path in paths if (task := _entities(path).get("task"))})
    if len(tasks) > 1 and "task" not in _flagged(flags):
        raise FlagsNeededError(
            "several_tasks",
            f"The files' names have the tasks {listed(tasks)}, which would be pooled.",
            offer("To analyse one, such as the first", where=f"task={tasks[0]}"),
            offer("To compare them", within="task"),
            tasks=tasks,
        )


def require_one_file_each(ids: Mapping[Path, Mapping[str, str]]) -> None:
    """Take files that each count as a person, with their columns that hold one likely ID."""
    apart = offer("If each file is another person", participant="file")
    for column in next(iter(ids.values()), {}):
        values = {own.get(column) for own in ids.values()}
        if None not in values and 1 < len(values) < len(ids):
            raise FlagsNeededError(
                "files_may_be_one_person",
                f"Some files share a value of '{column}', so they may be one person's.",
                ask_for(f"If '{column}' names people, give it", "participant"),
                apart,
                column=column,
            )
    names = [_PART.findall(_stem(path)) for path in ids]
    if len(set(map(len, names))) != 1:
        return
    words = {f"file_{n}": own for n, own in enumerate(map(set, zip(*names, strict=True)), start=1)}
    varying = {name: sorted(own) for name, own in words.items() if len(own) > 1}
    are_runs = any(all(map(_RUN.fullmatch, own)) for own in varying.values())
    if are_runs or sum(len(own) < len(names) for own in varying.values()) > 1:
        parts = "; ".join(f"{name} is {listed(own, 4)}" for name, own in varying.items())
        raise FlagsNeededError(
            "files_may_be_one_person",
            "Several of the files may be one person's, but each would count as a person. In their "
            f"names, {parts}.",
            ask_for("Give the word that names people", "participant"),
            apart,
            offer("If all are one person's", pool_people=True),
            words=varying,
        )
