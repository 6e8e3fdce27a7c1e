"""Intake and debrief answers. Each is an event, so it is on the disk as soon as it is given."""

from collections.abc import Iterable, Iterator, Sequence

from experiment.errors import Message
from experiment.protocol.forms import Item, Value
from experiment.session.record import Event, Manifest

ANSWER = "answer"


def given_answers(events: Iterable[Event]) -> dict[str, Value]:
    return {e.details["name"]: e.details.get("value") for e in events if e.kind == ANSWER}


def unanswered(manifest: Manifest, events: Iterable[Event], form: Sequence[Item]) -> list[Item]:
    given = given_answers(events)
    return [e for e in manifest.protocol.asked_at(manifest.visit, form) if e.name not in given]


def answer_problems(manifest: Manifest, events: Iterable[Event]) -> Iterator[Message]:
    items = {item.name: item for item in manifest.protocol.items}
    for name, value in given_answers(events).items():
        if name not in items or not items[name].accepts(value):
            yield Message(
                "impossible_form_answer",
                f"in events.jsonl, the answer to '{name}' is none that could be given",
                name=name,
            )
