"""What is the same in every plot of one report: the conditions' styles and the unit of level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from analysis.formatting import compact
from analysis.importers.sessions.level_scales import NOMINAL, SPL
from analysis.plots.plot import Style, crossed_styles, styles_for
from analysis.study.person import Person


@dataclass(frozen=True)
class Look:
    styles: Mapping[str, Style]
    """Each condition's colour and marker."""
    unit: str
    """The unit of level, which is empty where the data do not say."""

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


def look_for(sample: Sequence[Person], everyone: Sequence[Person]) -> Look:
    """Return a study's look, in which the sample's conditions get the first styles."""
    parts = [part.data for person in (*sample, *everyone) for part in person.parts_or_whole]
    names = dict.fromkeys(name for part in parts for name in part.conditions)
    factors = {
        name: tuple(shown.factors.values())
        for part in parts
        for name, shown in part.presentations.items()
    }
    return Look(styles_for(names) | crossed_styles(factors), level_unit(sample or everyone))


def step_name(place: float, is_offset: bool, look: Look) -> str:
    """Return the name of a signal level, such as "threshold + 2 dB" or "42 dB SPL"."""
    if is_offset and not place:
        return "threshold"
    if is_offset:
        return f"threshold {'−' if place < 0 else '+'} {compact(abs(place))} dB"
    return f"{compact(place)} {look.unit}".strip()
