"""The teaching page: one offline file that needs no data."""

import math
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from analysis.formatting import compact, fixed
from analysis.plots.plot import Layer, Line, Plot, Points, styles_for
from analysis.report.explorer import mark
from analysis.report.person_plots import bells
from analysis.report.templates import TEMPLATES, parts
from analysis.topics.shared.curves import model_curve, roc_plot
from analysis.topics.shared.evidence import Spread
from experiment.errors import TwigsnapError
from experiment.outputs import write_file
from stimuli.snap import snap

_SEPARATION, _WIDEST, _STEP = 2.0, 5, 0.1
_SNAP_RATE_HZ = 48_000


def write_theory(path: Path) -> None:
    """Write the lesson to a file whose name ends in .html."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise TwigsnapError(
            "not_a_page_name",
            f"{path} is not a name for a page. Give a file that ends in .html.",
            file=str(path),
        )
    criteria = _criteria(_SEPARATION)
    view = {
        "noise": vars(Spread(0, 1)),
        "signal": vars(Spread(_SEPARATION, 1)),
        "marks": [
            mark(name, criteria[name], style) for name, style in styles_for(criteria).items()
        ],
    }
    separations = np.arange(-_WIDEST, _WIDEST + _STEP / 2, _STEP).tolist()
    wave = snap(_SNAP_RATE_HZ, seed=0)
    samples = wave / abs(wave).max()
    page = TEMPLATES.get_template("theory.html").render(
        parts=parts(),
        view=view,
        slider={"min": -_WIDEST, "max": _WIDEST, "step": _STEP, "value": _SEPARATION},
        separation_text=compact(_SEPARATION),
        lesson={
            "criteria": [[round(at, 2) for at in _criteria(gap).values()] for gap in separations],
            "snap": {"rateHz": _SNAP_RATE_HZ, "samples": samples.round(4).tolist()},
        },
        still_figures=_still_figures(criteria),
    )
    write_file(path, page.encode(), "theory", "--out")


def _criteria(separation: float) -> dict[str, float]:
    """Return the hunters' criteria. The outer two lie beyond both means, so their names hold."""
    low, high = sorted((0, separation))
    return {"jumpy": low - 2, "even-keeled": separation / 2, "hungry": high + 1}


def _still_figures(criteria: dict[str, float]) -> list[Plot]:
    """Return the worked case, for a browser that runs no scripts."""
    styles, auc = styles_for(criteria), float(ndtr(_SEPARATION / math.sqrt(2)))
    cuts = [([at], styles[name], name) for name, at in criteria.items()]
    sources = Spread(0, 1), Spread(_SEPARATION, 1)
    layers: list[Layer] = [Line(*model_curve(auc), label=f"ROC, AUC {fixed(auc, 4)}")]
    for name, at in criteria.items():
        false_alarms, hits = ndtr([-at, _SEPARATION - at])
        label = f"{name}: hit rate {fixed(hits, 3)}, false-alarm rate {fixed(false_alarms, 3)}"
        layers.append(Points([false_alarms], [hits], styles[name], label=label))
    return [
        bells("", "Three hunters' criteria", "", sources, cuts, "Level, in standard deviations"),
        roc_plot("", "Their ROC", "", layers),
    ]
