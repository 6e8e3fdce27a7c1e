"""Logging the experimenter's note, exclusion or change of mind, beside the right person."""

from pathlib import Path

from analysis.importers.sessions.counting import manifests_by_id, people_among
from analysis.importers.sessions.loading import Session
from experiment.errors import Remedy, TwigsnapError, near_match
from experiment.session.judgements import (
    MAX_TEXT,
    Judgement,
    Kind,
    judgements_of,
    log_judgement,
    merged,
    standing_exclusions,
    start_of,
    time_after,
)
from experiment.session.layout import SessionFolder, find_sessions


def record_judgement(
    data: Path, participant: str, session: int | None, kind: Kind, text: str
) -> tuple[Path, dict[int | None, str]]:
    """Log a note, exclusion or undoing. Return a log's path, and the exclusions that now stand.

    With no `session`, it is about the whole person. No file of a session is touched.
    """
    text = _checked_text(kind, text)
    sessions = _sessions_of(data, participant, session)
    earlier = merged(*(judgements_of(SessionFolder(sat.origin), sat.manifest) for sat in sessions))
    if kind == "undo":
        _require_excluded(participant, session, standing_exclusions(earlier))
    meant = [sat for sat in sessions if session in (None, sat.manifest.session)]
    judgement = Judgement(
        kind=kind,
        time=time_after(earlier),
        participant=participant,
        session=session,
        text=text,
        about=tuple(sorted({start_of(sat.manifest) for sat in meant})),
    )
    # Each booth's folder has its own log, since it may be analysed by itself.
    logs = list(dict.fromkeys(SessionFolder(sat.origin).judgements for sat in meant))
    for log in logs:
        log_judgement(log, judgement)
    return logs[0], standing_exclusions([*earlier, judgement])


def _checked_text(kind: Kind, typed: str) -> str:
    text = " ".join(typed.split())
    if kind == "exclude" and not text:
        raise TwigsnapError(
            "reason_needed",
            "An exclusion needs a reason, which goes into the report and the methods.",
            Remedy("give_reason", 'Say why, as in --reason "fire alarm".'),
        )
    if kind == "note" and not text:
        raise TwigsnapError("empty_note", "The note is empty.")
    if len(text) > MAX_TEXT or not text.isprintable():
        raise TwigsnapError(
            "unfit_note",
            f"Write it as plain text, in at most {MAX_TEXT:,} characters.",
            limit=MAX_TEXT,
        )
    return text


def _require_excluded(who: str, session: int | None, standing: dict[int | None, str]) -> None:
    """Refuse to undo an exclusion that does not stand, and say which does."""
    if session in standing:
        return
    if None in standing:
        raise TwigsnapError(
            "excluded_as_whole",
            f"{who} is excluded as a whole. Undo that, and then exclude any session that should "
            "stay out.",
            Remedy("command_line", "To undo it, leave out --session."),
        )
    if standing:
        raise TwigsnapError(
            "excluded_by_session",
            f"Of {who}'s sessions, you have excluded only {', '.join(map(str, standing))}.",
            Remedy("command_line", "Name one with --session."),
            sessions=list(standing),
        )
    raise TwigsnapError(
        "nothing_to_undo",
        f"No experimenter has excluded {who}, so there is nothing to undo. The protocol's own "
        "rules cannot be undone.",
    )


def _sessions_of(data: Path, participant: str, session: int | None) -> list[Session]:
    """Return all sessions and copies of the one person who has that ID and session."""
    everyone = manifests_by_id(find_sessions(data))
    if participant not in everyone:
        raise TwigsnapError(
            "unknown_participant",
            f"{data} has no session of {participant}.{near_match(participant, everyone)}",
            Remedy("command_line", "Check the ID and --data."),
            participant=participant,
        )
    people = [
        [copy for copies in person for copy in copies]
        for person in people_among(everyone[participant])
        if any(session in (None, copies[0].manifest.session) for copies in person)
    ]
    if not people:
        numbers = sorted({manifest.session for manifest in everyone[participant].values()})
        raise TwigsnapError(
            "unknown_session",
            f"{participant} has no session {session}, only {', '.join(map(str, numbers))}.",
            sessions=numbers,
        )
    if len(people) > 1:
        raise TwigsnapError(
            "shared_id",
            f"{participant} has different sessions in {people[0][0].person_folder} and in "
            f"{people[1][0].person_folder}, which may be two people's.",
            Remedy("choose_booth", "Name one of those folders with --data."),
            participant=participant,
        )
    return people[0]
