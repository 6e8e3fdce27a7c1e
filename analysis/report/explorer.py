"""The interactive criterion: a fragment of HTML that needs nothing from outside itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.colors import to_hex
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from analysis.printable import printable

TEMPLATES = Environment(
    loader=PackageLoader("analysis.report", ""), autoescape=True, undefined=StrictUndefined
)
_MARKER_PX = 11
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


@dataclass(frozen=True)
class Mark:
    """A named criterion, with a matplotlib colour and marker code."""

    name: str
    criterion: float
    colour: str
    marker: str


def explorer_html(
    noise_mean: float,
    noise_sd: float,
    signal_mean: float,
    signal_sd: float,
    marks: Sequence[Mark],
    unit: str = "dB",
    quantity: str = "Level",
) -> Markup:
    """Two normal distributions, a criterion to drag across them, and the ROC that it traces."""
    numbers = (noise_mean, noise_sd, signal_mean, signal_sd, *(mark.criterion for mark in marks))
    if not all(map(math.isfinite, numbers)) or min(noise_sd, signal_sd) <= 0:
        raise ValueError("Means, spreads and criteria must be finite, and spreads above 0.")
    drawn = [
        {
            "name": printable(mark.name),
            "criterion": float(mark.criterion),
            "colour": to_hex(mark.colour),
            "outline": marker_outline(mark.marker),
        }
        for mark in marks
    ]
    model = {
        "noise": {"mean": float(noise_mean), "sd": float(noise_sd)},
        "signal": {"mean": float(signal_mean), "sd": float(signal_sd)},
        "marks": drawn,
        "quantity": quantity,
        "unit": unit,
    }
    return Markup(TEMPLATES.get_template("explorer.html").render(model=model))


@cache
def marker_outline(marker: str) -> str:
    """The marker as SVG path data, so that it has the same shape as in the figures."""
    style = MarkerStyle(marker)
    to_screen = style.get_transform() + Affine2D().scale(_MARKER_PX, -_MARKER_PX)
    return "".join(
        "Z" if code == Path.CLOSEPOLY else _COMMANDS[code] + " ".join(f"{v:.2f}" for v in points)
        for points, code in style.get_path().iter_segments(to_screen, simplify=False)
    )
