"""The IDs of people who withdrew, which are not offered to anyone else.

Consent forms, payments and old exports still bear such an ID. Each leaves one empty file, which no
sync client can put in conflict. It is named by a digest, so that no listing shows who withdrew.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from experiment.session.walking import Walk

_PREFIX = ".retired-"


def retirement_mark(data: Path, participant: str) -> Path:
    return data / f"{_PREFIX}{hashlib.sha256(participant.lower().encode()).hexdigest()[:16]}"


@dataclass(frozen=True)
class RetiredIds:
    marks: frozenset[str] = frozenset()

    @classmethod
    def of(cls, walked: Walk) -> "RetiredIds":
        return cls(frozenset(each.name for each in walked.named(f"{_PREFIX}*")))

    def __contains__(self, participant: str) -> bool:
        return retirement_mark(Path(), participant).name in self.marks
