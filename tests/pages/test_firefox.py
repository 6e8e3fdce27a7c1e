"""Both pages in Firefox."""

import time
import xml.etree.ElementTree as ET

import pytest
from scipy.stats import norm

from tests.browser import SCREENSHOTS, number
from tests.pages.firefox import firefox

pytestmark = pytest.mark.xdist_group("report")


def downloaded(folder, pattern):
    for _ in range(300):
        if files := [file for file in folder.glob(pattern) if file.stat().st_size]:
            return files[0]
        time.sleep(0.1)
    pytest.fail(f"no {pattern} was saved")


def test_the_report(report, crowd, tmp_path):
    path, results = report
    people = results["participants"]
    aucs = {person["id"]: person["roc"]["equal_variance"]["auc"] for person in people}
    with firefox(tmp_path) as browser:
        browser.open(path)
        stroke = """getComputedStyle($("#group .plot [stroke='#1f2529']")).stroke"""
        assert browser.value(stroke) == "rgb(236, 239, 241)"
        browser.press("#people th:nth-child(3) button")
        browser.press("#people a")
        browser.reload()
        worst = min(aucs, key=aucs.get)
        assert browser.text("#people a") == browser.text(".listener:target h2 bdi") == worst
        assert number(browser.text(":target [data-shows=auc]")) == round(aucs[worst], 3)
        browser.press(":target .explorer-densities", 0.5, 0.7)
        assert number(browser.text(":target [data-shows=criterion]")) > 1.5
        browser.screenshot(SCREENSHOTS / "report-firefox.png")
        browser.press(":target .explorer .saves button:last-child")
        assert downloaded(tmp_path, "*.png").read_bytes().startswith(b"\x89PNG")
        browser.press(":target .explorer .saves button")
        saved = ET.parse(downloaded(tmp_path, "*.svg")).getroot()
        assert worst in "".join(saved.itertext())
        assert {"rgb(31, 37, 41)"} < {shape.get("stroke") for shape in saved.iter()}

        browser.open(crowd)
        browser.press("#people a")
        browser.wait_for(":target .explorer-slider")
        assert browser.text(":target [data-shows=auc]") == browser.text(":target .lead").split()[1]


def test_the_lesson(theory, tmp_path):
    with firefox(tmp_path) as browser:
        browser.open(theory)
        browser.press("#separation .separation input", 0.7, 0.3)
        separation = number(browser.text("#separation .separation b"))
        assert separation == pytest.approx(-2, abs=0.2)
        auc = number(browser.text("#separation [data-shows=auc]"))
        assert auc == round(norm.cdf(separation / 2**0.5), 4)
        browser.press("#separation tbody tr:last-child button")
        assert browser.text("#separation [data-shows=false-alarms]") == "0.159"
        browser.screenshot(SCREENSHOTS / "theory-firefox.png")
        browser.press("[data-pairs='1']")
        assert browser.text("#pairs [data-shows=pairs]") == "1"
