"""The marks that withdrawing or renaming a participant leaves in the data folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from experiment.disk import replace
from experiment.errors import Remedy
from experiment.session.layout import SessionFolder
from experiment.session.walking import Walk

_BEGUN = "begun"
_PREFIX = ".retired-"


class Amendment(NamedTuple):
    """A withdrawal or a change of ID, as it is marked in each session until it is finished."""

    command: str
    """Its words after `twigsnap`, as in `withdraw 007`."""
    data: Path
    """The folder that it was given. In a wider one, the ID may be someone else's too."""
    has_begun: bool = False
    """Whether all the person's sessions have been marked, and the ID's other mentions amended."""

    @property
    def remedy(self) -> Remedy:
        again = f'To finish it, give this again: twigsnap {self.command} --data "{self.data}"'
        return Remedy("finish_amendment", again)

    def mark(self, folder: SessionFolder) -> None:
        """Write the mark into a session's folder."""
        # As a number of steps up, which holds on every computer that the folder is synced to.
        above = folder.path.parents
        steps = above.index(self.data) if self.data in above else 0
        stage = _BEGUN if self.has_begun else ""
        replace(folder.amending, f"{self.command}\n{steps}\n{stage}".encode())


def unfinished_amendment(folder: SessionFolder) -> Amendment | None:
    """Return the amendment that a session is marked with, if any."""
    if not folder.amending.exists():
        return None
    command, steps, stage, *_ = [*folder.amending.read_text("utf-8", "replace").split("\n"), "", ""]
    count = int(steps) if steps.isdecimal() else 0
    above = (folder.path if count < len(folder.path.parents) else folder.path.resolve()).parents
    return Amendment(command, above[min(count, len(above) - 1)], stage == _BEGUN)


def retirement_mark(data: Path, participant: str) -> Path:
    """Return the empty file that retires the ID of someone who withdrew.

    Consent forms, payments and old exports still bear that ID, so it is offered to nobody else. No
    sync client can put an empty file in conflict. It is named by a digest, so that no listing shows
    who withdrew.
    """
    return data / f"{_PREFIX}{hashlib.sha256(participant.lower().encode()).hexdigest()[:16]}"


@dataclass(frozen=True)
class RetiredIds:
    """The retired IDs of a study, which can be asked about with `in` but not listed."""

    marks: frozenset[str] = frozenset()

    @classmethod
    def of(cls, walked: Walk) -> "RetiredIds":
        return cls(frozenset(mark.name for mark in walked.named(f"{_PREFIX}*")))

    def __contains__(self, participant: str) -> bool:
        return retirement_mark(Path(), participant).name in self.marks
