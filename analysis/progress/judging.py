"""Logging the experimenter's note, exclusion or change of mind, beside the right person."""

from pathlib import Path

from analysis.importers.sessions.loading import Session
from analysis.importers.sessions.whereabouts import manifests_by_id, people_among
from experiment.errors import TwigsnapError, near_match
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
    """Returns a log, and the exclusions that now stand. No file of a session is touched."""
    text = " ".join(text.split())
    if kind != "undo" and not text:
        raise TwigsnapError(
            "TODO",
            'Say why, as in --reason "fire alarm". It goes into the report and the methods.'
            if kind == "exclude"
            else "The note is empty.",
        )
    if len(text) > MAX_TEXT or not text.isprintable():
        raise TwigsnapError("TODO", f"Write it as plain text, in at most {MAX_TEXT:,} characters.")
    sessions = _sessions_of(data, participant, session)
    earlier = merged(*(judgements_of(SessionFolder(e.origin), e.manifest) for e in sessions))
    if kind == "undo":
        _require_excluded(participant, session, standing_exclusions(earlier))
    meant = [each for each in sessions if session in (None, each.manifest.session)]
    judgement = Judgement(
        kind=kind,
        time=time_after(earlier),
        participant=participant,
        session=session,
        text=text,
        about=tuple(sorted({start_of(each.manifest) for each in meant})),
    )
    # Each booth's folder has its own log, since it may be analysed by itself.
    logs = list(dict.fromkeys(SessionFolder(each.origin).judgements for each in meant))
    for log in logs:
        log_judgement(log, judgement)
    return logs[0], standing_exclusions([*earlier, judgement])


def _require_excluded(who: str, session: int | None, standing: dict[int | None, str]) -> None:
    if session in standing:
        return
    if None in standing:
        raise TwigsnapError(
            "TODO",
            f"{who} is excluded as a whole. Undo that without --session, and then exclude any "
            "session that should stay out.",
        )
    if standing:
        raise TwigsnapError(
            "TODO",
            f"Of {who}'s sessions, you have excluded only {', '.join(map(str, standing))}. Name "
            "one with --session.",
        )
    raise TwigsnapError(
        "TODO",
        f"Nobody has excluded {who} with twigsnap exclude, so there is nothing to undo. The "
        "protocol's own rules cannot be undone.",
    )


def _sessions_of(data: Path, participant: str, session: int | None) -> list[Session]:
    """Return all sessions and copies of the one person who has that ID and session."""
    everyone = manifests_by_id(find_sessions(data))
    if participant not in everyone:
        raise TwigsnapError(
            "TODO",
            f"{data} has no session of {participant}.{near_match(participant, everyone)} Check the "
            "ID and --data.",
        )
    people = [
        [each for copies in person for each in copies]
        for person in people_among(everyone[participant])
        if any(session in (None, copies[0].manifest.session) for copies in person)
    ]
    if not people:
        numbers = sorted({each.session for each in everyone[participant].values()})
        raise TwigsnapError(
            "TODO", f"{participant} has no session {session}, only {', '.join(map(str, numbers))}."
        )
    if len(people) > 1:
        raise TwigsnapError(
            "TODO",
            f"{participant} has different sessions in {people[0][0].person_folder} and in "
            f"{people[1][0].person_folder}, which may be two people's. Name one of those folders "
            "with --data.",
        )
    return people[0]
