"""What is the same in every plot of one report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from analysis.importers.sessions.level_scales import NOMINAL, SPL
from analysis.plots.plot import Style, crossed_styles, styles_for
from analysis.results import Results
from analysis.study.person import Person


@dataclass(frozen=True)
class Look:
    styles: Mapping[str, Style]
    unit: str
    """Of level. Empty where the data do not say."""

    @property
    def level_label(self) -> str:
        return f"Level ({self.unit})" if self.unit else "Level"

    def of(self, people: Iterable[Person]) -> "Look":
        """Return the look for these people's own figures, whose unit may not be the study's."""
        return replace(self, unit=level_unit(people))


def level_unit(people: Iterable[Person]) -> str:
    """Return plain dB where only some were calibrated, and nothing where the data do not say."""
    flags = {row.calibrated for person in people for row in person.data.rows}
    if None in flags or not flags:
        return ""
    return "dB" if len(flags) > 1 else SPL if True in flags else NOMINAL


def look_of(results: Results) -> Look:
    people = (*results.group.people, *results.people)
    names = dict.fromkeys(
        n for each in people for e in each.parts_or_whole for n in e.data.conditions
    )
    factors = {
        name: tuple(own.factors.values())
        for each in people
        for part in each.parts_or_whole
        for name, own in part.data.presentations.items()
    }
    return Look(
        styles_for(names) | crossed_styles(factors),
        level_unit(results.group.people or results.people),
    )
