"""A plot as data, for `inline_svg` to draw in a page, and `on_axes` with matplotlib.

Matplotlib would take most of a second, and 100 kB, for each person's plots. A page of hundreds of
people needs them in milliseconds, and as small as a paragraph. So a plot is described here without
matplotlib, which only the process that saves figures has to import.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import cycle
from textwrap import wrap
from typing import Any

import numpy as np

from analysis.formatting import compact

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
_MAX_TICK_STEPS = 6

Numbers = Any
"""A sequence or an array of numbers. None and NaN are not drawn."""


@dataclass(frozen=True)
class Style:
    """A series' colour, and its marker by matplotlib's code."""

    colour: str = INK
    marker: str = "o"


def styles_for(names: Iterable[str]) -> dict[str, Style]:
    """Return a different colour and marker for each name, in a fixed order."""
    looks = zip(names, cycle(_COLOURS), cycle(_MARKERS))
    return {name: Style(colour, marker) for name, colour, marker in looks}


def crossed_styles(cells: Mapping[str, Sequence[str]]) -> dict[str, Style]:
    """Return styles whose marker tells a cell's first factor, and whose colour tells its second.

    `cells` holds each cell's levels. The result is empty unless two factors tell them all apart.
    """
    if {len(levels) for levels in cells.values()} != {2} or len({*cells.values()}) < len(cells):
        return {}
    by_factor = zip(*cells.values(), strict=True)
    by_first, by_second = (styles_for(dict.fromkeys(levels)) for levels in by_factor)
    return {
        name: Style(by_second[second].colour, by_first[first].marker)
        for name, (first, second) in cells.items()
    }


def ordered_styles(count: int) -> list[Style]:
    """Return styles from light to dark, for series that differ in amount."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    colours = map(to_hex, colormaps["plasma"](np.linspace(0, 0.75, count)[::-1]))
    return [Style(colour, marker) for colour, marker in zip(colours, cycle(_ORDERED_MARKERS))]


@dataclass(frozen=True)
class Line:
    """A curve. Like any layer, it is in the legend only if it has a label."""

    x: Numbers
    y: Numbers
    colour: str = INK
    width: float = 1.8
    dashes: tuple[float, ...] = ()
    label: str = ""


@dataclass(frozen=True)
class Area:
    """Shading between two curves, either of which may be one number."""

    x: Numbers
    low: Numbers
    high: Numbers
    colour: str = INK
    hatched: bool = False
    label: str = ""


@dataclass(frozen=True)
class Points:
    """Markers, each with a vertical interval if it has one."""

    x: Numbers
    y: Numbers
    style: Style = field(default_factory=Style)
    faint: bool = False
    """Whether they are small and pale, as individuals are behind a mean."""
    y_intervals: Sequence[tuple[float, float] | None] = ()
    label: str = ""
    joined: bool = False
    """Whether a line joins them, which with `AUTO` takes a colour of its own."""


@dataclass(frozen=True)
class Guide:
    """A faint, dotted line through two points of different x, across the whole plot."""

    first: tuple[float, float]
    second: tuple[float, float]
    label: str = ""


Layer = Line | Area | Points | Guide


@dataclass(frozen=True)
class Axis:
    """An axis's label and limits, and the text of each tick by its place."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    is_fixed: bool = False
    """Whether the limits hold on a caller's Axes too, which otherwise scale to all they show."""

    @classmethod
    def spanning(cls, label: str, values: Numbers, margin: float = 0.06) -> "Axis":
        """Return an axis that holds the finite values, with that share to spare at each end."""
        known = np.asarray(values, dtype=float)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
        padding = margin * (high - low) if high > low else 0.5
        low, high = low - padding, high + padding
        return cls(label, low, high, {at: compact(at) for at in _round_places(low, high)})

    @classmethod
    def around(cls, label: str, layers: Iterable[Layer], also: Iterable[float] = ()) -> "Axis":
        """Return a y axis that holds every line, point and interval, and a level guide."""
        heights = list(also)
        for layer in layers:
            if isinstance(layer, Line | Points):
                heights.extend(layer.y)
            if isinstance(layer, Points):
                heights += [end for interval in layer.y_intervals for end in interval or ()]
            if isinstance(layer, Guide):
                heights.append(layer.first[1])
        return cls.spanning(label, heights)

    @classmethod
    def of_rate(cls, label: str) -> "Axis":
        """Return an axis from exactly 0 to 1."""
        return replace(cls.spanning(label, [0, 1], 0), is_fixed=True)

    @classmethod
    def of_names(cls, names: Sequence[str], label: str = "") -> "Axis":
        """Return an axis with the names at 0, 1, 2 and so on."""
        return cls(label, -0.5, len(names) - 0.5, dict(enumerate(names)))

    @classmethod
    def counting(cls, label: str, count: int, most_ticks: int) -> "Axis":
        """Return an axis with places from 1 to `count`."""
        places = range(1, count + 1, math.ceil(count / most_ticks))
        return cls(label, 0.5, count + 0.5, {at: str(at) for at in places})

    def tick_lines(self) -> tuple[list[tuple[str, ...]], bool]:
        """Return each tick's text in lines that fit along x, and whether they stand upright."""
        names, count = self.ticks.values(), max(1, len(self.ticks))
        room = max(1, _CHARACTERS_ACROSS // count)
        flat = [wrapped(name, room, breaks_words=False) for name in names]
        if all(
            len(lines) <= _MAX_FLAT_LINES and len(line) <= room for lines in flat for line in lines
        ):
            return flat, False
        # Two lines are spare: one for a gap, and one for the room that wrapping wastes.
        most_lines = max(1, _LINES_ACROSS // count - 2)
        lengths = (max(_UPRIGHT_LENGTH, math.ceil(len(name) / most_lines)) for name in names)
        return list(map(wrapped, names, lengths)), True


def _round_places(low: float, high: float) -> list[float]:
    """Return the multiples, within the limits, of the least round step that gives few enough."""
    least = (high - low) / _MAX_TICK_STEPS
    if not 1e-300 < least < math.inf:
        return []
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(size * decade for size in (1, 2, 5, 10, 20) if size * decade >= least)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{multiple * step:.10g}") for multiple in range(first, last + 1)]


@lru_cache(maxsize=1024)
def wrapped(text: str, length: int, breaks_words: bool = True) -> tuple[str, ...]:
    """Return the text in lines of at most that length. Most texts recur for every person."""
    return tuple(wrap(text, length, break_long_words=breaks_words))


@dataclass(frozen=True)
class Plot:
    """Layers on two axes. Later layers cover earlier ones."""

    name: str
    """The name of its files, without a suffix."""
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
        """How much the plot grows beside its text, so that every tick has room for a line."""
        return max(1, len(self.x.ticks) / _LINES_ACROSS)


@dataclass(frozen=True)
class Placeholder:
    """What stands among panels in place of a plot that does not apply."""

    title: str
    reason: str


@dataclass(frozen=True)
class Panels:
    """Plots side by side, under one title and above one legend."""

    title: str
    plots: Sequence[Plot | Placeholder]
    legend_title: str
