"""Reading a session's files back."""

import csv
import io
import json
from collections.abc import Mapping

from pydantic import ValidationError

from experiment.errors import TwigsnapError
from experiment.session.layout import SessionFolder
from experiment.session.record import COLUMNS, FORMAT, Event, Manifest, TrialRecord, csv_line


def read_manifest(folder: SessionFolder) -> Manifest:
    return parse_manifest(folder.manifest.read_bytes(), str(folder.manifest))


def parse_manifest(content: bytes, origin: str) -> Manifest:
    try:
        stored = json.loads(content)
        is_newer = stored["format"] > FORMAT
        if not is_newer:
            return Manifest.model_validate(stored)
    except (ValueError, KeyError, TypeError) as error:
        cause = _first_problem(error) if isinstance(error, ValidationError) else error
        raise TwigsnapError(f"{origin} is damaged ({cause}). Restore it from a backup.") from error
    raise TwigsnapError(f"{origin} was written by a later twigsnap. Upgrade to read it.")


def parse_trial(cells: Mapping[str, object], origin: str) -> TrialRecord:
    try:
        return TrialRecord.model_validate({k: v for k, v in cells.items() if v not in ("", None)})
    except ValidationError as error:
        raise TwigsnapError(
            f"{origin}: {_first_problem(error)}. Restore the file from a backup, or mend that cell."
        ) from error


def split_log(content: bytes) -> tuple[bytes, bytes]:
    """The whole rows of `trials.csv`, and whatever a crash left of the next."""
    end = content.rfind(b"\n") + 1
    # A whole row that lacks only its line break. A condition may also be called "human".
    if content.endswith((b",human", b",simulated")):
        last = next(csv.reader(content[end:].decode(errors="replace").splitlines()))
        end = len(content) if len(last) == len(COLUMNS) else end
    return content[:end], content[end:]


def read_own_log(folder: SessionFolder) -> list[TrialRecord]:
    """The log exactly as the writer left it, which is the only kind that can be added to."""
    whole, _ = split_log(folder.trials.read_bytes())
    if not whole.startswith(csv_line(COLUMNS)):
        raise TwigsnapError(
            f"{folder.trials} has been saved by another program, so trials cannot be added to it. "
            "Put the original back to resume. It can be analysed as it is."
        )
    rows = csv.DictReader(io.StringIO(whole.decode(errors="replace")))
    records = []
    for row in rows:
        where = f"{folder.trials}, line {rows.line_num}"
        if None in row:
            raise TwigsnapError(f"{where} has too many cells. Put the original file back.")
        records.append(parse_trial(row, where))
    return records


def read_events(folder: SessionFolder) -> list[Event]:
    lines = folder.events.read_bytes().split(b"\n") if folder.events.exists() else []
    try:
        # What follows the last line break is empty, or was torn by a crash.
        return [Event.model_validate_json(line) for line in lines[:-1] if line.strip()]
    except ValidationError as error:
        raise TwigsnapError(
            f"{folder.events} is damaged. Restore it from a backup, or move it aside."
        ) from error


def _first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return f"{name} is missing"
    return f"{name} is {str(first['input'])[:40]!r}: {first['msg']}"
