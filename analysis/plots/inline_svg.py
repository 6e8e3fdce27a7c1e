"""Drawing a plot as light SVG for a page.

A report may hold thousands of these, so the markup is joined as plain strings. Every text and
colour goes through `escape`, and all else is a number.
"""

from collections.abc import Sequence
from functools import cache
from html import escape

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from analysis.plots.plot import SOFT, Area, Axis, Guide, Layer, Line, Numbers, Plot, Points, wrapped

MARKER_OUTLINES = {
    "o": "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0Z",
    "^": "M0-5.5-5.5 5.5 5.5 5.5Z",
    "v": "M0 5.5 5.5-5.5-5.5-5.5Z",
    "<": "M-5.5 0 5.5 5.5 5.5-5.5Z",
    ">": "M5.5 0-5.5-5.5-5.5 5.5Z",
    "s": "M-5.5 5.5 5.5 5.5 5.5-5.5-5.5-5.5Z",
    "D": "M0 7.8 7.8 0 0-7.8-7.8 0Z",
    "p": "M0-5.5-5.2-1.7-3.2 4.4 3.2 4.4 5.2-1.7Z",
    "h": "M0-5.5-4.8-2.8-4.8 2.8 0 5.5 4.8 2.8 4.8-2.8Z",
    "*": "M0-5.5-1.2-1.7-5.2-1.7-2 0.6-3.2 4.4 0 2.1 3.2 4.4 2 0.6 5.2-1.7 1.2-1.7Z",
    "P": "M-1.8 5.5 1.8 5.5 1.8 1.8 5.5 1.8 5.5-1.8 1.8-1.8 1.8-5.5-1.8-5.5-1.8-1.8-5.5-1.8"
    "-5.5 1.8-1.8 1.8Z",
    "X": "M-2.8 5.5 0 2.8 2.8 5.5 5.5 2.8 2.8 0 5.5-2.8 2.8-5.5 0-2.8-2.8-5.5-5.5-2.8-2.8 0"
    "-5.5 2.8Z",
}
"""Matplotlib's markers as path data, 11 pixels wide, so that pages and files have the same."""

# All in pixels.
_WIDTH, _LEFT, _RIGHT, _TOP = 340, 50, 12, 10
_LINE_HEIGHT, _CHARACTER_WIDTH = 14, 7
_SIDE = _WIDTH - _LEFT - _RIGHT
_KEY_WIDTH, _KEY_HEIGHT = 22, 14
_CHARACTERS_IN_LABEL = 44
_TENTHS_IN_CELL = 15


def plot_svg(plot: Plot) -> Markup:
    """Return the axes and the layers. The page sets the title, the legend and the caption."""
    width = round(_SIDE * plot.enlargement)
    height = round(width * plot.aspect)
    frame = _Frame(plot.x, plot.y, _LEFT, _TOP, width, height)
    axes, bottom = _axes(plot, frame)
    layers = "".join(_layer(layer, frame) for layer in plot.layers)
    return Markup(
        f'<svg class="plot" viewBox="0 0 {_LEFT + width + _RIGHT} {bottom}" role="img" '
        f'aria-label="{escape(plot.title)}">{axes}{layers}</svg>'
    )


def key_svg(layer: Layer) -> Markup:
    """Return the layer's symbol, for a legend."""
    if isinstance(layer, Points):
        return _symbol_svg(Points((0.5,), (0.5,), layer.style))
    if isinstance(layer, Guide):
        return _symbol_svg(Guide((0, 0.5), (1, 0.5)))
    if isinstance(layer, Line):
        return _symbol_svg(Line((0, 1), (0.5, 0.5), layer.colour, layer.width, layer.dashes))
    return _symbol_svg(Area((0.2, 0.8), (0, 0), (1, 1), layer.colour, layer.hatched))


@cache
def _symbol_svg(symbol: Layer) -> Markup:
    unit = Axis("", 0, 1, {})
    drawn = _layer(symbol, _Frame(unit, unit, 0, 0, _KEY_WIDTH, _KEY_HEIGHT))
    box = f"0 0 {_KEY_WIDTH} {_KEY_HEIGHT}"
    return Markup(f'<svg class="key" viewBox="{box}" aria-hidden="true">{drawn}</svg>')


class _Frame:
    """The plotting area, which turns the axes' units into pixels. Outliers stop at its edge."""

    def __init__(self, x: Axis, y: Axis, left: int, top: int, width: int, height: int) -> None:
        self.width, self.height, self.base = width, height, top + height
        self._x_limits, self._y_limits = np.array([[x.low, x.high], [y.low, y.high]], float)
        self._sides, self._ends = np.array([[left, left + width], [top + height, top]], float)

    def across(self, x: Numbers) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(x, dtype=float), self._x_limits, self._sides))

    def down(self, y: Numbers) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(y, dtype=float), self._y_limits, self._ends))

    def tenths(self, x: Numbers, y: Numbers) -> NDArray[np.int64]:
        """Return a row of x and a row of y, in tenths of a pixel, without the missing points."""
        places = np.array([self.across(x), self.down(y)])
        is_known = ~np.isnan(places[0] + places[1])
        return np.asarray(np.rint(10 * places[:, is_known]), dtype=np.int64)

    def path(self, x: Numbers, y: Numbers) -> str:
        """Return path data as a start and steps, which are short and compress well."""
        points = self.tenths(x, y)
        if not points.size:
            return ""
        if points.shape[1] > 2:
            points = _visible_corners(points)
        start = " ".join(map(_pixels, points[:, 0].tolist()))
        steps = " ".join(map(_pixels, (points[:, 1:] - points[:, :-1]).T.ravel().tolist()))
        return f"M{start}l{steps.replace(' -', '-')}" if steps else f"M{start}"

    def crossing(self, guide: Guide) -> tuple[Numbers, Numbers]:
        """Return where the guide enters and leaves the frame, as two x and two y."""
        (x0, y0), (x1, y1) = guide.first, guide.second
        (left, right), (low, high) = self._x_limits.tolist(), self._y_limits.tolist()
        slope = (y1 - y0) / (x1 - x0)
        if slope:
            enters, leaves = sorted(x0 + (limit - y0) / slope for limit in (low, high))
            left, right = max(left, enters), min(right, leaves)
        if left > right or not (slope or low <= y0 <= high):
            return (), ()
        return (left, right), (y0 + slope * (left - x0), y0 + slope * (right - x0))


def _visible_corners(points: NDArray[np.int64]) -> NDArray[np.int64]:
    """Drop the points that are too close to the last to be seen, or that lie on a straight run."""
    cells, is_kept = points // _TENTHS_IN_CELL, np.ones(points.shape[1], bool)
    moves = cells[:, 1:-1] != cells[:, :-2]
    is_kept[1:-1] = moves[0] | moves[1]
    points = points[:, is_kept]
    dx, dy = points[:, 1:] - points[:, :-1]
    is_corner = np.ones(points.shape[1], bool)
    turns, goes_on = dx[:-1] * dy[1:] != dy[:-1] * dx[1:], dx[:-1] * dx[1:] + dy[:-1] * dy[1:] > 0
    is_corner[1:-1] = turns | ~goes_on
    return points[:, is_corner]


@cache
def _pixels(tenths: int) -> str:
    return f"{tenths / 10:g}"


def _axes(plot: Plot, frame: _Frame) -> tuple[str, int]:
    """Return both axes with their ticks and labels, and the height that the picture needs."""
    across = frame.across(list(plot.x.ticks)).round(1).tolist()
    down = frame.down(list(plot.y.ticks)).round(1).tolist()
    rules = f"M{_LEFT} {_TOP}V{frame.base}h{frame.width}"
    rules += "".join(f"M{at:g} {frame.base}v4" for at in across)
    rules += "".join(f"M{_LEFT} {at:g}h-4" for at in down)
    x_ticks, below = _x_ticks(plot.x, across, frame.base)
    y_ticks = "".join(
        _text(_LEFT - 7, at + 4, name) for at, name in zip(down, plot.y.ticks.values(), strict=True)
    )
    label_lines = wrapped(plot.x.label, _CHARACTERS_IN_LABEL) or ("",)
    x_label = "".join(
        _text(_LEFT + frame.width / 2, below + 18 + _LINE_HEIGHT * row, line)
        for row, line in enumerate(label_lines)
    )
    y_label = _text(-_TOP - frame.height / 2, 12, plot.y.label)
    markup = (
        f'<path class="axis" d="{rules}"/>{x_ticks}<g text-anchor="end">{y_ticks}</g>'
        f'{x_label}<g transform="rotate(-90)">{y_label}</g>'
    )
    return markup, below + 10 + _LINE_HEIGHT * len(label_lines)


def _x_ticks(axis: Axis, places: Sequence[float], base: int) -> tuple[str, int]:
    """Return the ticks' texts, and how far down they reach."""
    names, is_upright = axis.tick_lines()
    lines = [
        (place, row, line, len(name))
        for place, name in zip(places, names, strict=True)
        for row, line in enumerate(name)
    ]
    if not is_upright:
        flat = (_text(place, base + 18 + _LINE_HEIGHT * row, line) for place, row, line, _ in lines)
        return "".join(flat), base + 4 + _LINE_HEIGHT * max([1, *map(len, names)])
    upright = "".join(
        _text(-base - 8, place + 4 + _LINE_HEIGHT * (row - (rows - 1) / 2), line)
        for place, row, line, rows in lines
    )
    longest = max(len(line) for _, _, line, _ in lines)
    turned = f'<g transform="rotate(-90)" text-anchor="end">{upright}</g>'
    return turned, base + 8 + _CHARACTER_WIDTH * longest


def _text(x: float, y: float, words: str) -> str:
    return f'<text x="{x:g}" y="{y:g}">{escape(words)}</text>'


def _layer(layer: Layer, frame: _Frame) -> str:
    if isinstance(layer, Line):
        return _stroke(frame.path(layer.x, layer.y), layer.colour, layer.width, layer.dashes)
    if isinstance(layer, Guide):
        return _stroke(frame.path(*frame.crossing(layer)), SOFT, 1.2, (1.2, 3))
    if isinstance(layer, Area):
        return _area(layer, frame)
    return _points(layer, frame)


def _area(area: Area, frame: _Frame) -> str:
    x, low, high = np.broadcast_arrays(area.x, area.low, area.high)
    outline = frame.path(np.concatenate([x, x[::-1]]), np.concatenate([high, low[::-1]]))
    fill, opacity = ("url(#hatch)", 1) if area.hatched else (escape(area.colour), 0.25)
    return f'<path d="{outline}" fill="{fill}" opacity="{opacity}"/>'


def _points(points: Points, frame: _Frame) -> str:
    intervals = zip(points.x, points.y_intervals, strict=False)
    lines = "".join(frame.path([x, x], interval) for x, interval in intervals if interval)
    if points.joined:
        lines += frame.path(points.x, points.y)
    scale, edge, opacity = ("scale(.5)", "none", 0.45) if points.faint else ("", "#fff", 1)
    outline, colour = MARKER_OUTLINES[points.style.marker], points.style.colour
    markers = "".join(
        f'<path transform="translate({_pixels(x)} {_pixels(y)}){scale}" d="{outline}"/>'
        for x, y in frame.tenths(points.x, points.y).T.tolist()
    )
    look = f'fill="{escape(colour)}" stroke="{edge}" opacity="{opacity}"'
    return f"{_stroke(lines, colour, 2, ())}<g {look}>{markers}</g>"


def _stroke(path: str, colour: str, width: float, dashes: Sequence[float]) -> str:
    pattern = f' stroke-dasharray="{" ".join(map(str, dashes))}"' if dashes else ""
    look = f'fill="none" stroke="{escape(colour)}" stroke-width="{width:g}"{pattern}'
    return f'<path d="{path}" {look}/>' if path else ""
