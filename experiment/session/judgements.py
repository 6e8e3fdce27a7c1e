"""The experimenter's notes and exclusions: a log beside a person's sessions, which only grows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from experiment.disk import append_to, sync_folders
from experiment.errors import TwigsnapError

MAX_TEXT = 1000
Kind = Literal["exclude", "undo", "note"]


class Judgement(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind
    time: str
    participant: str
    session: int | None
    """None: all of the person's, later ones included."""
    text: str

    def applies_to(self, participant: str, session: int) -> bool:
        return self.participant == participant and self.session in (None, session)


def read_judgements(path: Path) -> list[Judgement]:
    """An unreadable line is an error: it may be an exclusion."""
    lines = path.read_text("utf-8-sig", "replace").split("\n") if path.exists() else []
    found = []
    for number, line in enumerate(lines, start=1):
        try:
            found += [Judgement.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise TwigsnapError(
                f"{path}, line {number} is damaged. Delete that line, and give its twigsnap "
                "exclude or twigsnap note again."
            ) from error
    return found


def log_judgement(path: Path, judgement: Judgement) -> None:
    is_open_line = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    append_to(path, b"\n" * is_open_line + judgement.model_dump_json().encode() + b"\n")
    sync_folders(path.parent)


def standing_exclusions(judgements: Iterable[Judgement]) -> dict[int | None, str]:
    """The reasons, by session or None for the person. Each is undone apart from the others."""
    last = {each.session: each for each in judgements if each.kind != "note"}
    return {session: each.text for session, each in last.items() if each.kind == "exclude"}


def undone_exclusions(judgements: Sequence[Judgement]) -> list[str]:
    """Their reasons."""
    return [
        reason
        for place, each in enumerate(judgements)
        if each.kind == "undo"
        and (reason := standing_exclusions(judgements[:place]).get(each.session))
    ]


def merged(judgements: Sequence[Judgement], others: Iterable[Judgement]) -> tuple[Judgement, ...]:
    """With those of other logs, oldest first. An export's have no time."""
    new = [each for each in dict.fromkeys(others) if each not in judgements]
    return tuple(sorted([*new, *judgements], key=lambda e: e.time) if new else judgements)
