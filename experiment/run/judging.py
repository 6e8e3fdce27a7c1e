"""Logging the experimenter's note, exclusion or change of mind, beside the right person."""

from contextlib import suppress
from pathlib import Path

from experiment.errors import TwigsnapError, near_match
from experiment.session.judgements import (
    MAX_TEXT,
    Judgement,
    Kind,
    log_judgement,
    read_judgements,
    standing_exclusion,
)
from experiment.session.layout import SessionFolder, find_sessions
from experiment.session.reader import read_manifest
from experiment.session.writer import now


def record_judgement(
    data: Path, participant: str, session: int | None, kind: Kind, text: str
) -> Path:
    """Returns the log. No file of a session is touched."""
    text = " ".join(text.split())
    if kind != "undo" and not text:
        raise TwigsnapError(
            'Say why, as in --reason "fire alarm". It goes into the report and the methods.'
            if kind == "exclude"
            else "The note is empty."
        )
    if len(text) > MAX_TEXT or not text.isprintable():
        raise TwigsnapError(f"Write it as plain text, in at most {MAX_TEXT:,} characters.")
    log, numbers = _person(data, participant, session)
    earlier = read_judgements(log)
    standing = [
        standing_exclusion(each for each in earlier if each.applies_to(participant, number))
        for number in numbers
    ]
    if kind == "undo" and not any(standing):
        which = f"session {session} of {participant}" if session else participant
        raise TwigsnapError(
            f"Nobody has excluded {which} with twigsnap exclude, so there is nothing to undo. "
            "The protocol's own rules cannot be undone."
        )
    judgement = Judgement(
        kind=kind, time=now(), participant=participant, session=session, text=text
    )
    log_judgement(log, judgement)
    return log


def _sessions_by_id(data: Path) -> dict[str, list[tuple[SessionFolder, int]]]:
    """A session whose manifest is damaged is in no result, and so needs no judgement."""
    found: dict[str, list[tuple[SessionFolder, int]]] = {}
    for folder in find_sessions(data):
        with suppress(TwigsnapError, OSError):
            stored = read_manifest(folder)
            found.setdefault(stored.participant, []).append((folder, stored.session))
    return found


def _person(data: Path, participant: str, session: int | None) -> tuple[Path, list[int]]:
    everyone = _sessions_by_id(data)
    if participant not in everyone:
        raise TwigsnapError(
            f"{data} has no session of {participant}.{near_match(participant, everyone)} Check the "
            "ID and --data."
        )
    own = [(folder, n) for folder, n in everyone[participant] if session in (None, n)]
    if not own:
        numbers = ", ".join(str(number) for _, number in everyone[participant])
        raise TwigsnapError(f"{participant} has no session {session}, only {numbers}.")
    log, *others = dict.fromkeys(folder.judgements for folder, _ in own)
    if others:
        raise TwigsnapError(
            f"{participant} has sessions in {log.parent} and in {others[0].parent}. Name one of "
            "those folders with --data."
        )
    return log, [number for _, number in own]
