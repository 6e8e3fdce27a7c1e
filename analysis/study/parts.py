"""Keeping apart a person's visits, tasks and sounds. Pooled, a change in any would be averaged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from analysis.importers.tidy import ParticipantRow, Presentation
from analysis.study.person_data import Part, PersonData

_Namer = Callable[[ParticipantRow, str], Part]
"""The part that a session's condition belongs to."""


def with_parts(people: Sequence[PersonData]) -> list[PersonData]:
    """Everyone in the sample is split alike, so that their parts can be averaged."""
    sample = [person for person in people if person.in_sample]
    of_sample = _namer(sample)
    return [_split(each, of_sample if each.in_sample else _namer([each])) for each in people]


def _namer(people: Sequence[PersonData]) -> _Namer:
    def differ(value_of: Callable[[Presentation], object]) -> bool:
        """Within someone. Between people, pooling was asked for."""
        return any(
            len({value_of(e) for row in person.rows for e in row.presentations.values()} - {0}) > 1
            for person in people
        )

    tasks, designs = differ(lambda each: each.task), differ(lambda each: each.design)
    scales = differ(lambda each: each.rating_steps)

    def part_of(row: ParticipantRow, condition: str) -> Part:
        visit = (row.visit or "") if row.repeats_conditions and not row.is_practice else ""
        if (own := row.presentations.get(condition)) is None:
            return Part(visit)
        task = own.task if tasks or scales else ""
        if scales and own.rating_steps:
            task = f"{task} 1 to {own.rating_steps}"
        return Part(visit, task, f"{own.design if designs else ''} {own.sounds}".strip())

    return part_of


def _split(person: PersonData, part_of: _Namer) -> PersonData:
    members: dict[Part, dict[int, list[str]]] = {}
    for place, row in enumerate(person.rows):
        for name in row.conditions:
            members.setdefault(part_of(row, name), {}).setdefault(place, []).append(name)
    if not any(part.name for part in members):
        return person
    # Pooled protocols can give one name to conditions with different tasks.
    is_pooled = len({row.pooling_key for row in person.rows}) > 1

    def whole_name(part: Part, name: str) -> str:
        homes = {
            replace(p, visit="")
            for p, own in members.items()
            if any(name in e for e in own.values())
        }
        suffix = part.name if is_pooled or len(homes) > 1 else part.visit
        return f"{name}, {suffix}" if suffix else name

    parts = tuple(_part(person, part, own, whole_name) for part, own in members.items())
    rows, trials = list(person.rows), person.trials.copy()
    for place, (row, number) in enumerate(zip(person.rows, person.row_numbers, strict=True)):
        names = {name: whole_name(part_of(row, name), name) for name in row.conditions}
        shown = {names[name]: own for name, own in row.presentations.items() if name in names}
        rows[place] = replace(row, conditions=tuple(names.values()), presentations=shown)
        is_own = trials["participant_row"] == number
        trials.loc[is_own, "condition"] = trials.loc[is_own, "condition"].map(names)
    return replace(person, rows=tuple(rows), trials=trials, parts=parts)


def _part(
    person: PersonData,
    part: Part,
    conditions: dict[int, list[str]],
    whole_name: Callable[[Part, str], str],
) -> PersonData:
    """`conditions` are by the place of their session among the person's."""
    rows = tuple(_rows(person, conditions))
    numbers, every = tuple(person.row_numbers[at] for at in conditions), person.trials
    is_shared = (every["intervals"] == 2) & (every["phase"] == "main")
    shown = (row.presentations.get(name) for row in rows for name in row.conditions)
    # The staircase plays the protocol's own sounds.
    if any(each and each.is_like_staircase for each in shown):
        is_shared |= every["phase"] == "staircase"
    is_own = pd.Series(False, every.index)
    for number, names in zip(numbers, conditions.values(), strict=True):
        is_named = every["condition"].isin(names)
        is_own |= (every["participant_row"] == number) & (is_named | is_shared)
    return replace(
        person,
        label=f"{person.label}, {part.name}" if part.name else person.label,
        rows=rows,
        row_numbers=numbers,
        trials=every[is_own],
        verdicts=tuple(person.verdicts[at] for at in conditions),
        part=part,
        whole_names={name: whole_name(part, name) for own in conditions.values() for name in own},
    )


def _rows(person: PersonData, conditions: dict[int, list[str]]) -> Iterator[ParticipantRow]:
    for place, names in conditions.items():
        row = person.rows[place]
        own = row.presentations.get(names[0])
        steps = own.rating_steps if own else row.rating_steps
        yield replace(row, conditions=tuple(names), rating_steps=steps)
