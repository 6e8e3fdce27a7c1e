"""Drawing onto an Axes that the caller supplies. Matplotlib itself is never imported."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analysis.stats.inputs import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Points = tuple[Floats, Floats]


def _draw(ax: Axes, curve: Points, points: Points | None, label: str | None) -> None:
    (line,) = ax.plot(*curve, label=label)
    if points is not None:
        ax.plot(*points, "o", color=line.get_color(), clip_on=False)
    ax.axline((0, 0), (1, 1), color="0.6", linewidth=0.8, linestyle=":", zorder=0)
    ax.set_aspect("equal")


def roc(ax: Axes, curve: Points, points: Points | None, label: str | None) -> Axes:
    _draw(ax, curve, points, label)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="False-alarm rate", ylabel="Hit rate")
    return ax


def z_roc(ax: Axes, line: Points, points: Points, label: str | None) -> Axes:
    _draw(ax, line, points, label)
    ax.set(xlabel="z(false-alarm rate)", ylabel="z(hit rate)")
    return ax


def literal(text: object) -> str:
    """A user's label that matplotlib will neither typeset as mathematics nor hide from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped
