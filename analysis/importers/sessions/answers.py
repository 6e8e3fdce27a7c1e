"""What people said at intake and debrief, and what the lab lists of them, person by person."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from analysis.importers.identity import Who
from analysis.importers.sessions.answer_columns import AnswerColumn, answer_columns
from analysis.importers.sessions.loading import Session, session_people
from experiment.protocol.forms import GROUP_ITEM, Value, score_of
from experiment.session.form_answers import given_answers

_USABLE, _EXCLUDED, _PILOT = range(3)
_MAX_IDS_NAMED = 12


def rank(session: Session) -> int:
    """Return how far a session is trusted to describe its person. The lowest comes first."""
    if session.manifest.pilot:
        return _PILOT
    # A practice visit is too short for the rules to judge.
    breaks_rules = session.breaks_rules and not session.manifest.is_practice
    return _EXCLUDED if breaks_rules or session.exclusion is not None else _USABLE


def sessions_by_person(sessions: Sequence[Session]) -> dict[Who, list[Session]]:
    """Return each person's sessions, the most trusted first, and of equals the latest."""
    people: dict[Who, list[Session]] = defaultdict(list)
    for who, session in zip(session_people(sessions), sessions, strict=True):
        people[who].append(session)
    return {
        who: sorted(own, key=lambda each: (rank(each), -each.manifest.session))
        for who, own in people.items()
    }


def _describing(own: Sequence[Session]) -> list[Session]:
    """Drop the pilots, unless there is nothing else: anyone may have sat those, with any form."""
    return [each for each in own if rank(each) != _PILOT] or list(own)


def group_of(own: Sequence[Session]) -> str | None:
    """Return a person's group, from the first of their most trusted sessions that has one."""
    in_order = sorted(_describing(own), key=lambda each: (rank(each), each.manifest.session))
    return next((each.group for each in in_order if each.group), None)


def _columns(session: Session, with_withheld: bool) -> list[AnswerColumn]:
    columns = answer_columns(session.manifest.protocol)
    return [each for each in columns if with_withheld or not each.is_withheld]


def private_items(sessions: Sequence[Session]) -> set[str]:
    """Return the items that the study keeps private, even where an earlier protocol did not."""
    protocols = (each.manifest.protocol for each in _describing(sessions))
    return {item.name for protocol in protocols for item in protocol.items if item.private}


def columns_asked_of(own: Sequence[Session]) -> dict[str, AnswerColumn]:
    """Return, by name, the questions that the lab's list can correct for one person."""
    columns = (column for each in _describing(own) for column in _columns(each, False))
    return {column.name: column for column in reversed(list(columns))}


def own_answers(session: Session, with_withheld: bool = False) -> dict[str, Value]:
    """Return every column of a session's protocol. Those of other visits are None."""
    given, found = given_answers(session.events), dict[str, Value]()
    for column in _columns(session, with_withheld):
        value = (
            score_of(column.items, given) if column.is_score else given.get(column.items[0].name)
        )
        found[column.name] = value if column.visit == session.manifest.visit else None
    return found


class _Questions:
    """The different questions of a study, each with a column of its own.

    Of those that share a name, the one that most usable sessions asked keeps it. The others are
    numbered, as in `age_v2`.
    """

    def __init__(self, sessions: Sequence[Session], with_withheld: bool = False) -> None:
        self.people = sessions_by_person(sessions)
        self._with_withheld = with_withheld
        self._private = set() if with_withheld else private_items(sessions)
        self.columns: dict[object, AnswerColumn] = {}
        self.askers: dict[object, list[Session]] = defaultdict(list)
        speaking = (each for own in self.people.values() for each in _describing(own))
        # An export has no dates, and must come to the same names.
        for session in sorted(speaking, key=lambda e: (e.manifest.participant, e.manifest.session)):
            for column in self.asked_in(session):
                question = column.question
                self.columns.setdefault(question, column)
                self.askers[question].append(session)
        self.names: dict[object, str] = {}
        taken = {each.name for each in self.columns.values()}
        taken |= {name for each in sessions for name in each.listed}
        for question in sorted(self.columns, key=self._usage, reverse=True):
            name = self.columns[question].name
            if name in self.names.values():
                numbered = (f"{self.columns[question].name}_v{number}" for number in count(2))
                taken.add(name := next(each for each in numbered if each not in taken))
            self.names[question] = name

    def asked_in(self, session: Session) -> list[AnswerColumn]:
        columns = _columns(session, self._with_withheld)
        return [e for e in columns if self._private.isdisjoint(item.name for item in e.items)]

    def _usage(self, question: object) -> tuple[int, int]:
        askers = self.askers[question]
        return sum(rank(each) == _USABLE for each in askers), len(askers)

    def names_in(self, columns: Iterable[AnswerColumn]) -> dict[str, str]:
        """Return the study's name for each column, by the protocol's."""
        return {each.name: self.names.get(each.question, each.name) for each in columns}


def answers_by_person(
    sessions: Sequence[Session], with_withheld: bool = False
) -> dict[Who, dict[str, Value]]:
    """Return each person's latest answers, from the most trusted sessions that asked for them.

    The lab's own list outranks them, since that is where a slip is put right.
    """
    questions, people = _Questions(sessions, with_withheld), {}
    for who, own in questions.people.items():
        known: dict[str, Value] = {}
        best_rank: dict[str, int] = {}
        for session in _describing(own):
            given = own_answers(session, with_withheld)
            for column in questions.asked_in(session):
                name = questions.names[column.question]
                is_open = known.setdefault(name, None) is None
                is_asked = column.visit == session.manifest.visit
                # An answer that a usable session skipped is not taken from an excluded one.
                if is_asked and best_rank.setdefault(column.name, rank(session)) == rank(session):
                    known[name] = given[column.name] if is_open else known[name]
        people[who] = _corrected(known, own, questions)
    return people


def _corrected(
    known: dict[str, Value], own: Sequence[Session], questions: _Questions
) -> dict[str, Value]:
    """Add the list's values. A score follows its items, unless the list gives the score too."""
    listed = {k: v for each in reversed(own) for k, v in each.listed.items() if k != GROUP_ITEM}
    columns = columns_asked_of(own).values() if listed else ()
    asked = {each.name: each for each in columns if each.question in questions.names}
    names = questions.names_in(asked.values())
    given = {name: value for name, value in listed.items() if value is not None}
    known = known | {name: None for name in listed if name not in asked and name not in known}
    known |= {names.get(name, name): value for name, value in given.items()}
    for score in (each for each in asked.values() if each.is_score and each.name not in given):
        items = {item.name: item.name + score.suffix for item in score.items}
        if not given.keys().isdisjoint(items.values()):
            values = {item: known.get(names.get(name, name)) for item, name in items.items()}
            known[names[score.name]] = score_of(score.items, values)
    return known


def describe_answers(sessions: Sequence[Session]) -> dict[str, AnswerColumn]:
    """Return every column that may be shared, by name. One from the lab's list has no items."""
    questions, found = _Questions(sessions), {}
    for question, column in questions.columns.items():
        names = questions.names_in(questions.asked_in(questions.askers[question][0]))
        items = tuple(
            item if name == own else item.model_copy(update={"name": name})
            for item in column.items
            for own in [item.name + column.suffix]
            for name in [names.get(own, own)]
        )
        found[names[column.name]] = replace(column, name=names[column.name], items=items)
    for name in dict.fromkeys(name for each in sessions for name in each.listed):
        if name != GROUP_ITEM:
            found.setdefault(name, AnswerColumn(name, (), None, is_score=False))
    return found


def summed_columns(sessions: Sequence[Session]) -> frozenset[str]:
    """Return the names of the answers that are part of a score."""
    return frozenset(name for name, e in describe_answers(sessions).items() if e.is_only_summed)


def question_warnings(sessions: Sequence[Session], with_withheld: bool = False) -> Iterator[str]:
    """Yield a warning for each question that is not the same in all sessions that have its name."""
    items = (item for each in _describing(sessions) for item in each.manifest.protocol.items)
    public = {item.name for item in items if not (item.is_withheld or with_withheld)}
    for name in sorted(public & private_items(sessions)):
        yield f"{name} is private in some sessions' protocols, and so is kept private for all."
    questions = _Questions(sessions, with_withheld)
    by_name = {name: questions.columns[question] for question, name in questions.names.items()}
    for question, name in questions.names.items():
        if name != (column := questions.columns[question]).name:
            ids = some_ids(each.manifest.participant for each in questions.askers[question])
            yield (
                f"For {ids}, {column.name} is another question, so it has the column {name}. It "
                f"differs in {' and '.join(column.differences(by_name[column.name]))}."
            )


def some_ids(ids: Iterable[object]) -> str:
    """Return the first few of the different IDs or line numbers, for a message."""
    names = list(dict.fromkeys(map(str, ids)))
    return ", ".join(names[:_MAX_IDS_NAMED]) + (", …" if names[_MAX_IDS_NAMED:] else "")
