"""The report in a real browser."""

import xml.etree.ElementTree as ET
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import norm

from analysis import analyze
from tests.browser import PHONE, chromium, scrolls_sideways, visit
from tests.studies import add, protocol_of, simulate

pytestmark = pytest.mark.xdist_group("report")
SCREENSHOTS = Path(__file__).parents[2] / "screenshots"
HOSTILE = ["</script><img src=x onerror=alert(1)>", "=1+1", "$x^{$", "_hidden", "{{ 7*7 }} 虎"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    simulate(root / "data", protocol_of(), 6)
    add(root / "data", "sim-reversed", protocol_of(), behaviour="reversed")
    study = analyze(root / "data")
    study.write(root / "out")
    return root / "out" / "report.html", study.to_dict()


def test_findings_come_first_and_agree_with_the_results(browser, report):
    path, results = report
    with visit(browser, path) as page:
        assert page.locator("h2").first.inner_text() == "Findings"
        auc = results["group"]["means"]["auc"]
        low, high = auc["mean_ci"]
        findings = page.inner_text("#findings")
        assert f"{auc['mean']:.3f} (95% CI {low:.3f} to {high:.3f})" in findings
        assert page.locator(".finding:visible").count() == 4
        assert [text[:9] for text in page.locator(".banner").all_inner_texts()] == [
            "Simulated",
            "Uncalibra",
        ]
        assert "sim-reversed: Reversed keys" in page.inner_text("#exclusions")
        page.click(".listener summary")
        titles = page.locator(".listener").first.locator("figure h4").all_inner_texts()
        assert {"ROC", "jumpy", "even-keeled", "hungry"} <= set(titles)
        page.screenshot(path=SCREENSHOTS / "report.png", full_page=True)


def test_a_condition_has_one_colour_and_marker_throughout(browser, report):
    with visit(browser, report[0]) as page:
        signs = (
            page.locator(".keys li", has_text="hungry")
            .locator("svg")
            .evaluate_all("signs => signs.map(each => each.innerHTML)")
        )
        assert len(signs) > 10
        assert len(set(signs)) == 1
        colour = (
            page.locator(".explorer-marks button", has_text="hungry")
            .locator("path")
            .get_attribute("fill")
        )
        assert colour.upper() in signs[0]


def test_a_point_is_drawn_where_its_rates_say(browser, report):
    path, results = report
    with visit(browser, path) as page:
        plot = page.locator("#group .plot").first
        chance = plot.locator("path[stroke='#c9ced2']").bounding_box()
        mark = plot.locator("g[fill='#009E73'][opacity='1'] path").bounding_box()
    means = results["group"]["conditions"][1]
    across = (mark["x"] + mark["width"] / 2 - chance["x"]) / chance["width"]
    up = 1 - (mark["y"] + mark["height"] / 2 - chance["y"]) / chance["height"]
    wanted = means["false_alarm_rate"]["mean"], means["hit_rate"]["mean"]
    assert (across, up) == pytest.approx(wanted, abs=0.01)


def test_the_criterion_moves_by_keyboard_over_the_studys_own_levels(browser, report):
    with visit(browser, report[0]) as page:
        page.focus(".explorer-slider")
        for _ in range(2):
            page.keyboard.press("ArrowRight")
        level = float(page.inner_text("[data-shows=criterion]").split()[0])
        assert 56 < level < 59
        hits = float(page.inner_text("[data-shows=hits]"))
        assert hits == pytest.approx(norm.sf(level, 60, 4), abs=0.01)
        assert page.locator(".explorer-marks tbody tr").count() == 3


def test_it_fits_a_phone_and_prints_every_listener(browser, report):
    with visit(browser, report[0], PHONE) as page:
        page.click(".listener summary")
        assert not scrolls_sideways(page)
        page.screenshot(path=SCREENSHOTS / "report-phone.png", full_page=True)
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator(".listener[open]").count() == 7
        assert page.locator("details:not([open])").count() == 0


@pytest.mark.filterwarnings("ignore:No installed font")
def test_names_stay_text_in_the_page_the_figures_and_the_tables(browser, tmp_path):
    rows = [
        (person, name, 8 + i + j % 2, 3 + j, 4, 9 + i * j)
        for i, person in enumerate(HOSTILE[:3])
        for j, name in enumerate(HOSTILE)
    ]
    table = pd.DataFrame(rows, columns=["subject", "condition", "hit", "miss", "fa", "cr"])
    analyze(table).write(tmp_path)
    with visit(browser, tmp_path / "report.html", PHONE) as page:
        keys = page.locator("#group .keys").first.locator("bdi").all_inner_texts()
        assert keys[1:] == HOSTILE
        assert page.locator("img").count() == 0
        assert not scrolls_sideways(page)
    drawn = {
        text.strip() for text in ET.parse(tmp_path / "figures" / "roc.svg").getroot().itertext()
    }
    assert set(HOSTILE) <= drawn
    written = pd.read_csv(tmp_path / "conditions.csv")
    assert "'=1+1" in set(written["name"]) & set(written["id"])
