"""Which sessions are one person's. The statistics and the methods text both count by this."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Source(NamedTuple):
    """What is known of where one session came from, to tell whose it is."""

    id: str
    simulated: bool | None
    session: int | None
    pooling_key: str | None
    folder: str | None


class Who(NamedTuple):
    """One person."""

    id: str
    simulated: bool | None
    folder: str | None
    """Only where the ID is not enough."""


def who_is_who(sources: Sequence[Source]) -> list[Who]:
    """Return the person of each session.

    An ID is one person, unless two sessions of one protocol share it and their number. Two booths,
    or two simulations, then gave it out twice, and each folder is a person.
    """
    repeats = Counter(source[:-1] for source in sources if source.folder is not None)
    shared = {name for (name, *_), count in repeats.items() if count > 1}
    return [
        Who(source.id, source.simulated, source.folder if source.id in shared else None)
        for source in sources
    ]
