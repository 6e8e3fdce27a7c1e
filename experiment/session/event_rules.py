"""What a session's events say of its log: how long it was, in which sittings, and its score."""

import math
from collections.abc import Iterator, Sequence
from types import UnionType

from experiment.errors import Message
from experiment.session.form_answers import ANSWER, answer_problems
from experiment.session.record import Event, Manifest, TrialRecord
from experiment.session.scoring import total_points
from experiment.session.volume import VOLUME

EXPERIMENTER, FOCUS = "experimenter", "focus"
"""What can pause a session, besides a lost device."""
# What readers of these events rely on.
_DETAILS: dict[str, dict[str, type | UnionType]] = {
    "finished": {"score": int | float},
    "threshold": {"level_db": int | float, "sd_db": int | float},
    "stopped": {"cause": str},
    "paused": {"during": str},
    "override": {"check": str},
    ANSWER: {"name": str},
    VOLUME: {"percent": int, "left_db": int | float, "right_db": int | float},
}


def standing_events(events: Sequence[Event]) -> list[Event]:
    """Without those about trials that were sat again: release 1 resumed a log that was cut."""
    standing: list[Event] = []
    for event in events:
        if event.kind == "sitting":
            standing = [each for each in standing if each.after_trial <= event.after_trial]
        standing.append(event)
    return standing


def lost_devices(event: Event) -> str:
    """In words, where it is a pause for any."""
    causes = event.details.get("by", ()) if event.kind == "paused" else ()
    return " and the ".join(each for each in causes if each not in (EXPERIMENTER, FOCUS))


def unlogged_sittings(records: Sequence[TrialRecord], events: Sequence[Event]) -> set[int]:
    return {record.sitting for record in records} - {event.sitting for event in events}


def event_problems(
    manifest: Manifest, records: Sequence[TrialRecord], events: Sequence[Event]
) -> Iterator[Message]:
    for event in events:
        for name, kind in _DETAILS.get(event.kind, {}).items():
            if not isinstance(event.details.get(name), kind):
                yield Message(
                    "event_incomplete",
                    f"a '{event.kind}' line of events.jsonl has lost its {name}",
                    event=event.kind,
                    name=name,
                )
    yield from answer_problems(manifest, events)
    # A row is on the disk before any event counts it, so a crash never leaves this.
    held = max((event.after_trial for event in events), default=0)
    if held > len(records):
        yield Message(
            "lost_rows",
            f"it has lost its rows from trial {len(records) + 1} on, since events.jsonl shows that "
            f"the session reached trial {held}",
            trial=len(records) + 1,
            reached=held,
        )
    yield from _sitting_problems(records, events)
    for event in events:
        if event.kind == "finished":
            points = total_points(records, manifest.blocks)
            # The running score is rounded to a millionth at every trial.
            if not math.isclose(points, event.details["score"], abs_tol=1e-6 * len(records)):
                yield Message(
                    "wrong_score",
                    "its answers and payoffs do not give the final score in events.jsonl",
                )


def _sitting_problems(records: Sequence[TrialRecord], events: Sequence[Event]) -> Iterator[Message]:
    starts = {event.after_trial + 1: event.sitting for event in events if event.kind == "sitting"}
    logged = {event.sitting for event in events if event.kind == "sitting"}
    current = None
    for record in records:
        current = starts.get(record.trial, current)
        if record.sitting in logged and record.sitting != current:
            yield Message(
                "wrong_sitting",
                f"at trial {record.trial}, sitting is {record.sitting}, unlike in events.jsonl",
                trial=record.trial,
            )
