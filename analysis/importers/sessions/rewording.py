"""Where sessions that are pooled were not worded alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from analysis.importers.sessions.loading import Session
from experiment.errors import Message
from experiment.run.shown_wording import shown_wording
from experiment.session.record import Manifest

_MAX_NAMED = 8


@dataclass(frozen=True)
class Rewording:
    """Texts that changed together, and the sessions that showed each version of them."""

    names: Sequence[str]
    versions: Sequence[Sequence[Session]]


def rewordings(sessions: Sequence[Session]) -> list[Rewording]:
    """Return what differs. A text is compared only among the sessions that show it.

    Protocols that tell different stories, such as of a tone and of a twig, are meant to differ.
    """
    by_story: dict[str, list[Session]] = {}
    for session in sessions:
        by_story.setdefault(session.manifest.protocol.story, []).append(session)
    return [
        Rewording(names, [[alike[place] for place in places] for places in versions])
        for alike in by_story.values()
        for versions, names in _changed_together(_wordings(alike)).items()
    ]


def rewording_warnings(sample: Sequence[Session]) -> list[Message]:
    """Return one warning if the sessions in the group results were not worded alike."""
    names = list(dict.fromkeys(name for changed in rewordings(sample) for name in changed.names))
    warning = (
        "The sessions were not all worded alike, and their trials are pooled. What differs: "
        f"{text_names(names)}. The methods say who read which version."
    )
    return [Message("reworded", warning, texts=names)] if names else []


def text_names(names: Sequence[str]) -> str:
    """Return the first few, since a translation changes them all."""
    rest = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + rest


def _wordings(sessions: Sequence[Session]) -> list[Mapping[str, str]]:
    """Return what each session shows, or nothing if they all store the same words."""
    stored = [_stored_words(session.manifest) for session in sessions]
    if len(set(stored)) == 1:
        return []
    made: dict[object, Mapping[str, str]] = {}
    wordings = []
    for words, manifest in zip(stored, (session.manifest for session in sessions), strict=True):
        setting = manifest.protocol_hash, manifest.session, manifest.visit, manifest.cell
        key = words, setting, manifest.in_browser, manifest.equipment
        if key not in made:
            made[key] = shown_wording(manifest)
        wordings.append(made[key])
    return wordings


def _stored_words(manifest: Manifest) -> tuple[object, ...]:
    questions = tuple(item.question for item in manifest.protocol.items)
    return tuple(manifest.texts.items()), manifest.protocol.consent, questions


def _changed_together(
    wordings: Sequence[Mapping[str, str]],
) -> dict[tuple[tuple[int, ...], ...], list[str]]:
    """Return the names of the texts that differ, by the places of each version's sessions."""
    readers: dict[str, dict[str, list[int]]] = {}
    for place, wording in enumerate(wordings):
        for name, text in wording.items():
            readers.setdefault(name, {}).setdefault(text, []).append(place)
    changed: dict[tuple[tuple[int, ...], ...], list[str]] = {}
    for name, versions in readers.items():
        if len(versions) > 1:
            changed.setdefault(tuple(map(tuple, versions.values())), []).append(name)
    return changed
