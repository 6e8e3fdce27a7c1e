"""The experimenter's notes and exclusions: a log beside a person's sessions, which only grows."""

import datetime
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from experiment.disk import append_to, sync_folders
from experiment.errors import Remedy, TwigsnapError
from experiment.session.layout import MANIFEST_NAME, SessionFolder, conflicted_copies
from experiment.session.reader import read_manifest
from experiment.session.record import Manifest

MAX_TEXT = 1000
Kind = Literal["exclude", "undo", "note"]
Start = tuple[int, str]
"""A session's number, and when it began."""
_NO_TIME = datetime.datetime.min.replace(tzinfo=datetime.UTC)


class Judgement(BaseModel):
    """One exclusion, undoing of an exclusion, or note."""

    model_config = ConfigDict(frozen=True)

    kind: Kind
    time: str
    participant: str
    session: int | None
    """None: all of the person's, later ones included."""
    text: str
    about: tuple[Start, ...] = Field((), exclude=True)
    """The sessions that it was made about. Only the log keeps them, since dates identify people."""

    @property
    def instant(self) -> datetime.datetime:
        """Its time in UTC. An export's has none, and counts as the oldest."""
        with suppress(ValueError, OverflowError, OSError):
            return datetime.datetime.fromisoformat(self.time).astimezone(datetime.UTC)
        return _NO_TIME

    def applies_to(self, participant: str, session: int) -> bool:
        return self.participant == participant and self.session in (None, session)

    def is_about_others(self, starts: Collection[Start]) -> bool:
        """Tell whether it was made about other sessions that had the same ID and numbers."""
        numbers = {number for number, _ in starts}
        known = [start for start in self.about if start[0] in numbers]
        return bool(known) and not any(start in starts for start in known)


def start_of(manifest: Manifest) -> Start:
    return manifest.session, manifest.started


def judgements_of(folder: SessionFolder, manifest: Manifest) -> tuple[Judgement, ...]:
    """Return the judgements about a session or its person, oldest first."""
    start = start_of(manifest)
    judgements = [
        judgement
        for judgement in read_judgements(folder.judgements)
        if judgement.applies_to(manifest.participant, manifest.session)
        and not judgement.is_about_others([start])
    ]
    if any(judgement.about and start not in judgement.about for judgement in judgements):
        # A later session is that person's only if the earlier ones beside it are.
        beside = list(_starts_in(folder.judgements.parent))
        return tuple(judgement for judgement in judgements if not judgement.is_about_others(beside))
    return tuple(judgements)


def _starts_in(person: Path) -> Iterator[Start]:
    for manifest in person.glob(f"*/{MANIFEST_NAME}"):
        with suppress(TwigsnapError, OSError):
            yield start_of(read_manifest(SessionFolder(manifest.parent)))


def read_judgements(path: Path) -> tuple[Judgement, ...]:
    """Return the judgements in a log and in its conflicted copies, oldest first."""
    return merged(*map(_read_log, filter(Path.exists, (path, *conflicted_copies(path)))))


def _read_log(path: Path) -> list[Judgement]:
    judgements = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), start=1):
        try:
            judgements += [Judgement.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            # It cannot be passed over, since it may be an exclusion.
            raise TwigsnapError(
                "damaged_judgement",
                f"{path}, line {number} is damaged. Delete that line, and enter its exclusion or "
                "note again.",
                Remedy("command_line", "Use twigsnap exclude or twigsnap note."),
            ) from error
    return judgements


def log_judgement(path: Path, judgement: Judgement) -> None:
    """Add a judgement to a log, on a line of its own."""
    is_open_line = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    stored = judgement.model_dump() | {"about": judgement.about}
    line = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
    append_to(path, (f"\n{line}\n" if is_open_line else f"{line}\n").encode())
    sync_folders(path.parent)


def time_after(earlier: Iterable[Judgement]) -> str:
    """Return the time now, or a second after the latest judgement if another clock ran ahead."""
    latest = max((judgement.instant for judgement in earlier), default=_NO_TIME)
    now = datetime.datetime.now(datetime.UTC)
    instant = max(now, latest + datetime.timedelta(seconds=1))
    return instant.astimezone().isoformat(timespec="seconds")


def merged(*logs: Iterable[Judgement]) -> tuple[Judgement, ...]:
    """Return the logs' judgements once each, oldest first.

    A log's own order outranks the times in it, since two computers' clocks may disagree.
    """
    queues, ordered = [_numbered(log) for log in logs], []
    while queues := [queue for queue in queues if queue]:
        heads = [queue[0] for queue in queues]
        ready = [head for head in heads if not any(head in queue[1:] for queue in queues)]
        first = min(ready or heads, key=lambda head: head[0].instant)
        ordered.append(first[0])
        queues = [[entry for entry in queue if entry != first] for queue in queues]
    return tuple(ordered)


def _numbered(log: Iterable[Judgement]) -> list[tuple[Judgement, int]]:
    """Tell a log's equal lines apart: in an export, a repeated exclusion has no time of its own."""
    seen, numbered = Counter[Judgement](), []
    for judgement in log:
        seen[judgement] += 1
        numbered.append((judgement, seen[judgement]))
    return numbered


def standing_exclusions(judgements: Iterable[Judgement]) -> dict[int | None, str]:
    """Return the reason for each exclusion that stands, keyed by session or None for the person.

    Each is undone apart from the others.
    """
    last = {judgement.session: judgement for judgement in judgements if judgement.kind != "note"}
    return {
        session: judgement.text
        for session, judgement in last.items()
        if judgement.kind == "exclude"
    }


def undone_exclusions(judgements: Sequence[Judgement]) -> list[str]:
    """Return the reasons of the exclusions that were taken back."""
    return [
        reason
        for place, judgement in enumerate(judgements)
        if judgement.kind == "undo"
        and (reason := standing_exclusions(judgements[:place]).get(judgement.session))
    ]
