"""A plot as data, for `inline_svg` to draw in a page, and `on_axes` with matplotlib.

Matplotlib would take most of a second, and 100 kB, for each person's plots. A page of hundreds of
people needs them in milliseconds, and as small as a paragraph. The statistics import this module,
so it imports matplotlib only when a plot is made.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from math import ceil
from textwrap import wrap
from typing import Any

import numpy as np

INK, SOFT, FAINT = "#1f2529", "#6b747b", "#c9ced2"
AUTO = "currentColor"
"""A colour that leaves a layer's look to the Axes. A line takes the next colour of their cycle,
and the points and areas after it share that colour. In a page it is the colour of the text."""
# Okabe and Ito's palette, safe for colour-blind readers. Seven colours and eight markers give 56
# different pairs.
_COLOURS = ("#D55E00", "#009E73", "#0072B2", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = ("^", "o", "s", "D", "v", "P", "X", "p")
# Not the markers of the first three conditions, since these series are not conditions.
_ORDERED_MARKERS = "vDP<X>*h"
# What fits along a plot: text lying flat, and lines of it standing upright.
_CHARACTERS_ACROSS, _LINES_ACROSS = 42, 19
_MAX_FLAT_LINES, _UPRIGHT_LENGTH = 3, 16

Numbers = Any
"""A sequence or an array of numbers. None and NaN are not drawn."""


@dataclass(frozen=True)
class Style:
    colour: str = INK
    marker: str = "o"


def styles_for(names: Iterable[str]) -> dict[str, Style]:
    pairs = zip(names, cycle(_COLOURS), cycle(_MARKERS))
    return {name: Style(colour, marker) for name, colour, marker in pairs}


def crossed_styles(cells: Mapping[str, Sequence[str]]) -> dict[str, Style]:
    """For two factors: the marker tells the first, and the colour the second. Otherwise empty."""
    if {len(levels) for levels in cells.values()} != {2} or len({*cells.values()}) < len(cells):
        return {}
    first, second = (styles_for(dict.fromkeys(own)) for own in zip(*cells.values(), strict=True))
    return {name: Style(second[b].colour, first[a].marker) for name, (a, b) in cells.items()}


def ordered_styles(count: int) -> list[Style]:
    """From light to dark, for series that differ in amount."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    colours = colormaps["plasma"](np.linspace(0, 0.75, count)[::-1])
    return [Style(to_hex(each), marker) for each, marker in zip(colours, cycle(_ORDERED_MARKERS))]


@dataclass(frozen=True)
class Line:
    x: Numbers
    y: Numbers
    colour: str = INK
    width: float = 1.8
    dashes: tuple[float, ...] = ()
    label: str = ""


@dataclass(frozen=True)
class Area:
    x: Numbers
    low: Numbers
    high: Numbers
    colour: str = INK
    hatched: bool = False
    label: str = ""


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    style: Style = field(default_factory=Style)
    faint: bool = False
    """Small and pale, for individuals behind a mean."""
    y_intervals: Sequence[tuple[float, float] | None] = ()
    label: str = ""
    joined: bool = False
    """By a line, which with `AUTO` takes a colour of its own."""


@dataclass(frozen=True)
class Guide:
    """A faint, dotted line through two points of different x, across the whole plot."""

    first: tuple[float, float]
    second: tuple[float, float]
    label: str = ""


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: dict[float, str]
    is_fixed: bool = False
    """Whether the limits hold on a caller's Axes too, which otherwise scale to all they show."""

    @classmethod
    def spanning(cls, label: str, values: Numbers, margin: float = 0.06) -> "Axis":
        from matplotlib.ticker import MaxNLocator

        known = np.asarray(values, dtype=float)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
        padding = margin * (high - low) if high > low else 0.5
        low, high = low - padding, high + padding
        places = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
        inside = [float(f"{at:.10g}") for at in places if low - 1e-9 <= at <= high + 1e-9]
        return cls(label, low, high, {at: f"{at:g}".replace("-", "−") for at in inside})

    @classmethod
    def of_rate(cls, label: str) -> "Axis":
        return replace(cls.spanning(label, [0, 1], 0), is_fixed=True)

    @classmethod
    def of_names(cls, names: Sequence[str]) -> "Axis":
        return cls("", -0.5, len(names) - 0.5, {float(at): name for at, name in enumerate(names)})

    def tick_lines(self) -> tuple[list[list[str]], bool]:
        """Each tick's whole text in lines that fit along x, and whether they must stand upright."""
        names, count = self.ticks.values(), max(1, len(self.ticks))
        room = max(1, _CHARACTERS_ACROSS // count)
        flat = [wrap(name, room, break_long_words=False) for name in names]
        if all(
            len(each) <= _MAX_FLAT_LINES and len(line) <= room for each in flat for line in each
        ):
            return flat, False
        # Two lines are spare: one for a gap, and one for the room that wrapping wastes.
        lines = max(1, _LINES_ACROSS // count - 2)
        return [wrap(name, max(_UPRIGHT_LENGTH, ceil(len(name) / lines))) for name in names], True


Layer = Line | Area | Points | Guide


@dataclass(frozen=True)
class Plot:
    name: str
    """For its files."""
    title: str
    caption: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    aspect: float = 0.8
    """The plotting area's height over its width."""
    equal_scales: bool = False
    """Whether a unit must be as long on x as on y, when matplotlib draws it."""

    @property
    def enlargement(self) -> float:
        """Beside its text, so that every tick has room for a line."""
        return max(1, len(self.x.ticks) / _LINES_ACROSS)


@dataclass(frozen=True)
class Placeholder:
    """In place of a plot that does not apply."""

    title: str
    reason: str


@dataclass(frozen=True)
class Panels:
    """Plots side by side, under one title and above one legend."""

    title: str
    plots: Sequence[Plot | Placeholder]
    legend_title: str
