"""Which folders are one person's, where several booths have used the same ID."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from analysis.importers.sessions.loading import Session

Copies = Sequence[Session]
"""One session, as each folder that has it holds it. The one that counts comes first."""


def by_person(sessions: Sequence[Copies]) -> list[list[Copies]]:
    """Return each person's sessions. An ID is one person's, unless its folders disagree."""
    by_id: dict[tuple[str, bool], list[Copies]] = defaultdict(list)
    for copies in sessions:
        by_id[copies[0].manifest.participant, copies[0].manifest.simulated].append(copies)
    return [person for own in by_id.values() for person in _people(_by_folder(own))]


def _by_folder(sessions: Sequence[Copies]) -> list[list[Copies]]:
    """Return the sessions of each folder. Folders that hold copies of one session count as one."""
    groups: list[list[Copies]] = []
    for copies in sessions:
        homes = _homes([copies])
        joined = [each for group in groups if homes & _homes(group) for each in group]
        groups = [*(group for group in groups if not homes & _homes(group)), [*joined, copies]]
    return groups


def _people(folders: list[list[Copies]]) -> list[list[Copies]]:
    """Join the folders as one person's visits, unless two have a session of the same number."""
    # A folder with nothing but false starts says nothing about who sat in the others.
    apart = [
        own
        for own in folders
        if not _sat(own) and any(_begun(own) & _begun(e) for e in folders if e is not own)
    ]
    rest = [own for own in folders if not any(own is each for each in apart)]
    if not rest or any(_begun(one) & _begun(other) for one, other in combinations(rest, 2)):
        return folders
    return [[copies for own in rest for copies in own], *apart]


def _homes(sessions: Sequence[Copies]) -> set[Path]:
    return {each.person_folder for copies in sessions for each in copies}


def _begun(sessions: Sequence[Copies]) -> set[int]:
    return {copies[0].manifest.session for copies in sessions}


def _sat(sessions: Sequence[Copies]) -> set[int]:
    return _begun([copies for copies in sessions if copies[0].records])
