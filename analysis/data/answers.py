"""What people said at intake and debrief, and what the lab lists of them, as columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.data.identity import Who
from analysis.data.sessions import Session, session_people
from experiment.protocol.forms import GROUP_ITEM, Item, Value, by_score, score_of
from experiment.protocol.model import Protocol
from experiment.session.form_answers import given_answers


@dataclass(frozen=True)
class AnswerColumn:
    """An item's answer, or a score. One that is asked at several visits has a column for each."""

    name: str
    items: tuple[Item, ...]
    visit: str | None
    is_score: bool
    suffix: str = ""
    """What its visit adds to its name."""

    @property
    def is_withheld(self) -> bool:
        """A sum would give away a private item, once the others are known."""
        return any(item.is_withheld for item in self.items)

    @property
    def meaning(self) -> str:
        at = f" At the visit {self.visit}." if self.visit else ""
        if not self.items:
            return "From the lab's own participants.tsv."
        if not self.is_score:
            return " ".join(self.items[0].question.split()) + at
        names = (item.name + " (reversed)" * item.reversed for item in self.items)
        return f"The sum of {', '.join(names)}. Empty if any is unanswered.{at}"


def answer_columns(protocol: Protocol) -> Iterator[AnswerColumn]:
    asked = [(item.name, [item], False) for item in protocol.items if item.name != GROUP_ITEM]
    asked += [(name, items, True) for name, items in by_score(protocol.items).items()]
    for name, items, is_score in asked:
        visits = protocol.visits_asking(items[0])
        for visit in visits:
            suffix = "_" + re.sub(r"\W+", "_", str(visit)) if len(visits) > 1 else ""
            yield AnswerColumn(name + suffix, tuple(items), visit, is_score, suffix)


def summed_items(protocol: Protocol) -> frozenset[str]:
    return frozenset(e.name for e in answer_columns(protocol) if e.items[0].sum and not e.is_score)


def own_answers(session: Session, with_withheld: bool = False) -> dict[str, Value]:
    """Every column of its protocol. Those of other visits are None."""
    given, found = given_answers(session.events), dict[str, Value]()
    for column in answer_columns(session.manifest.protocol):
        if with_withheld or not column.is_withheld:
            value = (
                score_of(column.items, given)
                if column.is_score
                else given.get(column.items[0].name)
            )
            found[column.name] = value if column.visit == session.manifest.visit else None
    return found


def answers_by_person(
    sessions: Sequence[Session], with_withheld: bool = False
) -> dict[Who, dict[str, Value]]:
    """From all of a person's sessions, left-out ones too. The latest answer counts.

    The lab's own list outranks them, since that is where a slip is put right.
    """
    people: dict[Who, dict[str, Value]] = {}
    in_order = sorted(
        zip(session_people(sessions), sessions, strict=True), key=lambda e: e[1].manifest.session
    )
    for who, session in in_order:
        listed = {name: value for name, value in session.listed.items() if name != GROUP_ITEM}
        known = people.setdefault(who, {})
        for name, value in (*own_answers(session, with_withheld).items(), *listed.items()):
            if value is not None or name not in known:
                known[name] = value
    for who, session in in_order:
        _rescore(people[who], session)
    return people


def _rescore(known: dict[str, Value], session: Session) -> None:
    """A score follows the items that the list corrects, unless the list gives the score too."""
    listed = {name for name, value in session.listed.items() if value is not None}
    for column in answer_columns(session.manifest.protocol) if listed else ():
        names = {item.name: item.name + column.suffix for item in column.items}
        is_corrected = column.name not in listed and not listed.isdisjoint(names.values())
        if column.is_score and column.name in known and is_corrected:
            known[column.name] = score_of(column.items, {k: known.get(v) for k, v in names.items()})


def describe_answers(sessions: Sequence[Session]) -> dict[str, AnswerColumn]:
    """Every column that may be shared. One from the lab's list has no items."""
    protocols = {each.manifest.protocol_hash: each.manifest.protocol for each in sessions}
    columns = [e for each in protocols.values() for e in answer_columns(each) if not e.is_withheld]
    found = {column.name: column for column in columns}
    for name in dict.fromkeys(name for each in sessions for name in each.listed):
        if name != GROUP_ITEM:
            found.setdefault(name, AnswerColumn(name, (), None, is_score=False))
    return found
