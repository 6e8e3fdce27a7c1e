"""A plot as SVG and PDF files for a paper."""

import io
import warnings
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.formatting import printable
from analysis.plots.on_axes import draw_layers
from analysis.plots.plot import SOFT, Panels, Placeholder, Plot

_WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Noto Sans")
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def figure_bytes(plot: Plot | Panels, stamp: str) -> tuple[dict[str, bytes], bool]:
    """The files by suffix, and whether the PDF lacks some character. `stamp` marks the data."""
    files, lacks_characters = _in_fonts(plot, stamp, [])
    if not lacks_characters:
        return files, False
    # Only when needed, since embedding one of these takes most of a second.
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return _in_fonts(plot, stamp, [name for name in _WIDE_FONTS if name in installed])


def _in_fonts(plot: Plot | Panels, stamp: str, fonts: list[str]) -> tuple[dict[str, bytes], bool]:
    with matplotlib.rc_context(_settings(fonts)), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _single(plot, stamp) if isinstance(plot, Plot) else _row(plot, stamp)
        # Measured once. With "tight", each file would be drawn twice.
        files, box = {}, figure.get_tightbbox().padded(0.1) if isinstance(plot, Plot) else None
        for suffix, metadata in _UNDATED.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, metadata=metadata, bbox_inches=box or "tight")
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


def draw_whole(plot: Plot, stamp: str, axes: Axes | None) -> Axes:
    """With its title and legend, as in its file, on the Axes or on a new figure of pyplot's."""
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(figsize=(7, 4.2), layout="constrained")[1]
            axes.set_box_aspect(plot.aspect)
        _titled(axes, plot, stamp)
    return axes


def _single(plot: Plot, stamp: str) -> Figure:
    width_inches = 3.3 * plot.enlargement
    figure = Figure(figsize=(width_inches, width_inches * plot.aspect))
    _titled(figure.add_axes((0, 0, 1, 1)), plot, stamp)
    return figure


def _titled(axes: Axes, plot: Plot, stamp: str) -> None:
    keys = _draw(axes, plot)
    axes.set_title(printable(f"{plot.title}\n{stamp}").strip(), loc="left", y=1.02, fontsize=10)
    if keys:
        handles, labels = zip(*keys, strict=True)
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)


def _row(panels: Panels, stamp: str) -> Figure:
    count = len(panels.plots)
    figure = Figure(figsize=(3.3 * count, 4.4), layout="constrained")
    figure.suptitle(printable(f"{panels.title}\n{stamp}").strip(), fontsize=10)
    handles: dict[str, Any] = {}
    for axes, plot in zip(figure.subplots(1, count, squeeze=False)[0], panels.plots, strict=True):
        axes.set_title(printable(plot.title))
        if isinstance(plot, Placeholder):
            axes.set_axis_off()
            reason = fill(printable(plot.reason), 24, break_on_hyphens=False)
            axes.text(0.5, 0.5, reason, ha="center", va="center", color=SOFT)
        else:
            handles |= {label: handle for handle, label in _draw(axes, plot)}
    if handles:
        figure.legend(
            handles.values(),
            handles.keys(),
            title=printable(panels.legend_title),
            loc="outside lower center",
            ncols=len(handles),
            frameon=False,
        )
    return figure


def _draw(axes: Axes, plot: Plot) -> list[tuple[Any, str]]:
    """Draw on Axes that show nothing else. Returns the legend's handles with their labels."""
    handles = draw_layers(plot, axes)
    lines, is_upright = plot.x.tick_lines()
    names = ["\n".join(map(printable, each)) for each in lines]
    axes.set_xticks(list(plot.x.ticks), names, rotation=90 * is_upright)
    axes.set_yticks(list(plot.y.ticks), list(map(printable, plot.y.ticks.values())))
    axes.set(xlabel=printable(plot.x.label), ylabel=printable(plot.y.label))
    axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high))
    if plot.equal_scales:
        axes.set_aspect("equal")
    # The space keeps matplotlib from hiding a name that starts with an underscore.
    pairs = zip(handles, plot.layers, strict=True)
    return [(handle, f" {printable(layer.label)}") for handle, layer in pairs if layer.label]
