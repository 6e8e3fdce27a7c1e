"""The group's results again for each group of people, and each visit, task or set of sounds."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.importers.level_order import in_order
from analysis.study.group import Group, analyse_group
from analysis.study.person import Person
from analysis.study.person_data import Part

_NO_GROUP = "no group"


@dataclass(frozen=True)
class Stratum:
    group: str
    """Empty where the study has none."""
    part: Part
    results: Group

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.group, self.part.name))) or "the rest"


def analyse_strata(sample: Sequence[Person]) -> tuple[Stratum, ...]:
    """Empty for a study of one group and one part."""
    has_groups = any(person.data.group for person in sample)
    if not (has_groups or any(person.parts for person in sample)):
        return ()
    members: dict[tuple[str, Part], list[Person]] = {}
    for person in sample:
        group = (person.data.group or _NO_GROUP) if has_groups else ""
        for each in person.parts_or_whole:
            members.setdefault((group, each.data.part), []).append(each)
    planned = [n for e in sample if e.data.protocol for n in e.data.protocol.groups_and_visits]
    found = [*in_order(group for group, _ in members), *in_order(e.visit for _, e in members)]
    places = {name: place for place, name in enumerate(dict.fromkeys([*planned, *found]))}
    keys = sorted(members, key=lambda key: (places[key[0]], places[key[1].visit]))
    return tuple(Stratum(*key, analyse_group(members[key])) for key in keys)


def kept_apart(strata: Sequence[Stratum]) -> list[str]:
    """In words, such as group and visit."""
    row = strata[0].results.people[0].data.rows[0]
    kinds = [
        *(row.between or ["group"] if any(each.group for each in strata) else ()),
        *(row.within or ["visit"] if any(each.part.visit for each in strata) else ()),
        *(name for name in ("task", "sounds") if any(getattr(e.part, name) for e in strata)),
    ]
    return list(dict.fromkeys(kinds))
