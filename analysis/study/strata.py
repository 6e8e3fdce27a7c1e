"""The group's results again for each group of people, and each visit, task or set of sounds."""

from collections.abc import Sequence
from dataclasses import dataclass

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
        for each in person.parts or (person,):
            members.setdefault((group, each.data.part), []).append(each)
    planned = [n for e in sample if e.data.protocol for n in e.data.protocol.groups_and_visits]
    found = [name for group, part in members for name in (group, part.visit)]
    places = {name: place for place, name in enumerate(dict.fromkeys([*planned, *found]))}
    in_order = sorted(members, key=lambda key: (places[key[0]], places[key[1].visit]))
    return tuple(Stratum(*key, analyse_group(members[key])) for key in in_order)


def kept_apart(strata: Sequence[Stratum]) -> list[str]:
    """In words, such as group and visit."""
    row = strata[0].results.people[0].data.rows[0]
    kinds = {
        **dict.fromkeys(row.between or ["group"], any(each.group for each in strata)),
        **dict.fromkeys(row.within or ["visit"], any(each.part.visit for each in strata)),
    }
    kinds["task"] = kinds.get("task") or any(each.part.task for each in strata)
    kinds["sounds"] = kinds.get("sounds") or any(each.part.sounds for each in strata)
    return [kind for kind, is_so in kinds.items() if is_so]
