"""One protocol's groups, visits, factors and questionnaires."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from statistics import median

from analysis.importers.identity import Who
from analysis.importers.sessions.loading import Session, session_people
from analysis.methods.wording import (
    count,
    each_way,
    gap,
    listed,
    number,
    of_people,
    one_each,
    paragraph,
    quoted,
)
from experiment.protocol.forms import Item, by_score
from experiment.protocol.model import Protocol


def design(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    return paragraph(*_groups(sessions), *_visits(sessions), _factors(protocol))


def _groups(sessions: Sequence[Session]) -> Iterator[str]:
    people = one_each(sessions)
    plans = dict.fromkeys(filter(None, (each.manifest.protocol.groups for each in sessions)))
    planned = dict.fromkeys(name for groups in plans for name in groups.names)
    sizes = Counter(each.group for each in people)
    if not (names := [*(planned or sorted(filter(None, sizes)))]):
        return
    yield f"The groups were {listed(f'“{name}” (n = {sizes[name]})' for name in names)}."
    sources = Counter(
        e.manifest.group_source if e.group == e.manifest.group else "list"
        for e in people
        if e.group
    )
    blocks = sorted({len(groups.names) * groups.per_block for groups in plans}) or [0]
    ways = {
        "random": f"drawn by the program, in permuted blocks of {listed(map(str, blocks), 'or')}",
        "given": "given by the experimenter",
        "intake": "given by an answer at intake",
        "list": "taken from the lab's list of participants",
    }
    said = (ways[str(way)] + (f" ({n})" if len(sources) > 1 else "") for way, n in sources.items())
    if sources:
        yield f"A listener's group was {listed(said, 'or')}."
    if of_people(people):
        yield gap("what set the groups apart, and who knew a participant's group")


def _visits(sessions: Sequence[Session]) -> Iterator[str]:
    protocol = sessions[0].manifest.protocol
    if not protocol.visits:
        return
    how_many = count(len(protocol.visits), "visit")
    yield f"The protocol had {how_many}: {quoted(protocol.visit_names)}."
    if practice := [visit.name for visit in protocol.visits if visit.practice]:
        verb = "was" if len(practice) == 1 else "were"
        yield f"Of these, {quoted(practice)} {verb} practice, and not analysed."
    for visit in protocol.visits:
        if len(own := visit.chosen_from(protocol.conditions)) < len(protocol.conditions):
            yield f"“{visit.name}” had {quoted(each.name for each in own)}."
    yield from _missed_visits(sessions)
    if days := _days_between(of_people(sessions)):
        yield (
            f"The median time from one analysed visit to the next was {count(median(days), 'day')} "
            f"(range {min(days)} to {max(days)})."
        )
    if of_people(sessions) and len(protocol.visits) > 1:
        yield gap("what happened between the visits")


def _missed_visits(sessions: Sequence[Session]) -> Iterator[str]:
    counted = [visit.name for visit in sessions[0].manifest.protocol.visits if not visit.practice]
    people: dict[str | None, dict[Who, set[str | None]]] = {}
    for who, each in zip(session_people(sessions), sessions, strict=True):
        people.setdefault(each.group, {}).setdefault(who, set()).add(each.manifest.visit)
    lacking = sum(not sat >= {*counted} for own in people.values() for sat in own.values())
    if not lacking:
        return
    yield f"{count(lacking, 'listener')} lacked a usable session at one visit or more."
    for group, own in people.items():
        sizes = (f"{sum(name in sat for sat in own.values())} at “{name}”" for name in counted)
        opening = f"In “{group}”, the" if group else "The"
        yield f"{opening} numbers of listeners were {listed(sizes)}."


def _days_between(sessions: Sequence[Session]) -> list[int]:
    """An export has no dates."""
    dates: dict[object, list[datetime.date]] = {}
    for who, session in zip(session_people(sessions), sessions, strict=True):
        if started := session.manifest.started:
            dates.setdefault(who, []).append(datetime.datetime.fromisoformat(started).date())
    return [(b - a).days for own in dates.values() for a, b in pairwise(sorted(own))]


def _factors(protocol: Protocol) -> str:
    levels = protocol.factor_levels
    named = [f"{name} ({', '.join(own)})" for name, own in levels.items()]
    if len(named) < 2:
        return f"The conditions were levels of {named[0]}." if named else ""
    return f"The conditions crossed {' with '.join(named)}."


def questionnaires(sessions: Sequence[Session]) -> str:
    return each_way(sessions, partial(_questionnaires, has_people=bool(of_people(sessions))))


def _questionnaires(protocol: Protocol, has_people: bool) -> str:
    sentences = []
    for when, form in (("Before", protocol.intake), ("After", protocol.debrief)):
        if form:
            names = listed(dict.fromkeys(_named(protocol, item) for item in form))
            sentences.append(
                f"{when} the trials, listeners answered {count(len(form), 'question')}, on {names}."
            )
    for name, items in by_score(protocol.items).items():
        ranges = dict.fromkeys(
            f"{number(e.steps[0])} to {number(e.steps[-1])}" for e in items if e.type == "scale"
        )
        scales = f", rated from {listed(ranges, 'or')}" if ranges else ""
        flipped = sum(item.reversed for item in items)
        sentences.append(
            f"The score {name} is the sum of {count(len(items), 'item')}{scales}"
            + (f", with {flipped} reversed." if flipped else ".")
        )
        sentences.append(gap(f"the source of the {name} questionnaire") if has_people else "")
    if any(item.is_withheld for item in protocol.items):
        sentences.append("Free text and private answers are neither reported nor shared.")
    if protocol.items and not has_people:
        sentences.append("Simulated listeners answered at random.")
    return paragraph(*sentences)


def _named(protocol: Protocol, item: Item) -> str:
    visits = [name for name in protocol.visits_asking(item) if name]
    return (item.sum or item.name) + (f" (at {' and '.join(visits)})" if visits else "")
