"""Where an ID stands outside the person's own sessions, and how it is changed or removed there.

Throughout, `new` is the ID to put in its place, or None to remove the person.
"""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from analysis.importers.list_files import find_lists, lists_by_session
from analysis.importers.list_rows import ListRows
from experiment.booth.live import LiveFolder
from experiment.errors import TwigsnapError
from experiment.session.layout import JUDGEMENTS_NAME, MANIFEST_NAME
from experiment.session.walking import real_path, walk
from experiment.session.writer import is_locked
from twigsnap.amending.holdings import Holdings, is_kind_of, is_within, stored_in
from twigsnap.amending.plan import Plan, require_idle
from twigsnap.amending.table_edits import edited_table


def json_field(key: str, value: str) -> re.Pattern[bytes]:
    """Match a key with that text for its value. Within a text, its quotes would be escaped."""
    return re.compile(rf'(?<!\\)("{key}"\s*:\s*)"{re.escape(value)}"'.encode())


def with_field(content: bytes, key: str, old: str, new: str | None) -> bytes:
    """Return JSON with a value changed. Every other byte stays, so any format stays itself."""
    return json_field(key, old).sub(rb"\g<1>" + json.dumps(new).encode(), content)


def names(text: str, participant: str) -> bool:
    """Tell whether free text has the ID as a word of its own, or in a folder's name."""
    return re.search(rf"(?<![\w.]){re.escape(participant)}(?![\w-])", text) is not None


def as_shown(path: Path) -> Path:
    """Return the path from the current folder, where it is within that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def amend_mentions(plan: Plan, held: Holdings, new: str | None) -> None:
    if held.has_begun:
        return
    # The lists come first, since a spreadsheet is the likeliest thing to hold a file open.
    for path in find_lists(held.data):
        _amend_list(plan, held, as_shown(path), new)
    _amend_replacements(plan, held, new)
    _amend_judgements(plan, held, new)
    _amend_classrooms(plan, held, new)
    _clear_cache(plan, held)


def rows_of(rows: ListRows, participant: str, other_ids: Sequence[str]) -> dict[int, str]:
    """Return the ID's cells by line. Beside a row for 007, one for 7 is somebody else's."""
    by_line = rows.ids_by_line(list(dict.fromkeys([participant, *other_ids])))
    cells = rows.table.frame[rows.id_column]
    own = {line: str(cells[line]) for line, name in by_line.items() if name == participant}
    exact = {line: cell for line, cell in own.items() if _bare(cell) == participant}
    return exact or own


def _bare(cell: str) -> str:
    return re.sub("(?i)^sub-", "", cell)


def _amend_list(plan: Plan, held: Holdings, path: Path, new: str | None) -> None:
    old = held.participant
    try:
        rows = ListRows.read(path)
    except TwigsnapError as error:
        plan.warnings.append(f"Look for {old} in a list that could not be read. {error}")
        return
    own = rows_of(rows, old, held.other_ids)
    # With no session to go by, a row for 7 is not known to be 007's.
    own = {line: cell for line, cell in own.items() if held.sessions or _bare(cell) == old}
    if not own:
        return
    lines = ", ".join(map(str, own))
    if user := _other_user(held, path):
        plan.warnings.append(
            f"{path} keeps its row for {old}, on line {lines}, since it also serves {user}."
        )
        return
    if new and (taken := rows_of(rows, new, held.other_ids).keys() - own.keys()):
        raise TwigsnapError(
            "TODO",
            f"{path} lists both {old} (line {lines}) and {new} (line {min(taken)}), so they may be "
            "two people. Nothing was changed. Take out the row that is not this person's, and "
            "give the command again.",
        )
    cells = {line: new and cell.removesuffix(_bare(cell)) + new for line, cell in own.items()}
    content = edited_table(path, rows.table, rows.id_column, cells)
    action = f"Change {old} to {new} on" if new else f"Delete {old}'s row on"
    if content is None:
        plan.warnings.append(f"twigsnap cannot edit {path}. {action} line {lines} yourself.")
    else:
        plan.rewrite(path, content, f"{action} line {lines} of {path}")


def _other_user(held: Holdings, path: Path) -> Path | None:
    """Return a session of the same ID, outside the data folder, to which the list also applies."""
    if real_path(path.parent).is_relative_to(real_path(held.data)):
        return None
    own = {each.identity for each in held.sessions}
    outside = [
        each.path
        for each in stored_in(walk(path.parent))
        if each.participant == held.participant and each.identity not in own
    ]
    lists = lists_by_session(outside, path.parent)
    return next((each for each in outside if real_path(path) in map(real_path, lists[each])), None)


def _amend_replacements(plan: Plan, held: Holdings, new: str | None) -> None:
    old = held.participant
    # Whoever took a withdrawn stand-in's place now fills the first person's, which stays closed.
    earlier = (each.manifest.replaces for each in held.sessions if each.manifest)
    heir = new or next((each for each in earlier if each not in (None, old)), None)
    for session in held.others:
        # Nobody replaces themselves, as one of two IDs that are being joined would.
        value = None if heir == session.participant else heir
        for path in sorted(session.path.iterdir()):
            content = path.read_bytes() if is_kind_of(path, MANIFEST_NAME) else b""
            if json_field("replaces", old).search(content):
                require_idle([session.folder])
                change = f"Change “replaces” from {old} to {value or 'nobody'} in {path}"
                plan.rewrite(path, with_field(content, "replaces", old, value), change)


def _amend_judgements(plan: Plan, held: Holdings, new: str | None) -> None:
    old, own_line = held.participant, json_field("participant", held.participant)
    for path in _judgement_logs(held):
        lines = path.read_bytes().splitlines(keepends=True)
        rest = [line for line in lines if not own_line.search(line)]
        if any(names(_text_of(line), old) for line in rest):
            plan.warnings.append(f"A note or reason in {path} mentions {old}. Edit it by hand.")
        if new:
            plan.rewrite(path, with_field(b"".join(lines), "participant", old, new))
        elif rest != lines:
            # Inside their own folder it goes anyway, and is not worth a line.
            change = f"Delete {old}'s notes and exclusions from {path}"
            _keep_lines(plan, path, rest, None if is_within(path, held.homes) else change)


def _keep_lines(plan: Plan, path: Path, lines: Sequence[bytes], change: str | None) -> None:
    if any(line.strip() for line in lines):
        plan.rewrite(path, b"".join(lines), change)
    else:
        plan.add(path.unlink, change)


def _judgement_logs(held: Holdings) -> Iterator[Path]:
    """Yield each once. That of a linked session lies beside the session's real folder."""
    beside = (path for e in held.sessions for path in e.folder.judgements.parent.glob("*.jsonl"))
    seen = set()
    for path in (*held.walked.files, *beside):
        if is_kind_of(path, JUDGEMENTS_NAME) and real_path(path) not in seen:
            seen.add(real_path(path))
            yield path


def _text_of(line: bytes) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(line)["text"])
    return ""


def _amend_classrooms(plan: Plan, held: Holdings, new: str | None) -> None:
    old = held.participant
    for path in (each for each in held.walked.files if each.parent.name == ".classroom"):
        try:
            kept = json.loads(path.read_bytes()) if ".json" in path.name else {}
        except ValueError:
            continue
        if old not in kept.get("names", {}).values():
            continue
        if any(map(is_locked, path.parent.glob("*.lock"))):
            raise TwigsnapError("TODO", f"A classroom that knows {old} is open. Close it first.")
        renamed = {key: new if name == old else name for key, name in kept["names"].items()}
        kept["names"] = {key: name for key, name in renamed.items() if name}
        action = f"Change {old} to {new} in" if new else f"Delete the key of {old}'s browser from"
        plan.rewrite(path, json.dumps(kept, indent=1).encode(), f"{action} {path}")


def _clear_cache(plan: Plan, held: Holdings) -> None:
    """Delete what the desk keeps of past sittings that name the person: their screen and output."""
    old, booths = held.participant, {each.path.parent.parent for each in held.sessions}
    sittings = {e for data in (held.data, *booths) for e in LiveFolder.of_study(data)}
    for sitting in sorted(sittings, key=lambda each: each.path):
        sitter = sitting.state().participant
        if sitting.is_running:
            # Until its first screen it has no folder, but may have been given this person's place.
            if sitter in (None, old):
                raise TwigsnapError(
                    "TODO",
                    f"A session that may be {old}'s is running. Wait for its end, or stop it.",
                )
            continue
        output = sitting.output.read_text("utf-8", "replace") if sitting.output.exists() else ""
        if sitter == old or names(output, old):
            plan.add(partial(_delete_sitting, sitting), f"Delete the cached sitting {sitting.path}")


def _delete_sitting(sitting: LiveFolder) -> None:
    """Delete the output first, since the state may be all that says whose the folder is."""
    sitting.output.unlink(missing_ok=True)
    shutil.rmtree(sitting.path)
