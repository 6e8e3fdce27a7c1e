"""Where an ID's sessions are, for the commands that act on one person."""

from collections.abc import Iterable
from contextlib import suppress

from analysis.importers.sessions.counting import gather_copies
from analysis.importers.sessions.loading import Session, read_session
from analysis.importers.sessions.namesakes import Copies, by_person
from experiment.errors import TwigsnapError
from experiment.session.conflicts import fullest_version
from experiment.session.layout import SessionFolder
from experiment.session.reader import read_events, read_manifest
from experiment.session.record import Event, Manifest


def manifests_by_id(folders: Iterable[SessionFolder]) -> dict[str, dict[SessionFolder, Manifest]]:
    """Return each ID's sessions, leaving out any whose manifest cannot be read."""
    found: dict[str, dict[SessionFolder, Manifest]] = {}
    for folder in folders:
        with suppress(TwigsnapError, OSError):
            manifest = read_manifest(folder)
            found.setdefault(manifest.participant, {})[folder] = manifest
    return found


def people_among(manifests: dict[SessionFolder, Manifest]) -> list[list[Copies]]:
    """Return each person's sessions, told apart as the analysis tells them."""
    with_copies, _ = gather_copies(_load(folder, each) for folder, each in manifests.items())
    return by_person(with_copies)


def _load(folder: SessionFolder, manifest: Manifest) -> Session:
    """Load a session. One whose log is damaged is still somebody's, and comes without trials."""
    events: list[Event] = []
    with suppress(TwigsnapError, OSError):
        events = read_events(folder)
        return read_session(fullest_version(folder.trials), manifest, events, folder.path)
    return Session(folder.path, manifest, (), tuple(events), {})
