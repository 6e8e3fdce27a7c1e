"""Control characters in names, and levels beyond floating point, never spoil a report."""

import json
import re
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

from analysis import analyze
from tests.studies import refused, twigsnap


def svg_text(content):
    return "".join(ElementTree.fromstring(content).itertext())


@pytest.mark.slow
@pytest.mark.parametrize("people", [["ann\x1b"], ["ann\x1b", "bob\x9f"]])
def test_names_from_a_table(tmp_path, people):
    conditions = {"a\x01b": (44, 4, 20, 28), "a\x0bb": (38, 9, 9, 38), "<c\uffff>": (27, 21, 3, 45)}
    rows = [
        (person, name, hit + place, *rest)
        for place, person in enumerate(people)
        for name, (hit, *rest) in conditions.items()
    ]
    columns = ["participant", "condition", "hit", "miss", "fa", "cr"]
    analyze(pd.DataFrame(rows, columns=columns, dtype=object)).write(tmp_path)
    figures = "".join(svg_text(path.read_bytes()) for path in tmp_path.glob("figures/*.svg"))
    page = (tmp_path / "report.html").read_text("utf-8")
    inline = [svg_text(svg) for svg in re.findall(r"<svg class=.*?</svg>", page, re.DOTALL)]
    assert inline
    assert not set(page) & set("\x01\x0b\x1b\uffff")
    for shown in (r"a\x01b", r"a\x0bb"):
        assert shown in figures
        assert shown in page
    stored = json.loads((tmp_path / "results.json").read_text())["participants"][0]["conditions"]
    assert [condition["name"] for condition in stored] == list(conditions)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a file's name is always Unicode.")
def test_a_file_name_that_is_not_unicode(tmp_path):
    (tmp_path / "zo\udceb.csv").write_text("hit,miss,fa,cr\n8,2,3,7\n")
    analyze(tmp_path).write(tmp_path)
    assert r"zo\udceb" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("unit", [1e-320, 1e200])
def test_levels_that_cannot_be_squared_are_refused(unit):
    levels = [step * unit for step in (1, 2, 3, 4)]
    trials = pd.DataFrame({"stim": [0, 0, 1, 1], "resp": [0, 1, 0, 1], "level": levels})
    with refused("levels_out_of_range", line=4, column="level"):
        analyze(trials)


def test_the_protocols_name_in_the_power_figure(tmp_path):
    (tmp_path / "config.yaml").write_text(r'name: "a\x01 --> b"')
    sizes = ("--participants", 4, "--trials", 48, "--studies", 10)
    assert (
        twigsnap("power", "--config", tmp_path / "config.yaml", "--out", tmp_path, *sizes)[0] == 0
    )
    content = (tmp_path / "power.svg").read_bytes()
    ElementTree.fromstring(content)
    assert rb"a\x01" in content
