"""What a script sees on its own Axes, and one description in both renderers."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from analysis import stats
from analysis.plots.description import Axis, Guide, Panels, Placeholder, Plot, Points
from analysis.plots.figure_files import figure_bytes
from analysis.plots.inline_svg import plot_svg

FIT = stats.fit_roc([40, 30], [10, 20], [20, 5], [30, 45])


@pytest.fixture
def ax():
    axes = Figure().subplots()
    axes.set_prop_cycle(color=["red", "green", "blue"])
    return axes


def test_the_statistics_do_not_import_matplotlib():
    code = "import sys, analysis.stats; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rocs_overlay_in_the_colours_of_the_axes(ax):
    group = stats.group_roc([FIT, stats.fit_roc(40, 10, 10, 40)])
    for result in (FIT, stats.ideal_observer(0, 1, 1, 1), group):
        assert result.plot(ax) is ax
    curves, labels = ax.get_legend_handles_labels()
    assert [curve.get_color() for curve in curves] == ["red", "green", "blue"]
    assert labels[1] == "Ideal observer, AUC 0.760"
    assert ax.lines[1].get_color() == "red"
    assert ax.lines[1].get_xydata().tolist() == [[0.4, 0.8], [0.1, 0.6]]
    assert ax.collections[0].get_facecolor().tolist() == [[0, 0, 1, 0.2]]
    assert (ax.get_xlim(), ax.get_ylim(), ax.get_aspect(), ax.get_title()) == (
        (0, 1),
        (0, 1),
        1,
        "",
    )


def test_a_z_roc_leaves_earlier_lines_in_view(ax):
    ax.plot([0, 9], [0, 9])
    assert FIT.plot(ax, z=True).get_xlim()[1] >= 9


def test_names_of_conditions_reach_the_legend_as_text(ax):
    names = ["_a"] * 3 + [r"$\b$"] * 3
    fit = stats.fit_psychometric([1, 2, 3] * 2, [2, 9, 17] * 2, n_trials=[20] * 6, condition=names)
    assert [text.get_text() for text in fit.plot(ax).legend().texts] == [" _a", r"\$\b\$"]
    ax.figure.draw_without_rendering()


def test_the_course_of_the_criterion_has_its_intervals(ax):
    course = stats.criterion_course([1, 1, 2, 2], [0, 1, 0, 1], [0, 1, 1, 1], bins=2)
    line, _, (bars,) = course.plot(ax).containers[0]
    assert line.get_xydata() == pytest.approx(np.array([[1, 0], [2, -0.67449]]), abs=1e-5)
    half_width = 1.959964 * course.c_se[0]
    assert bars.get_segments()[0][:, 1] == pytest.approx([-half_width, half_width])


def test_one_description_is_drawn_in_a_page_and_in_a_file():
    series = Points([0, 1], [0, 1], y_intervals=[None, (0.5, 1)], label="<$x$>", joined=True)
    unit = Axis.of_rate("Rate")
    plot = Plot("name", "Title", "", unit, unit, [Guide((0, 0.5), (9, 0.5)), series], aspect=1)
    # The frame runs from (50, 288) to (328, 10).
    paths = [each.get("d") for each in ElementTree.fromstring(plot_svg(plot)).findall("path")]
    assert paths[1:] == ["M50 149 328 149", "M328 149 328 10M50 288 328 10"]
    files, _ = figure_bytes(Panels("Both", [plot, Placeholder("Other", "None.")], "Key"), "")
    shown = {text.strip() for text in ElementTree.fromstring(files["svg"]).itertext()}
    assert {"Both", "Title", "Other", "None.", "Key", "<$x$>"} <= shown
