"""Logging the experimenter's note, exclusion or change of mind, beside the right person."""

from contextlib import suppress
from pathlib import Path

from experiment.errors import TwigsnapError, near_match
from experiment.session.judgements import (
    MAX_TEXT,
    Judgement,
    Kind,
    log_judgement,
    merged,
    read_judgements,
    standing_exclusions,
)
from experiment.session.layout import SessionFolder, find_sessions
from experiment.session.reader import read_manifest
from experiment.session.writer import now


def record_judgement(
    data: Path, participant: str, session: int | None, kind: Kind, text: str
) -> tuple[Path, dict[int | None, str]]:
    """Returns a log, and the exclusions that now stand. No file of a session is touched."""
    text = " ".join(text.split())
    if kind != "undo" and not text:
        raise TwigsnapError(
            'Say why, as in --reason "fire alarm". It goes into the report and the methods.'
            if kind == "exclude"
            else "The note is empty."
        )
    if len(text) > MAX_TEXT or not text.isprintable():
        raise TwigsnapError(f"Write it as plain text, in at most {MAX_TEXT:,} characters.")
    logs, earlier = _logs(data, participant, session), tuple[Judgement, ...]()
    for log in logs:
        earlier = merged(read_judgements(log), earlier)
    earlier = tuple(each for each in earlier if each.participant == participant)
    if kind == "undo":
        _require_excluded(participant, session, standing_exclusions(earlier))
    judgement = Judgement(
        kind=kind, time=now(), participant=participant, session=session, text=text
    )
    for log in logs:
        log_judgement(log, judgement)
    return logs[0], standing_exclusions([*earlier, judgement])


def _require_excluded(who: str, session: int | None, standing: dict[int | None, str]) -> None:
    if session in standing:
        return
    if None in standing:
        raise TwigsnapError(
            f"{who} is excluded as a whole. Undo that without --session, and then exclude any "
            "session that should stay out."
        )
    if standing:
        raise TwigsnapError(
            f"Of {who}'s sessions, you have excluded only {', '.join(map(str, standing))}. Name "
            "one with --session."
        )
    raise TwigsnapError(
        f"Nobody has excluded {who} with twigsnap exclude, so there is nothing to undo. The "
        "protocol's own rules cannot be undone."
    )


def _sessions_by_id(data: Path) -> dict[str, list[tuple[SessionFolder, int]]]:
    """A session whose manifest is damaged is in no result, and so needs no judgement."""
    found: dict[str, list[tuple[SessionFolder, int]]] = {}
    for folder in find_sessions(data):
        with suppress(TwigsnapError, OSError):
            stored = read_manifest(folder)
            found.setdefault(stored.participant, []).append((folder, stored.session))
    return found


def _logs(data: Path, participant: str, session: int | None) -> list[Path]:
    """Visits sat in several booths have a log in each booth's folder."""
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
    logs = list(dict.fromkeys(folder.judgements for folder, _ in own))
    if len(logs) > 1 and len({number for _, number in own}) < len(own):
        raise TwigsnapError(
            f"{participant} has sessions of one number in {logs[0].parent} and in "
            f"{logs[1].parent}, which may be two people's. Name one of those folders with --data."
        )
    return logs
