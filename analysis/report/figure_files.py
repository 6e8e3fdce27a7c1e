"""A plot as SVG and PDF files for a paper."""

import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.printable import printable
from analysis.report.plot import INK, Area, Layer, Line, Plot

_WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Noto Sans")
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def figure_bytes(plot: Plot, stamp: str) -> tuple[dict[str, bytes], bool]:
    """The files by suffix, and whether the PDF lacks some character. `stamp` marks the data."""
    files, lacks_characters = _in_fonts(plot, stamp, [])
    if not lacks_characters:
        return files, False
    # Only when needed, since embedding one of these takes most of a second.
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return _in_fonts(plot, stamp, [name for name in _WIDE_FONTS if name in installed])


def _in_fonts(plot: Plot, stamp: str, fonts: list[str]) -> tuple[dict[str, bytes], bool]:
    with matplotlib.rc_context(_settings(fonts)), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _figure(plot, stamp)
        files = {}
        for suffix, metadata in _UNDATED.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, metadata=metadata, bbox_inches="tight")
            files[suffix] = buffer.getvalue()
    return files, any("missing from" in str(each.message) for each in caught)


def _settings(fonts: list[str]) -> Any:
    return {
        "font.family": ["DejaVu Sans", *fonts, "sans-serif"],
        "font.size": 9,
        # Users' names stay text: never mathematics, and editable in a drawing program.
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "svg.hashsalt": "twigsnap",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }


def _figure(plot: Plot, stamp: str) -> Figure:
    figure = Figure(figsize=(3.3, 3.3 * plot.aspect))
    axes = figure.add_axes((0, 0, 1, 1))
    drawn = [(_draw(axes, layer), layer.label) for layer in plot.layers]
    for axis, wanted in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        axis.set_ticks(list(wanted.ticks), list(map(printable, wanted.ticks.values())))
        axis.set_label_text(printable(wanted.label))
    axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high))
    axes.set_title(printable(f"{plot.title}\n{stamp}").strip(), loc="left", y=1.02, fontsize=10)
    if keys := [each for each in drawn if each[1]]:
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        labels = [f" {printable(label)}" for _, label in keys]
        handles = [handle for handle, _ in keys]
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    return figure


def _draw(axes: Axes, layer: Layer) -> Any:
    x = np.asarray(layer.x, dtype=float)
    if isinstance(layer, Area):
        look: dict[str, Any] = {"facecolor": layer.colour, "alpha": 0.25}
        if layer.hatched:
            look = {"facecolor": "none", "edgecolor": INK, "hatch": "/////"}
        return axes.fill_between(x, layer.low, layer.high, linewidth=0, **look)
    y = np.asarray(layer.y, dtype=float)
    if isinstance(layer, Line):
        dashes = (0, [each / layer.width for each in layer.dashes]) if layer.dashes else "-"
        return axes.plot(x, y, color=layer.colour, lw=0.8 * layer.width, linestyle=dashes)[0]
    colour = layer.style.colour
    for at, interval in zip(x, layer.y_intervals, strict=False):
        if interval:
            axes.plot([at, at], interval, color=colour, linewidth=1.5)
    size, alpha, edge = (4, 0.45, 0.0) if layer.faint else (8, 1, 0.8)
    return axes.plot(
        *(x, y, layer.style.marker),
        color=colour,
        markersize=size,
        alpha=alpha,
        markeredgecolor="white",
        markeredgewidth=edge,
        clip_on=False,
    )[0]
