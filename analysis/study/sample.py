"""Whose trials belong together, and who is in the group results."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.data.tidy import ParticipantRow, ProtocolSummary, StudyData
from analysis.study.exclusions import Verdict, judge_trials

_PILOT = "A pilot."


@dataclass(frozen=True)
class PersonData:
    """One person's part of the two tables, under one protocol and one standing in the sample."""

    label: str
    """The ID, with whatever tells it from other data under that ID."""
    rows: tuple[ParticipantRow, ...]
    row_numbers: tuple[int, ...]
    """Their places in the participant table."""
    trials: pd.DataFrame
    verdicts: tuple[Verdict, ...]
    left_out_because: str | None

    @property
    def id(self) -> str:
        return self.rows[0].id

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.rows[0].conditions

    @property
    def rating_steps(self) -> int:
        return self.rows[0].rating_steps

    @property
    def protocol(self) -> ProtocolSummary | None:
        return self.rows[0].protocol

    @property
    def sessions(self) -> list[int]:
        return [row.session for row in self.rows if row.session is not None]

    @property
    def finished(self) -> bool | None:
        return all_known([row.finished for row in self.rows])

    @property
    def calibrated(self) -> bool | None:
        return all_known([row.calibrated for row in self.rows])

    @property
    def points(self) -> float | None:
        known = [row.points for row in self.rows if row.points is not None]
        return sum(known) if known else None

    @property
    def in_sample(self) -> bool:
        return self.left_out_because is None


def all_known(flags: Sequence[bool | None]) -> bool | None:
    """Whether all hold. None: the data do not say."""
    return None if None in flags else all(flags)


def people_of(data: StudyData, pool: bool) -> tuple[list[PersonData], list[str]]:
    """Each person's data, and warnings about what was or was not pooled."""
    rows = data.participants
    places = data.trials.groupby("participant_row").indices

    def trials_of(*numbers: int) -> pd.DataFrame:
        return data.trials.take([at for number in numbers for at in places.get(number, ())])

    verdicts = [judge_trials(trials_of(number), row) for number, row in enumerate(rows)]
    reasons, warnings = _reasons_to_leave_out(rows, verdicts, pool)
    repeats = Counter((row.id, row.session, row.simulated, _hash(row)) for row in rows)
    shared_ids = {key[0] for key, count in repeats.items() if count > 1}
    warnings += [
        f"The ID {name} has different sessions with one number. Each folder counts as a person."
        for name in sorted(shared_ids)
    ]
    warnings += [f"{e.id}, session {e.session}: {caveat}" for e in rows for caveat in e.caveats]
    pooled: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for number, (row, reason) in enumerate(zip(rows, reasons, strict=True)):
        folder = row.folder if row.id in shared_ids else None
        pooled[reason, row.id, row.simulated, _hash(row), folder].append(number)
    people = [
        PersonData(
            label=name,
            rows=tuple(rows[number] for number in numbers),
            row_numbers=tuple(numbers),
            trials=trials_of(*numbers),
            verdicts=tuple(verdicts[number] for number in numbers),
            left_out_because=reason,
        )
        for (reason, name, *_), numbers in pooled.items()
    ]
    order = {name: place for place, name in enumerate(dict.fromkeys(row.id for row in rows))}
    people.sort(key=lambda person: (order[person.id], not person.in_sample))
    return list(_labelled(list(_counted_once(people, shared_ids)))), warnings


def _hash(row: ParticipantRow) -> str | None:
    return row.protocol.hash if row.protocol else None


def _reasons_to_leave_out(
    rows: Sequence[ParticipantRow], verdicts: Sequence[Verdict], pool: bool
) -> tuple[list[str | None], list[str]]:
    """For each row; and a warning if the usable ones ran under several protocols."""
    reasons = [
        _PILOT if row.pilot else verdict.reasons or None
        for row, verdict in zip(rows, verdicts, strict=True)
    ]
    usable = {n: row.protocol for n, row in enumerate(rows) if row.protocol and not reasons[n]}
    counts = Counter(protocol.hash for protocol in usable.values())
    if len(counts) < 2:
        return reasons, []
    main = max(usable.values(), key=lambda protocol: counts[protocol.hash])
    others = {n: _differences(each, main) for n, each in usable.items() if each.hash != main.hash}
    if not pool:
        for number, keys in others.items():
            reasons[number] = f"Another protocol: {', '.join(keys)}."
    differences = ", ".join(dict.fromkeys(key for keys in others.values() for key in keys))
    fate = "pooled all the same" if pool else "kept out of the group results (--pool adds them)"
    return reasons, [
        f"Sessions under another protocol ({len(others)}) are {fate}. What differs: {differences}."
    ]


def _differences(protocol: ProtocolSummary, other: ProtocolSummary) -> list[str]:
    first, second = (
        pd.json_normalize(dict(each.settings)).iloc[0].to_dict() for each in (protocol, other)
    )
    return [str(key) for key in first | second if first.get(key) != second.get(key)]


def _counted_once(people: Sequence[PersonData], shared_ids: set[str]) -> Iterator[PersonData]:
    """Group tests need independent people, even where protocols are pooled."""
    seen = set()
    for person in people:
        who = person.id, person.rows[0].simulated
        if person.in_sample and person.id not in shared_ids:
            if who in seen:
                person = replace(
                    person, left_out_because="Already counted, under another protocol."
                )
            seen.add(who)
        yield person


def _labelled(people: Sequence[PersonData]) -> Iterator[PersonData]:
    ids, labels = Counter(person.id for person in people), Counter[str]()
    for person in people:
        label = person.id
        if ids[person.id] > 1:
            label += f", session {' and '.join(map(str, person.sessions))}"
        labels[label] += 1
        yield replace(person, label=label if labels[label] == 1 else f"{label} ({labels[label]})")
