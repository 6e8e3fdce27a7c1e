"""What is the same in every plot of one report."""

from collections.abc import Mapping
from dataclasses import dataclass

from analysis.plots.plot import Style, crossed_styles, styles_for
from analysis.results import Results


@dataclass(frozen=True)
class Look:
    styles: Mapping[str, Style]
    unit: str
    """Of level. Empty where the data do not say."""

    @property
    def level_label(self) -> str:
        return f"Level ({self.unit})" if self.unit else "Level"


def level_unit(calibrated: bool | None) -> str:
    return {None: "", True: "dB SPL", False: "nominal dB"}[calibrated]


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
    return Look(styles_for(names) | crossed_styles(factors), level_unit(results.calibrated))
