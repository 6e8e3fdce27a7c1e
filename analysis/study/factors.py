"""Where each person's estimates stand in the design: the factors between and within people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import hypot
from statistics import fmean

import numpy as np

from analysis.importers.level_order import in_order
from analysis.io.writing import unused_name
from analysis.stats.inputs import Floats
from analysis.stats.result import OK
from analysis.study.conditions import ConditionResult
from analysis.study.crossing import CONDITION, cell_names, crossed
from analysis.study.levels import StaircaseResult
from analysis.study.means import OF_CONDITION, value_at
from analysis.study.person import Person
from analysis.study.person_data import scale_of_people

Place = Mapping[str, str]
"""A level of each factor."""

_TESTED = ("c", "d_prime", "auc", "rt_s", "m_ratio")


@dataclass(frozen=True)
class Layout:
    """One measure, as [person, level of each factor within]. NaN is missing."""

    values: Floats
    between: dict[str, list[str | None]]
    """Each person's level."""
    levels: dict[str, list[str]]
    """Of every factor, those between people first."""
    of_conditions: list[str]
    """The factors that make up the conditions, unlike a group or a visit."""
    cells_left_out: tuple[str, ...]
    """Those outside the fully crossed table."""
    status: str = OK
    """Otherwise, why the values may not be compared, and are all NaN."""

    @property
    def within(self) -> list[str]:
        return [name for name in self.levels if name not in self.between]

    @cached_property
    def is_whole(self) -> list[bool]:
        """For each person: whether they have every value, and a level of every factor."""
        has_values = np.isfinite(self.values.reshape(len(self.values), -1).sum(1))
        return [all(each) for each in zip(has_values, *self.between.values(), strict=True)]

    def cells(self) -> Iterator[tuple[dict[str, str], Floats]]:
        """Each combination of levels, with the values of the people who have every value."""
        for levels in product(*self.levels.values()):
            place = dict(zip(self.levels, levels, strict=True))
            kept = np.array(self.is_whole)
            for name, own in self.between.items():
                kept &= np.array(own) == place[name]
            yield place, self.values[kept, *(self.levels[n].index(place[n]) for n in self.within)]

    def means(self, factor: str) -> dict[str, float]:
        """At each level. Every cell weighs the same, as in the ANOVA."""
        cells = [(place[factor], own.mean()) for place, own in self.cells()]
        return {at: fmean(mean for e, mean in cells if e == at) for at in self.levels[factor]}


def criterion_factor(layout: Layout, people: Sequence[Person]) -> str | None:
    """The one factor that should only move the criterion. It has questions of its own."""
    if any(e.data.part.task or e.data.part.sounds for person in people for e in person.parts):
        return None
    return layout.of_conditions[0] if len(layout.of_conditions) == 1 else None


def layouts(people: Sequence[Person]) -> dict[str, Layout]:
    """For each measure that someone has, and that has a factor to test."""
    found = {name: layout_of(people, name) for name in (*_TESTED, "threshold_db")}
    return {name: each for name, each in found.items() if each is not None}


def layout_of(people: Sequence[Person], measure: str) -> Layout | None:
    """Of a measure, or of its standard error, such as `c_se`."""
    if measure.startswith("threshold_db"):
        layout = _layout(people, [list(_thresholds(e, measure.endswith("_se"))) for e in people])
        scale = scale_of_people(person.data for person in people)
        if layout is None or scale.is_common:
            return layout
        return replace(layout, values=np.full_like(layout.values, np.nan), status=scale.status)
    path = OF_CONDITION.get(measure, f"rates.{measure}")
    return _layout(people, [[(at, value_at(e, path)) for at, e in _conditions(p)] for p in people])


def _conditions(person: Person) -> Iterator[tuple[Place, ConditionResult]]:
    for own in person.parts_or_whole:
        part, row = own.data.part, own.data.rows[0]
        for each in own.conditions:
            shown = own.data.presentations.get(each.name)
            place = dict((shown and shown.factors) or {CONDITION: each.name})
            within = row.within or ({"visit": part.visit} if part.visit else {})
            place |= {unused_name(name, place, "within"): level for name, level in within.items()}
            # Only pooled protocols give one name to conditions with different tasks.
            if (
                sum(
                    e.data.part.visit == part.visit and each.name in e.data.conditions
                    for e in person.parts
                )
                > 1
            ):
                place["task"] = part.task or part.sounds
            yield place, each


def _thresholds(person: Person, as_errors: bool) -> Iterator[tuple[Place, float]]:
    by_visit: dict[str, list[StaircaseResult]] = {}
    for each in person.staircases:
        if each.threshold_db is not None:
            by_visit.setdefault(each.visit or "", []).append(each)
    for visit, own in by_visit.items():
        error_db = hypot(*(each.threshold_sd_db or np.nan for each in own)) / len(own)
        yield {"visit": visit}, error_db if as_errors else fmean(e.threshold_db or 0 for e in own)


def _layout(
    people: Sequence[Person], placed: Sequence[Sequence[tuple[Place, float | None]]]
) -> Layout | None:
    if all(value is None for own in placed for _, value in own):
        return None
    between, within = _between(people), _levels(people, (at for own in placed for at, _ in own))
    # A factor of which each person had one level lies between people, whatever it is called.
    for name in list(within):
        had = [{at.get(name) for at, _ in own} for own in placed]
        if all(len(each) < 2 for each in had):
            levels = within.pop(name)
            between.setdefault(name, (levels, [next(iter(each), None) for each in had]))
    keyed = [[(tuple(at.get(n, "") for n in within), v) for at, v in own] for own in placed]
    cells = list(dict.fromkeys(key for own in keyed for key, _ in own))
    named = {CONDITION}.union(*(c.factors for e in people for c in e.data.presentations.values()))
    within, kept = crossed(within, cells, named)
    values = np.full((len(people), *map(len, within.values())), np.nan)
    for person, own in enumerate(keyed):
        for key, value in own:
            if key in kept:
                values[person, *map(list.index, within.values(), kept[key])] = value
    between = {unused_name(name, within, "between"): own for name, own in between.items()}
    levels_of = {name: levels for name, (levels, _) in between.items()} | within
    own_levels = {name: own for name, (_, own) in between.items()}
    inner = [name for name in levels_of if name in named]
    unused = cell_names([cell for cell in cells if cell not in kept])
    return Layout(values, own_levels, levels_of, inner, unused) if levels_of else None


def _between(people: Sequence[Person]) -> dict[str, tuple[list[str], list[str | None]]]:
    """Each factor's levels, and each person's."""
    places = [each.data.rows[0].between or {"group": each.data.group} for each in people]
    known = ({name: level for name, level in each.items() if level} for each in places)
    return {
        name: (levels, [each.get(name) for each in places])
        for name, levels in _levels(people, known).items()
    }


def _levels(people: Sequence[Person], places: Iterable[Place]) -> dict[str, list[str]]:
    """Of each factor that has several. Groups and visits come as the protocol lists them."""
    found: dict[str, dict[str, None]] = {}
    for place in places:
        for name, level in place.items():
            found.setdefault(name, {})[level] = None
    planned = dict.fromkeys(
        name for e in people if e.data.protocol for name in e.data.protocol.groups_and_visits
    )
    return {
        name: [
            e
            for e in (planned if name in ("group", "visit") else {}) | dict.fromkeys(in_order(own))
            if e in own
        ]
        for name, own in found.items()
        if len(own) > 1
    }
