"""A plot as light SVG for the page."""

from collections.abc import Sequence
from functools import cache
from textwrap import wrap

import numpy as np
from markupsafe import Markup, escape
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from analysis.plots.plot import SOFT, Area, Axis, Guide, Layer, Line, Numbers, Plot, Points

_WIDTH, _LEFT, _RIGHT, _TOP = 340, 50, 12, 10
_LINE, _CHARACTER, _LABEL_LENGTH = 14, 7, 44
_SIDE = _WIDTH - _LEFT - _RIGHT
_UNIT = Axis("", 0, 1, {})
_MARKER_PX = 11
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


class _Pixels:
    """Turns the axes' units into positions within a frame."""

    def __init__(self, x: Axis, y: Axis, left: float, top: float, width: float, height: float):
        self._x, self._y = (x.low, x.high), (y.low, y.high)
        self._across, self._down = (left, left + width), (top + height, top)

    def place(self, x: Numbers, y: Numbers) -> NDArray[np.float64]:
        """Rows of pixel positions. Missing points are dropped, and outliers stop at the frame."""
        xs, ys = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(y, dtype=float))
        placed = np.interp(xs, self._x, self._across), np.interp(ys, self._y, self._down)
        return np.compress(~np.isnan(xs + ys).reshape(-1), np.column_stack(placed), axis=0)

    def ends(self, guide: Guide) -> tuple[Numbers, Numbers]:
        """Where the guide enters and leaves the frame."""
        (x0, y0), (x1, y1) = guide.first, guide.second
        x = np.linspace(*self._x, _WIDTH)
        y = y0 + (x - x0) * (y1 - y0) / (x1 - x0)
        inside = np.flatnonzero((self._y[0] <= y) & (y <= self._y[1]))
        ends = np.r_[inside[:1], inside[-1:]]
        return x[ends], y[ends]

    def path(self, x: Numbers, y: Numbers) -> str:
        points = self.place(x, y).round(1)
        # Dense curves have many points within one pixel.
        cells, moves = points // 1.5, np.ones(len(points), bool)
        moves[1:-1] = (cells[1:-1] != cells[:-2]).any(1)
        kept = points[moves]
        return "M" + " ".join(f"{a:g} {b:g}" for a, b in kept.tolist()) if len(kept) else ""


def plot_svg(plot: Plot) -> Markup:
    side = round(_SIDE * plot.enlargement)
    height = round(side * plot.aspect)
    pixels, base = _Pixels(plot.x, plot.y, _LEFT, _TOP, side, height), _TOP + height
    across = pixels.place(list(plot.x.ticks), plot.y.low)[:, 0].round(1)
    down = pixels.place(plot.x.low, list(plot.y.ticks))[:, 1].round(1)
    rules = f"M{_LEFT} {_TOP}V{base}h{side}" + "".join(f"M{at} {base}v4" for at in across)
    rules += "".join(f"M{_LEFT} {at}h-4" for at in down)
    ticks, below = _x_ticks(plot.x, across, base)
    label = wrap(plot.x.label, _LABEL_LENGTH) or [""]
    parts = [
        Markup('<path class="axis" d="{}"/>').format(rules),
        *ticks,
        Markup('<g text-anchor="end">'),
        *(
            _text(_LEFT - 7, f"{at + 4:g}", t)
            for at, t in zip(down, plot.y.ticks.values(), strict=True)
        ),
        Markup("</g>"),
        *(_text(_LEFT + side / 2, below + 18 + _LINE * at, line) for at, line in enumerate(label)),
        Markup('<g transform="rotate(-90)">{}</g>').format(
            _text(-_TOP - height / 2, 12, plot.y.label)
        ),
        *(_layer(layer, pixels) for layer in plot.layers),
    ]
    return Markup(
        '<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>'
    ).format(
        _LEFT + side + _RIGHT, below + 10 + _LINE * len(label), plot.title, Markup().join(parts)
    )


def _x_ticks(axis: Axis, places: Numbers, base: int) -> tuple[list[Markup], int]:
    """With how far down they reach."""
    names, is_upright = axis.tick_lines()
    lines = [
        (place, at, line, len(name))
        for place, name in zip(places, names, strict=True)
        for at, line in enumerate(name)
    ]
    if not is_upright:
        flat = [_text(place, base + 18 + _LINE * at, line) for place, at, line, _ in lines]
        return flat, base + 4 + _LINE * max([1, *map(len, names)])
    upright = (
        _text(-base - 8, f"{place + 4 + _LINE * (at - (count - 1) / 2):g}", line)
        for place, at, line, count in lines
    )
    turned = Markup('<g transform="rotate(-90)" text-anchor="end">{}</g>')
    longest = max(len(line) for _, _, line, _ in lines)
    return [turned.format(Markup().join(upright))], base + 8 + _CHARACTER * longest


def _text(x: object, y: object, words: str) -> Markup:
    return Markup(f'<text x="{x}" y="{y}">{escape(words)}</text>')


def key_svg(layer: Layer) -> Markup:
    """The layer's symbol in a legend."""
    symbol: Layer
    if isinstance(layer, Points):
        symbol = Points((0.5,), (0.5,), layer.style)
    elif isinstance(layer, Guide):
        symbol = Guide((0, 0.5), (1, 0.5))
    elif isinstance(layer, Line):
        symbol = Line((0, 1), (0.5, 0.5), layer.colour, layer.width, layer.dashes)
    else:
        symbol = Area((0.2, 0.8), (0, 0), (1, 1), layer.colour, layer.hatched)
    return _symbol_svg(symbol)


@cache
def _symbol_svg(symbol: Layer) -> Markup:
    drawn = _layer(symbol, _Pixels(_UNIT, _UNIT, 0, 0, 22, 14))
    return Markup('<svg class="key" viewBox="0 0 22 14" aria-hidden="true">{}</svg>').format(drawn)


@cache
def marker_outline(marker: str) -> str:
    """The marker as SVG path data, so that it has the same shape as in the figures."""
    style = MarkerStyle(marker)
    to_screen = style.get_transform() + Affine2D().scale(_MARKER_PX, -_MARKER_PX)
    return "".join(
        "Z" if code == Path.CLOSEPOLY else _COMMANDS[code] + " ".join(f"{v:.2f}" for v in points)
        for points, code in style.get_path().iter_segments(to_screen, simplify=False)
    )


def _layer(layer: Layer, pixels: _Pixels) -> Markup:
    if isinstance(layer, Line):
        return _stroke(pixels.path(layer.x, layer.y), layer.colour, layer.width, layer.dashes)
    if isinstance(layer, Guide):
        return _stroke(pixels.path(*pixels.ends(layer)), SOFT, 1.2, (1.2, 3))
    if isinstance(layer, Area):
        x, low, high = np.broadcast_arrays(layer.x, layer.low, layer.high)
        outline = pixels.path(np.r_[x, x[::-1]], np.r_[high, low[::-1]])
        fill, opacity = ("url(#hatch)", 1) if layer.hatched else (layer.colour, 0.25)
        return Markup('<path d="{}" fill="{}" opacity="{}"/>').format(outline, fill, opacity)
    lines = "".join(
        pixels.path([x, x], interval)
        for x, interval in zip(layer.x, layer.y_intervals, strict=False)
        if interval
    )
    if layer.joined:
        lines += pixels.path(layer.x, layer.y)
    size, edge = (0.5, "none") if layer.faint else (1, "#fff")
    shape = str(Markup('scale({})" d="{}"/>').format(size, marker_outline(layer.style.marker)))
    places = pixels.place(layer.x, layer.y).tolist()
    marks = Markup(
        "".join(f'<path transform="translate({x:.1f} {y:.1f}){shape}' for x, y in places)
    )
    return _stroke(lines, layer.style.colour, 2, ()) + Markup(
        '<g fill="{}" stroke="{}" opacity="{}">{}</g>'
    ).format(layer.style.colour, edge, 0.45 if layer.faint else 1, marks)


def _stroke(path: str, colour: str, width: float, dashes: Sequence[float]) -> Markup:
    pattern = f' stroke-dasharray="{" ".join(map(str, dashes))}"' if dashes else ""
    look = f'fill="none" stroke="{escape(colour)}" stroke-width="{width}"{pattern}'
    return Markup(f'<path d="{path}" {look}/>' if path else "")
