"""The pages' templates, and the pieces that they share."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.plots.inline_svg import key_svg, plot_svg

TEMPLATES = Environment(
    loader=PackageLoader("analysis.report", "web"), autoescape=True, undefined=StrictUndefined
)


@cache
def parts() -> Any:
    shared = {"plot_svg": plot_svg, "key_svg": key_svg}
    return TEMPLATES.get_template("parts.html").make_module(shared)
