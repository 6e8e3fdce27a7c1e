"""A MATLAB file -> its trials: equally long vectors, a struct for each trial, or one a person."""

import io
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.column_names import COLUMN_NAMES, PERHAPS_PEOPLE, is_named, plain
from analysis.io.header import choose_sheet, is_chosen, sheet_needed
from analysis.io.limits import require_cells, require_size
from experiment.errors import Message, TwigsnapError

_HEADER_BYTES, _COMPRESSED = 128, 15
_COUNTS = {plain(name) for role in ("hit", "miss", "fa", "cr") for name in COLUMN_NAMES[role]}
# Summaries go by these names too, so they do not mark a vector as one of the trials.
_ALSO_SUMMARIES = {"count", *_COUNTS} | {
    plain(name)
    for role in ("participant", "condition", "noise", "signal")
    for name in COLUMN_NAMES[role]
}
_PERSON = "(all)?(sub|subj|subject|participant|observer|listener|person|ppt?)"
_PEOPLE = re.compile(rf"people|{_PERSON}s(data)?")
_PERSON_ARRAY = re.compile(rf"people|{_PERSON}s?(data)?")
_ONE_PERSON = re.compile(rf"{_PERSON}\d+|[sp]\d\d+")
_PARTS = re.compile("block|run|sess|cond|trial|phase")
_TEXTS, _TABLES = ("string", "categorical"), ("table", "timetable")


@dataclass(frozen=True)
class _Object:
    """A value that SciPy cannot read, such as a string, a table or a function."""

    kind: str


@dataclass(frozen=True)
class _Table:
    """The trials that one struct, or several alike, may hold."""

    parts: list[dict[str, Any]]
    """The vectors of each struct, and its single values, which hold for each of its rows."""
    vectors: frozenset[str]
    unused: list[str] = field(default_factory=list)
    problem: Message | None = None
    """Why it cannot be read, which matters only if it is chosen."""
    is_matlab_table: bool = False
    is_stacked: bool = False
    """Whether another table holds its rows, with those of its siblings."""


_Tables = dict[str, _Table]
"""By their place below a struct, such as ".trials", or "" for its own vectors."""


def matlab_frame(
    content: bytes, path: Path, sheet: str | None, names: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, and the names of the variables that are left out."""
    if content.startswith(b"MATLAB") and content[124:128] in (b"\0\2IM", b"\2\0MI"):
        raise TwigsnapError(
            "needs_converting",
            f"{path} is in MATLAB's format 7.3, which cannot be read. In MATLAB, convert it with "
            f"s = load('{path.name}'); save('trials.mat', '-struct', 's', '-v7').",
        )
    require_size(path, sum(_unpacked_sizes(content)))
    by_place = _tables("", dict(_variables(content)), names)
    tables = {place.lstrip(".") or path.name: table for place, table in by_place.items()}
    if not tables:
        return pd.DataFrame(), []
    if sheet is None:
        apart = (name for name, table in tables.items() if not table.is_stacked)
        ranks = {name: _likelihood(tables[name], names) for name in apart}
        chosen = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    else:
        chosen = [name for name in tables if is_chosen(name, sheet)]
    if len(chosen) != 1:
        raise sheet_needed(path, "tables", chosen or tables)
    table = tables[chosen[0]]
    if table.problem:
        advice = f"To read another struct, give --sheet with one of: {', '.join(tables)}."
        remedies = [choose_sheet(advice, tables)] if len(tables) > 1 else []
        problem = table.problem
        raise TwigsnapError(problem.kind, f"{path}: {problem}", *remedies, **problem.facts)
    require_cells(path, sum(len(part) * max(map(np.size, part.values())) for part in table.parts))
    frames = [pd.DataFrame(part, dtype=object) for part in table.parts]
    frame = pd.concat(frames, ignore_index=True)
    return frame.map(lambda cell: None if _is_empty(cell) else cell), table.unused


def _unpacked_sizes(content: bytes) -> Iterator[int]:
    """Yield each compressed variable's size, from its first eight bytes (MAT-File Format 5)."""
    tag = struct.Struct("<II" if content[126:128] == b"IM" else ">II")
    at = _HEADER_BYTES
    while content.startswith(b"MATLAB 5") and at + tag.size <= len(content):
        (kind, size), at = tag.unpack_from(content, at), at + tag.size
        if kind == _COMPRESSED:
            yield tag.unpack(zlib.decompressobj().decompress(content[at : at + size], tag.size))[1]
        at += size


def _variables(content: bytes) -> Iterator[tuple[str, Any]]:
    """Yield each variable, read by itself: loadmat calls every object None, and keeps the last."""
    from scipy.io import matlab

    def simplified(value: Any) -> Any:
        """Return a struct as a dict, and an array of them as a list, with {} for a gap."""
        if isinstance(value, matlab.mat_struct):
            fields = vars(value)
            return {key: simplified(fields[key]) for key in fields if key != "_fieldnames"}
        if isinstance(value, matlab.MatlabOpaque):
            return _Object(np.asarray(value.item()[-2], str).item())
        if type(value) is not np.ndarray:
            return value if np.isscalar(value) else _Object(type(value).__name__)
        if not value.ndim:
            return simplified(value.item())
        if value.dtype != object or not value.size:
            return value
        cells = [simplified(cell) for cell in value.ravel("F")]
        filled = [cell for cell in cells if not _is_empty(cell)]
        if filled and all(isinstance(cell, dict | list) for cell in filled):
            return [{} if _is_empty(cell) else cell for cell in cells]
        return next((cell for cell in cells if isinstance(cell, _Object)), value)

    file = io.BytesIO(content)
    is_version_5 = matlab.matfile_version(file)[0] == 1
    for title, stream in matlab.varmats_from_mat(file) if is_version_5 else [("all", file)]:
        loaded = matlab.loadmat(stream, squeeze_me=True, struct_as_record=False) if title else {}
        for name, value in loaded.items():
            if not name.startswith("__"):
                is_unnamed = name == "None" and isinstance(value, matlab.MatlabOpaque)
                yield value.item()[0].decode() if is_unnamed else name, simplified(value)


def _tables(name: str, value: Any, names: set[str]) -> _Tables:
    """Return the tables in a struct or an array of structs, at any depth."""
    if isinstance(value, list):
        return _array_tables(name, value, names)
    if not isinstance(value, dict):
        return {}
    below = {key: _tables(key, member, names) for key, member in value.items()}
    alike: dict[tuple[str, frozenset[str]], dict[str, _Table]] = {}
    for key, of_key in below.items():
        for place, table in of_key.items():
            known = frozenset(vector for vector in table.vectors if plain(vector) in names)
            if not table.is_stacked:
                alike.setdefault((place, known or table.vectors), {})[key] = table
    tables = {}
    for (place, _), group in alike.items():
        if len(group) > 1:
            are_named = all(_ONE_PERSON.fullmatch(plain(key)) for key in group)
            stacked = _stacked(
                name, group, value, are_named or bool(_PEOPLE.fullmatch(plain(name)))
            )
            tables[f".{min(group)}-{max(group)}{place}"] = _beside(stacked, value.keys() - group)
            for key, table in group.items():
                below[key][place] = replace(table, is_stacked=True)
    for key, of_key in below.items():
        for place, table in of_key.items():
            tables[f".{key}{place}"] = _beside(table, value.keys() - {key})
    return tables | _own_table(value, names)


def _array_tables(name: str, structs: list[Any], names: set[str]) -> _Tables:
    """Return the table of a struct for each trial, or of one for each person or block."""
    members = {str(number): member for number, member in enumerate(structs, start=1)}
    filled = {
        number: member for number, member in members.items() if isinstance(member, dict) and member
    }
    fields = dict.fromkeys(key for member in filled.values() for key in member)
    single = {key for member in filled.values() for key in member if np.isscalar(member[key])}
    groups: dict[str, dict[str, _Table]] = {}
    for number, member in members.items():
        for place, table in _tables("", member, names).items():
            if (len(table.vectors) > 1 or table.is_matlab_table) and not table.is_stacked:
                groups.setdefault(place, {})[number] = table
    are_people = bool(_PERSON_ARRAY.fullmatch(plain(name)))
    # A trial's struct may hold vectors too, such as the path of the mouse.
    stacks = {place: _stacked(name, group, members, are_people) for place, group in groups.items()}
    tables = {
        place: _beside(table, (f"{name}({number})" for number in members.keys() - groups[place]))
        for place, table in stacks.items()
        if _rank(table.vectors, names) >= _rank(single, names)
    }
    if fields and not tables:
        vectors: dict[str, Any] = {}
        for key in fields:
            cells = [member.get(key) for member in filled.values()]
            unread = [cell for cell in cells if isinstance(cell, _Object)]
            vectors[key] = unread[0] if unread else pd.Series(cells, dtype=object)
        are_counts = _rank(fields, names)[1] > 1
        if are_people and are_counts and not any(is_named(key, "participant") for key in fields):
            vectors["participant"] = pd.Series(list(filled))
        return _own_table(vectors, names)
    return tables


def _own_table(fields: Mapping[str, Any], names: set[str]) -> _Tables:
    """Return the table of the equally long vectors that are likeliest to be the trials."""
    arrays = {
        key: value
        for key, value in fields.items()
        if isinstance(value, np.ndarray | pd.Series) and value.size
    }
    objects = {key: value.kind for key, value in fields.items() if isinstance(value, _Object)}
    by_length: dict[int, list[str]] = {}
    for key, array in arrays.items():
        if array.ndim == 1:
            by_length.setdefault(len(array), []).append(key)
    ranks = {
        size: (len(keys) > 1, *_rank(keys, names), len(keys)) for size, keys in by_length.items()
    }
    length = max(ranks, key=ranks.__getitem__, default=0)
    vectors = by_length.get(length, [])
    part = {key: value for key, value in fields.items() if key in vectors or np.isscalar(value)}
    has_people = any(is_named(key, "participant") for key in part)
    matrices = (key for key, array in arrays.items() if array.ndim > 1)
    is_in_doubt = not vectors or _rank(matrices, names)[0] > _rank(vectors, names)[0]
    # Another length may be the trials, be a few trials off, or list people who would be pooled.
    is_in_doubt |= any(
        ranks[other] == ranks[length]
        or ranks[other][1] >= ranks[length][1] > 0
        or (0.5 < other / length < 2 and names & set(map(plain, keys)))
        or (not has_people and any(is_named(key, "participant") for key in keys))
        for other, keys in by_length.items()
        if other != length
    )
    table = _Table([part], frozenset(vectors), [key for key in fields if key not in part])
    # Beside the trials, a table is a summary. Text may name their people or conditions.
    kinds = _TEXTS if _rank(vectors, names)[0] > 1 else _TEXTS + _TABLES
    if needed := [key for key, kind in objects.items() if kind in kinds or plain(key) in names]:
        table = replace(
            table,
            vectors=table.vectors.union(needed),
            problem=_conversion(needed[0], objects[needed[0]]),
            is_matlab_table=any(objects[key] in _TABLES for key in needed),
        )
    elif is_in_doubt:
        sizes = (f"{key} ({'×'.join(map(str, array.shape))})" for key, array in arrays.items())
        problem = Message(
            "unclear_vectors",
            f"it is not clear which are the trials, of {', '.join(sizes)}. Save only the vectors "
            "with one value a trial, as in save('trials.mat', 'stimulus', 'response').",
            shapes={key: list(array.shape) for key, array in arrays.items()},
        )
        table = replace(table, vectors=frozenset(arrays), problem=problem)
    return {"": table} if arrays or needed else {}


def _stacked(
    name: str, tables: Mapping[str, _Table], structs: Mapping[str, Any], are_people: bool
) -> _Table:
    """Return one table of several structs' rows, with a column that tells them apart."""
    parts, problems = [], [table.problem for table in tables.values()]
    for key, table in tables.items():
        fields = structs[key] if isinstance(structs[key], dict) else {}
        scalars = {label: value for label, value in fields.items() if np.isscalar(value)}
        parts += [(key, scalars | part) for part in table.parts]
        for label, value in fields.items():
            if isinstance(value, _Object) and value.kind in _TEXTS:
                problems.append(_conversion(label, value.kind))
    shared = [key for key in parts[0][1] if all(key in part for _, part in parts)]
    named = [key for key in shared if is_named(key, "participant")]
    likely = [key for key in shared if plain(key) in map(plain, PERHAPS_PEOPLE)]
    is_of_parts = any(_PARTS.match(plain(label)) for label in (name, *tables))
    column = "participant" if are_people and not named else "struct"
    labels: list[Any] = [key for key, _ in parts]
    for id_key in named or ([] if is_of_parts else likely):
        pairs = {(key, value) for key, part in parts for value in map(str, np.ravel(part[id_key]))}
        if len(pairs) == len({value for _, value in pairs}):
            column, labels = id_key if named else "participant", [part[id_key] for _, part in parts]
    return _Table(
        [_labelled(part, column, label) for (_, part), label in zip(parts, labels, strict=True)],
        frozenset().union(*(table.vectors for table in tables.values())),
        [unused for table in tables.values() for unused in table.unused if unused not in shared],
        next(filter(None, problems), None),
        any(table.is_matlab_table for table in tables.values()),
    )


def _labelled(part: dict[str, Any], column: str, label: Any) -> dict[str, Any]:
    """Return a struct's columns with its label. Within another, it is called as in 2.lax."""
    if column == "struct" and column in part:
        label = f"{label}.{part[column]}"
    return part | {column: label}


def _beside(table: _Table, others: Iterable[str]) -> _Table:
    """Return the table with more variables counted as unused."""
    return replace(table, unused=[*table.unused, *sorted(others)])


def _rank(fields: Iterable[str], names: set[str]) -> tuple[int, int]:
    """Return how many fields are named like a trial's columns, and how many like counts."""
    keys = set(map(plain, fields))
    return len(keys & names - _ALSO_SUMMARIES), len(keys & _COUNTS)


def _likelihood(table: _Table, names: set[str]) -> tuple[bool, ...]:
    """Return a coarse rank, so that the user chooses between tables that are both plausible."""
    of_trials, of_counts = _rank(table.vectors, names)
    are_several = len(table.vectors) > 1
    is_plausible = table.is_matlab_table or (are_several and (of_trials > 0 or of_counts > 1))
    return of_trials > 1, is_plausible, are_several or is_plausible


def _conversion(name: str, kind: str) -> Message:
    """Return why a MATLAB object cannot be read, and how to convert it."""
    remedy = f"convert it with {name} = cellstr({name}), or remove it, and save the file again"
    if kind in _TABLES:
        remedy = f"save it with write{kind}({name}, 'trials.csv'), and give that file"
    problem = f"'{name}' is a MATLAB {kind}, which cannot be read. In MATLAB, {remedy}."
    return Message("unreadable_variable", problem, variable=name, type=kind)


def _is_empty(value: Any) -> bool:
    return isinstance(value, np.ndarray) and not value.size
