"""A `participants.tsv` that the lab keeps beside its sessions."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.data.answers import answer_columns, own_answers
from analysis.data.rows import read_bytes
from analysis.data.sessions import Session, restore_name
from analysis.data.text_table import MISSING, TextTable, read_text_table
from analysis.stats.column_names import plain
from experiment.errors import TwigsnapError
from experiment.protocol.forms import GROUP_ITEM, MAX_OPTIONS, Value
from experiment.protocol.loading import DEFAULT_CONFIG

LIST_NAME = "participants.tsv"
_ID_COLUMNS = ("participant_id", "participant", "id", "subject")
_ALWAYS_CATEGORIES = (GROUP_ITEM, "sex", "gender", "handedness")
_PERSONAL = re.compile(
    "name|initials|mail|(?<!head)phone|address|zip|postcode|birth|dob|date|"
    "note|comment|remark|private"
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")
# Longer numbers are telephone, record or account numbers.
_MAX_NUMBER, _MAX_WORDS = 100_000, 3

_Columns = dict[str, dict[int, Value]]
"""Each column's value on each line."""


def find_list(session_folder: Path, root: Path) -> Path | None:
    """The nearest: beside the person's folder, further up within `root`, or beside config.yaml."""
    for place, folder in enumerate(list(session_folder.resolve().parents)[1:]):
        is_study = (folder / DEFAULT_CONFIG).exists()
        is_near = place == 0 or is_study or folder.is_relative_to(root.resolve())
        if is_near and (folder / LIST_NAME).exists():
            return folder / LIST_NAME
        if is_study:
            break
    return None


def with_list(sessions: Sequence[Session], path: Path) -> tuple[list[Session], list[str]]:
    """The sessions with what the list says of each person, and warnings."""
    table = read_text_table(path, expected=(*_ID_COLUMNS, *_ALWAYS_CATEGORIES, "age"))
    id_column = next(filter(None, map(table.column, _ID_COLUMNS)), None)
    if id_column is None:
        raise TwigsnapError(f"{path} needs a column participant_id, with IDs such as sub-007.")
    ids = list(dict.fromkeys(each.manifest.participant for each in sessions))
    lines = _lines_by_id(table, id_column, ids)
    columns, withheld = _shared_columns(table, id_column, sessions)
    warnings = []
    if withheld:
        warnings.append(
            f"{path}: {', '.join(withheld)} may be free text or private, and so enters no result "
            "or export. To use a column of categories, give it Levels in participants.json."
        )
    if absent := [name for name in ids if name not in lines]:
        warnings.append(
            f"{path} has no row for {', '.join(absent[:12])}{', …' * (len(absent) > 12)}."
        )
    found = []
    for session in sessions:
        line = lines.get(session.manifest.participant, 0)
        listed = {name: values.get(line) for name, values in columns.items()}
        if listed.get(GROUP_ITEM) is not None:
            listed[GROUP_ITEM] = _group(str(listed[GROUP_ITEM]), session, f"{path}, line {line}")
        warnings += (f"{path}: {each}" for each in _disagreements(session, listed))
        found.append(replace(session, listed=listed))
    return found, list(dict.fromkeys(warnings))


def _lines_by_id(table: TextTable, id_column: str, ids: Sequence[str]) -> dict[str, int]:
    lines: dict[str, int] = {}
    for line, cell in zip(table.frame.index, table.frame[id_column], strict=True):
        name = cell if cell in ids else restore_name(re.sub("(?i)^sub-", "", cell), ids)
        first = lines.setdefault(name, line)
        if name in ids and (table.frame.loc[first] != table.frame.loc[line]).to_numpy().any():
            raise TwigsnapError(
                f"{table.origin} lists {name} on lines {first} and {line}, and differently. Keep "
                "one."
            )
    return lines


def _shared_columns(
    table: TextTable, id_column: str, sessions: Sequence[Session]
) -> tuple[_Columns, list[str]]:
    """Those of numbers or categories, under the protocol's spelling; and the names of the rest."""
    protocols = {each.manifest.protocol_hash: each.manifest.protocol for each in sessions}
    asked = {plain(e.name): e for each in protocols.values() for e in answer_columns(each)}
    declared = _declared_categories(Path(table.origin).with_suffix(".json"))
    columns: _Columns = {}
    withheld = []
    for name in filter(None, table.frame.columns):
        key, cells = plain(name), table.frame[table.column(name)]
        pairs = zip(cells.index, cells, strict=True)
        texts = {line: text for line, text in pairs if text.casefold() not in MISSING}
        if name == id_column or not texts:
            continue
        own, is_declared = asked.get(key), name in declared
        options = own.items[0].options if own and own.items[0].type == "choice" else ()
        is_category = is_declared or key in _ALWAYS_CATEGORIES or bool(options)
        values = None if key == GROUP_ITEM or options else _numbers(table, name)
        odd = [line for line, text in texts.items() if not _PLAIN_NUMBER.fullmatch(text)]
        if own.is_withheld if own else _PERSONAL.search(key) and not is_declared:
            withheld.append(name)
            continue
        if values is None and not is_category and 0 < len(odd) < len(texts):
            withheld.append(f"{name} (line {odd[0]} is no plain number)")
            continue
        if values is None and (is_declared or _are_categories(texts, is_category)):
            # The first spelling stands for any that differ in letter case.
            spelt = {each.casefold(): each for each in reversed([*options, *texts.values()])}
            values = {line: spelt[text.casefold()] for line, text in texts.items()}
        if values is None or not (is_category or odd or _numbers(table, name)):
            withheld.append(name)
        else:
            columns[own.name if own else GROUP_ITEM if key == GROUP_ITEM else name] = values
    return columns, withheld


def _numbers(table: TextTable, name: str) -> dict[int, Value] | None:
    try:
        numbers = table.numbers(name).dropna()
    except TwigsnapError:
        return None
    if numbers.abs().max() >= _MAX_NUMBER:
        return None
    pairs = zip(numbers.index, numbers.tolist(), strict=True)
    return {line: int(each) if each.is_integer() else each for line, each in pairs}


def _are_categories(texts: dict[int, str], is_expected: bool) -> bool:
    """Few, short and, unless the name says so, each given twice on average."""
    levels = {each.casefold() for each in texts.values()}
    is_short = len(levels) <= MAX_OPTIONS and all(len(e.split()) <= _MAX_WORDS for e in levels)
    return is_short and (is_expected or 2 * len(levels) <= len(texts))


def _declared_categories(sidecar: Path) -> set[str]:
    if not sidecar.exists():
        return set()
    try:
        return {
            name for name, about in json.loads(read_bytes(sidecar)).items() if "Levels" in about
        }
    except (ValueError, TypeError, AttributeError) as error:
        raise TwigsnapError(
            f"{sidecar} is not a BIDS sidecar ({error}). Mend it, or move it away."
        ) from error


def _group(listed: str, session: Session, where: str) -> str:
    names = session.manifest.protocol.group_names
    own = next((name for name in names if name.casefold() == listed.casefold()), None)
    if names and own is None:
        raise TwigsnapError(
            f"{where}: the protocol has no group '{listed}', only {', '.join(names)}. Mend it, or "
            "rename the column if it means something else."
        )
    return own or listed


def _disagreements(session: Session, listed: dict[str, Value]) -> Iterator[str]:
    recorded = own_answers(session) | {GROUP_ITEM: session.manifest.group}
    for name, value in listed.items():
        if None not in (value, recorded.get(name)) and value != recorded[name]:
            yield (
                f"{name} is {value} for {session.manifest.participant}, but the session has "
                f"{recorded[name]}. The list's value is used."
            )
