"""The teaching page: one offline file that needs no data."""

from pathlib import Path

from analysis.plots.description import styles_for
from analysis.report.explorer import TEMPLATES, Mark, explorer_html
from experiment.errors import TwigsnapError
from experiment.outputs.ownership import write_file

_SEPARATION = 2.0
_CRITERIA = {"jumpy": -2, "even-keeled": 1, "hungry": 3}
_HUNTERS = tuple(
    Mark(name, _CRITERIA[name], style.colour, style.marker)
    for name, style in styles_for(_CRITERIA).items()
)


def write_theory(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise TwigsnapError(f"{path} is not a name for a page. Give a file that ends in .html.")
    page = TEMPLATES.get_template("theory.html").render(
        explorer=explorer_html(0, 1, _SEPARATION, 1, _HUNTERS, unit=""), separation=_SEPARATION
    )
    write_file(path, page.encode(), "theory", "--out")
