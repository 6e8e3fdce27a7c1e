"""A plot on a matplotlib Axes, which may be a caller's, with other plots on it already."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.formatting import printable
from analysis.plots.plot import AUTO, INK, Area, Guide, Line, Plot, Points

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(plot: Plot, axes: Axes) -> Axes:
    """The title, ticks, legend and any limits that are not fixed are left to the Axes' owner."""
    draw_layers(plot, axes)
    axes.set(xlabel=printable(plot.x.label), ylabel=printable(plot.y.label))
    if plot.x.is_fixed:
        axes.set_xlim(plot.x.low, plot.x.high)
    if plot.y.is_fixed:
        axes.set_ylim(plot.y.low, plot.y.high)
    if plot.equal_scales:
        axes.set_aspect("equal")
    return axes


def draw_layers(plot: Plot, axes: Axes) -> list[Any]:
    """Returns each layer's handle for a legend."""
    handles = []
    line_colour: Any = None
    for layer in plot.layers:
        handle: Any
        if isinstance(layer, Line):
            handle = _line(axes, layer)
            line_colour = handle.get_color()
        elif isinstance(layer, Area):
            handle = _area(axes, layer, line_colour)
        elif isinstance(layer, Guide):
            handle = axes.axline(layer.first, layer.second, color="0.6", lw=0.8, ls=":", zorder=0)
        elif layer.joined:
            handle = _joined_points(axes, layer)
        else:
            handle = _points(axes, layer, line_colour)
        if layer.label:
            handle.set_label(_literal(layer.label))
        handles.append(handle)
    return handles


def _literal(label: str) -> str:
    """Text that matplotlib will neither typeset as mathematics nor hide from a legend."""
    escaped = printable(label).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _line(axes: Axes, line: Line) -> Any:
    x, y = (np.asarray(each, dtype=float) for each in (line.x, line.y))
    if line.colour == AUTO:
        return axes.plot(x, y)[0]
    dashes = (0, [each / line.width for each in line.dashes]) if line.dashes else "-"
    return axes.plot(x, y, color=line.colour, lw=0.8 * line.width, linestyle=dashes)[0]


def _area(axes: Axes, area: Area, line_colour: Any) -> Any:
    look: dict[str, Any] = {"facecolor": area.colour, "alpha": 0.25}
    if area.hatched:
        look = {"facecolor": "none", "edgecolor": INK, "hatch": "/////"}
    elif area.colour == AUTO:
        look = {"color": line_colour, "alpha": 0.2}
    return axes.fill_between(np.asarray(area.x, dtype=float), area.low, area.high, lw=0, **look)


def _points(axes: Axes, points: Points, line_colour: Any) -> Any:
    x, y = (np.asarray(each, dtype=float) for each in (points.x, points.y))
    look: dict[str, Any] = {"color": line_colour}
    if points.style.colour != AUTO:
        size, alpha, edge = (4, 0.45, 0.0) if points.faint else (8, 1, 0.8)
        look = {"color": points.style.colour, "ms": size, "alpha": alpha, "mec": "w", "mew": edge}
    for at, interval in zip(x, points.y_intervals, strict=False):
        if interval:
            axes.plot([at, at], interval, color=look["color"], linewidth=1.5)
    return axes.plot(x, y, points.style.marker, clip_on=False, **look)[0]


def _joined_points(axes: Axes, points: Points) -> Any:
    x, y = (np.asarray(each, dtype=float) for each in (points.x, points.y))
    errors = None
    if points.y_intervals:
        low, high = np.array([each or (np.nan, np.nan) for each in points.y_intervals]).T
        # Rounding can leave a limit just past its estimate, which matplotlib refuses.
        errors = np.maximum([y - low, high - y], 0)
    look: dict[str, Any] = {} if points.style.colour == AUTO else {"color": points.style.colour}
    return axes.errorbar(x, y, errors, marker=points.style.marker, **look)
