"""A `participants.tsv` that the lab keeps beside its sessions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.data.answers import own_answers
from analysis.data.counting import without_simulated
from analysis.data.list_columns import ALWAYS_CATEGORIES, shared_columns
from analysis.data.sessions import Session, restore_name
from analysis.data.text_table import TextTable, read_text_table
from experiment.errors import TwigsnapError
from experiment.protocol.forms import GROUP_ITEM, Value
from experiment.protocol.loading import DEFAULT_CONFIG

LIST_NAME = "participants.tsv"
_ID_COLUMNS = ("participant_id", "participant", "id", "subject")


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


def with_lists(
    sessions: Sequence[Session], lists: Mapping[Path, Path | None]
) -> tuple[list[Session], list[str]]:
    """With what is listed of each person, and warnings. `lists` are by the session's folder."""
    found, warnings = {each.origin: each for each in sessions}, []
    for path in dict.fromkeys(filter(None, lists.values())):
        # A list of real people says nothing of simulated listeners beside them.
        if own := without_simulated([e for e in sessions if lists.get(e.origin) == path])[0]:
            listed, of_list = _with_list(own, path)
            found |= {each.origin: each for each in listed}
            warnings += of_list
    return list(found.values()), warnings


def with_groups(sessions: Sequence[Session], lists: Mapping[Path, Sequence[Path]]) -> list[Session]:
    """Return the sessions with the groups that their lists give, and nothing else from those."""
    listed, _ = with_lists(sessions, {k: next(iter(own), None) for k, own in lists.items()})
    return [replace(e, listed={GROUP_ITEM: e.listed.get(GROUP_ITEM)}) for e in listed]


def _with_list(sessions: Sequence[Session], path: Path) -> tuple[list[Session], list[str]]:
    table = read_text_table(path, expected=(*_ID_COLUMNS, *ALWAYS_CATEGORIES, "age"))
    id_column = next(filter(None, map(table.column, _ID_COLUMNS)), None)
    if id_column is None:
        raise TwigsnapError(f"{path} needs a column participant_id, with IDs such as sub-007.")
    ids = list(dict.fromkeys(each.manifest.participant for each in sessions))
    lines = _lines_by_id(table, id_column, ids)
    protocols = {each.manifest.protocol_hash: each.manifest.protocol for each in sessions}
    columns, withheld = shared_columns(table, id_column, list(protocols.values()))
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
