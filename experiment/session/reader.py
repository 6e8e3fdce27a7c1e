"""Reading a session's files back."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from experiment.errors import Remedy, TwigsnapError
from experiment.session.amendment import unfinished_amendment
from experiment.session.events import PARTLY_ANSWERED
from experiment.session.layout import SessionFolder, find_sessions, fullest_version
from experiment.session.record import FORMAT, Event, Manifest, TrialRecord, csv_line


def read_manifest(folder: SessionFolder) -> Manifest:
    """Return a session's manifest, unless a withdrawal or a change of ID is half way through it."""
    if amendment := unfinished_amendment(folder):
        raise TwigsnapError(
            "amendment_unfinished", f"{folder.path} is half way through a change.", amendment.remedy
        )
    return parse_manifest(folder.manifest.read_bytes(), str(folder.manifest))


def latest_of_visit(data: Path, participant: str, visit: str) -> SessionFolder:
    """Return a participant's latest session of the visit with that name."""
    person = SessionFolder.of(data, participant, 1).path.parent
    for folder in reversed(find_sessions(person)):
        if (read_manifest(folder).visit or "").casefold() == visit.strip().casefold():
            return folder
    raise TwigsnapError(
        "no_session",
        f"{person} has no session of the visit '{visit}' to resume.",
        Remedy("command_line", "Check the ID and --data."),
    )


def parse_manifest(content: bytes, origin: str) -> Manifest:
    """Return the manifest in a session.json, and tell a later release's from a damaged one."""
    try:
        stored = json.loads(content)
        manifest = None if stored["format"] > FORMAT else Manifest.model_validate(stored)
    except (ValueError, KeyError, TypeError) as error:
        if isinstance(error, ValidationError) and (unknown := _unknown_settings(error)):
            raise _unknown_to_this_release(origin, unknown) from error
        cause = str(error)
        if isinstance(error, ValidationError):
            # The message can reach results, and outside the protocol a value may name someone.
            cause = _first_problem(error, is_quoted=error.errors()[0]["loc"][:1] == ("protocol",))
        raise TwigsnapError(
            "damaged_manifest", f"{origin} is damaged ({cause}). Restore it from a backup."
        ) from error
    if manifest is None:
        raise TwigsnapError(
            "later_format", f"{origin} was written by a later twigsnap. Upgrade to read it."
        )
    if unknown := [name for name in manifest.columns if name not in manifest.row_type.model_fields]:
        raise _unknown_to_this_release(origin, [f"the column {name}" for name in unknown])
    return manifest


def _unknown_settings(error: ValidationError) -> list[str]:
    return [
        ".".join(map(str, fault["loc"]))
        + (f": {str(fault['input'])[:40]}" if fault["loc"][0] == "protocol" else "")
        for fault in error.errors()
        if fault["type"] == "extra_forbidden" or fault["loc"] == ("protocol", "task")
    ]


def _unknown_to_this_release(origin: str, names: list[str]) -> TwigsnapError:
    return TwigsnapError(
        "unknown_to_this_release",
        f"{origin} has what this twigsnap does not know ({names[0]}). If a later twigsnap wrote "
        "it, upgrade to read it. If it was edited, restore it from a backup.",
        names=names,
    )


def parse_trial(
    cells: Mapping[str, object], manifest: Manifest, origin: str, line: int | None = None
) -> TrialRecord:
    """Return the record in a row's cells. An added column that the log lacks takes its default."""
    try:
        given = {name: cell for name, cell in cells.items() if cell not in ("", None)}
        return manifest.row_type.model_validate(given)
    except ValidationError as error:
        raise TwigsnapError(
            "damaged_row",
            f"{origin}{f', line {line}' if line else ''}: {_first_problem(error)}. Restore the "
            "file from a backup, or mend that cell.",
            column=str(error.errors()[0]["loc"][0]),
            line=line,
        ) from error


def held_record(
    manifest: Manifest, events: Sequence[Event], rows: int, origin: str
) -> TrialRecord | None:
    """Return the trial that a killed sitting left between two answers, after so many rows."""
    held = [event for event in events if event.kind == PARTLY_ANSWERED]
    if held and held[-1].after_trial == events[-1].after_trial == rows:
        return parse_trial(held[-1].details, manifest, origin)
    return None


def split_log(content: bytes) -> tuple[bytes, bytes]:
    """Return the whole rows of `trials.csv`, and whatever a crash left of the next."""
    end = content.rfind(b"\n") + 1
    # A whole row that lacks only its line break. A condition may also be called "human".
    if content.endswith((b",human", b",simulated")):
        last = next(csv.reader(content[end:].decode(errors="replace").splitlines()))
        if len(last) == content.partition(b"\n")[0].count(b",") + 1:
            end = len(content)
    return content[:end], content[end:]


def read_own_log(folder: SessionFolder) -> list[TrialRecord]:
    """Return the rows of a log that is as the writer left it. No other can be added to."""
    manifest, (whole, _) = read_manifest(folder), split_log(folder.trials.read_bytes())
    for log in (folder.trials, folder.events):
        if (fuller := fullest_version(log)) != log:
            raise TwigsnapError(
                "conflicted_copy",
                f"{fuller} holds more of the session than {log.name} does, as a sync client's "
                f"conflicted copy can. To resume, delete {log.name} and give the copy its name.",
            )
    if not whole.startswith(csv_line(manifest.columns)):
        raise TwigsnapError(
            "log_resaved",
            f"{folder.trials} has been saved by another program, so trials cannot be added to it. "
            "Put the original back to resume. It can be analysed as it is.",
        )
    rows = csv.DictReader(io.StringIO(whole.decode(errors="replace")))
    records = []
    for row in rows:
        where = f"{folder.trials}, line {rows.line_num}"
        if None in row:
            raise TwigsnapError(
                "damaged_row",
                f"{where} has too many cells. Put the original file back.",
                line=rows.line_num,
            )
        records.append(parse_trial(row, manifest, str(folder.trials), rows.line_num))
    return records


def read_events(folder: SessionFolder) -> list[Event]:
    """Return a session's events, from the fullest version of their log."""
    log = fullest_version(folder.events)
    lines = log.read_bytes().split(b"\n") if log.exists() else []
    try:
        # What follows the last line break is empty, or was torn by a crash.
        return [Event.model_validate_json(line) for line in lines[:-1] if line.strip()]
    except ValidationError as error:
        raise TwigsnapError(
            "damaged_events", f"{log} is damaged. Restore it from a backup, or move it aside."
        ) from error


def _first_problem(error: ValidationError, is_quoted: bool = True) -> str:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return f"{name} is missing"
    if not is_quoted:
        return f"{name}: {first['msg']}"
    return f"{name} is {str(first['input'])[:40]!r}: {first['msg']}"
