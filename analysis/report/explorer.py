"""The interactive criterion: a fragment of HTML that needs nothing from outside itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.colors import to_hex

from analysis.plots.inline_svg import marker_outline
from analysis.printable import printable

TEMPLATES = Environment(
    loader=PackageLoader("analysis.report", ""), autoescape=True, undefined=StrictUndefined
)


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
