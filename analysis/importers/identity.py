"""Which sessions are one person's. The statistics and the methods text both count by this."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Source(NamedTuple):
    """Of one session."""

    id: str
    simulated: bool | None
    session: int | None
    pooling_key: str | None
    folder: str | None


class Who(NamedTuple):
    id: str
    simulated: bool | None
    folder: str | None
    """Only where the ID is not enough."""


def who_is_who(sources: Sequence[Source]) -> list[Who]:
    """An ID is one person, unless two sessions of one protocol share it and their number.

    Two booths, or two simulations, then gave it out twice, and each folder is a person.
    """
    repeats = Counter(each[:-1] for each in sources if each.folder is not None)
    shared = {name for (name, *_), count in repeats.items() if count > 1}
    return [Who(e.id, e.simulated, e.folder if e.id in shared else None) for e in sources]
