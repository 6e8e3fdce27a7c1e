"""The teaching page and its interactive criterion, in a real browser, against SciPy."""

import itertools
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from analysis.report.theory import write_theory
from tests.browser import (
    DESKTOP,
    PHONE,
    SCREENSHOTS,
    number,
    rows_of,
    scrolls_sideways,
    shown,
    swipe,
    visit,
)
from tests.studies import refused

pytestmark = pytest.mark.xdist_group("report")
PROJECTOR = {"viewport": {"width": 1920, "height": 1080}}
SMALL_PROJECTOR = {"viewport": {"width": 1024, "height": 768}}
# Park and Miller's generator in place of the browser's, which cannot be seeded.
SEED = """{
    let state = 20240607;
    Math.random = () => (state = state * 48271 % 2147483647) / 2147483647;
}"""
# Keeps the peak of each block of samples that the page sends to the loudspeaker.
RECORD = """
window.peaks = [];
window.AudioContext = class extends AudioContext {
    get destination() {
        if (!this.tap) {
            this.tap = this.createScriptProcessor(4096, 1, 1);
            this.tap.onaudioprocess = ({ inputBuffer }) =>
                peaks.push(Math.max(...inputBuffer.getChannelData(0).map(Math.abs)));
            this.tap.connect(super.destination);
        }
        return this.tap;
    }
};"""


def assert_rates(part, criterion, separation):
    assert shown(part, "criterion") == pytest.approx(criterion)
    assert shown(part, "hits") == round(norm.sf(criterion, separation), 3)
    assert shown(part, "false-alarms") == round(norm.sf(criterion), 3)


def draw(page, button, total):
    page.get_by_role("button", name=button, exact=True).press("Enter")
    page.locator('#pairs [data-shows="pairs"]').get_by_text(f"{total:,}", exact=True).wait_for()


def separate(part, separation):
    part.locator(".separation input").fill(str(separation))


def heard_dbfs(page, button):
    """Return the peak of each snap that the button plays."""
    page.evaluate("peaks.length = 0")
    page.get_by_role("button", name=button).click()
    page.wait_for_function("""document.querySelector(".verdict").textContent !== "Listen…"
        && peaks.some(Boolean) && !peaks.slice(-2).some(Boolean)""")
    runs = itertools.groupby(page.evaluate("peaks"), bool)
    return [20 * np.log10(max(run)) for sounds, run in runs if sounds]


def test_the_command_writes_the_page_and_prints_its_path(tmp_path):
    screenless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "twigsnap", "theory"]
    done = subprocess.run(command, cwd=tmp_path, env=screenless, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert str(tmp_path.resolve() / "theory.html") in done.stdout
    assert "area theorem" in (tmp_path / "theory.html").read_text(encoding="utf-8")


def test_another_kind_of_file_is_never_replaced(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("name: mine")
    with refused("not_a_page_name", file=str(config)):
        write_theory(config)
    assert config.read_text() == "name: mine"


def test_it_starts_at_the_worked_case_and_follows_the_mouse(browser, theory):
    with visit(browser, theory) as page:
        part = page.locator("#criterion")
        assert shown(part, "auc") == 0.9214
        assert rows_of(part) == [
            ["jumpy", "−2.00", "1.000", "0.977"],
            ["even-keeled", "1.00", "0.841", "0.159"],
            ["hungry", "3.00", "0.159", "0.001"],
        ]
        part.locator(".explorer-slider").scroll_into_view_if_needed()
        marks = part.locator(".explorer-densities .explorer-mark").all()
        jumpy, even, hungry = (b["x"] + b["width"] / 2 for b in (m.bounding_box() for m in marks))
        height = marks[0].bounding_box()["y"] + 80
        page.mouse.move(even, height)
        page.mouse.down()
        for across, criterion in ((hungry, 3), ((jumpy + even) / 2, -0.5), (0, -4)):
            page.mouse.move(across, height, steps=3)
            assert_rates(part, criterion, 2)
        page.mouse.move((even + hungry) / 2, height)
        page.mouse.up()
        page.mouse.move(jumpy, height)
        assert_rates(part, 2, 2)
        frame, ring = part.locator(".explorer-roc rect"), part.locator(".explorer-roc circle")
        left, top, side = (float(frame.get_attribute(name)) for name in ("x", "y", "width"))
        assert float(ring.get_attribute("cx")) == pytest.approx(left + side * norm.sf(2))
        assert float(ring.get_attribute("cy")) == pytest.approx(top + side / 2)


def test_the_keyboard_alone_works_it(browser, theory):
    with visit(browser, theory) as page:
        for key in ("Tab", "PageDown", "ArrowRight"):
            page.keyboard.press(key)
        assert_rates(page.locator("#criterion"), 0.1, 2)
        for key in (*["Tab"] * 4, "ArrowLeft", "ArrowLeft", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        assert_rates(page.locator("#separation"), -2, 1.8)


@pytest.mark.parametrize("separation", [-5, -2, 0, 0.3, 5])
def test_the_hunters_names_hold_at_any_separation(browser, theory, separation):
    with visit(browser, theory) as page:
        part = page.locator("#separation")
        separate(part, separation)
        assert shown(part, "auc") == round(norm.cdf(separation / 2**0.5), 4)
        jumpy, even, hungry = ([*map(number, row[2:])] for row in rows_of(part))
        assert min(jumpy) > 0.97
        assert sum(even) == pytest.approx(1, abs=0.0011)
        assert max(hungry) < 0.16
        assert_rates(part, separation / 2, separation)
        assert shown(page.locator("#criterion"), "auc") == 0.9214


def test_a_student_hears_the_pair_that_the_page_scores_and_it_starts_quietly(browser, theory):
    with visit(browser, theory, script=SEED + RECORD) as page:
        part, right = page.locator("#listening"), 0
        page.locator("[data-pick='0']").click(force=True)
        assert (page.evaluate("peaks"), shown(part, "pairs")) == ([], 0)
        assert heard_dbfs(page, "Test snap") == pytest.approx([-30], abs=1)
        separate(part, 0.5)
        for _ in range(5):
            first, second = heard_dbfs(page, "Play a pair")
            page.click(f"[data-pick='{int(second > first)}']")
            verdict = page.inner_text(".verdict")
            assert verdict.startswith("Right") == ("louder" in verdict)
            gap_db = float(re.search(r"([\d.]+) dB", verdict)[1])
            assert gap_db == pytest.approx(abs(first - second), abs=0.5)
            right += verdict.startswith("Right")
        assert 0 < right < 5
        assert shown(part, "share") == shown(part, "louder") == right / 5
        assert shown(part, "area") == round(norm.cdf(0.5 / 2**0.5), 4)
        # The loudest that it can get: full volume, the widest separation, and a freak draw.
        separate(part, 5)
        page.get_by_label("Volume").fill("12")
        page.evaluate(
            "() => { const draws = [1 - 1e-15, 0.25]; Math.random = () => draws.shift() ?? 0; }"
        )
        assert max(heard_dbfs(page, "Play a pair")) == pytest.approx(-4, abs=1)


def test_picking_the_louder_converges_on_the_area(browser, theory):
    with visit(browser, theory, script=SEED, reduced_motion="reduce") as page:
        part = page.locator("#pairs")
        for separation in (-1, 0, 2):
            separate(part, separation)
            assert shown(part, "pairs") == 0
            for total in (10_000, 20_000, 30_000):
                draw(page, "Draw 10,000", total)
            right = int(shown(part, "right"))
            assert binomtest(right, 30_000, norm.cdf(separation / 2**0.5)).pvalue > 0.001
            assert shown(part, "share") == pytest.approx(right / 30_000, abs=5.1e-5)
            end = float(page.get_attribute(".course circle", "cy"))
            truth = page.locator(".course .truth").evaluate("line => line.getBBox().y")
            assert end == pytest.approx(truth, abs=3)
        part.get_by_role("button", name="Start again").click()
        assert shown(part, "pairs") == 0
        separate(part, -1)
        assert shown(part, "pairs") == 30_000


def test_a_scroll_changes_nothing_and_a_drag_or_a_tap_does(browser, theory):
    def values():
        return page.locator("input").evaluate_all("all => all.map(input => input.value)")

    with visit(browser, theory, PHONE, reduced_motion="reduce") as page:
        draw(page, "Draw 100", 100)
        before = values()
        for slider in page.locator("input, .explorer-densities").all():
            swipe(page, slider, 6, -100)
            assert slider.bounding_box()["y"] + slider.bounding_box()["height"] / 2 < 280
        assert values() == before
        assert shown(page.locator("#pairs"), "pairs") == 100
        for slider in page.locator("input").all():
            was = float(slider.input_value())
            swipe(page, slider, -70, 3, start=0.6)
            dragged = float(slider.input_value())
            box = slider.bounding_box()
            page.touchscreen.tap(box["x"] + 0.85 * box["width"], box["y"] + box["height"] / 2)
            assert dragged < was < float(slider.input_value())


@pytest.mark.parametrize(
    ("name", "device", "roc_px", "label_px"),
    [
        ("phone", PHONE, 190, 13),
        ("desktop", DESKTOP, 400, 16),
        ("small-projector", SMALL_PROJECTOR, 380, 15),
        ("projector", PROJECTOR, 520, 21),
    ],
)
def test_each_exercise_fits_the_screen_and_no_labels_collide(
    browser, theory, name, device, roc_px, label_px
):
    collisions = """plots => plots.flatMap(plot => {
        const texts = [...plot.querySelectorAll("text:not([display=none])")];
        const meet = (a, b) => a.left < b.right && b.left < a.right
            && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
        return texts.filter(one => {
            const box = one.getBoundingClientRect();
            return box.left < 0 || box.right > innerWidth
                || texts.some(other => other !== one && meet(box, other.getBoundingClientRect()));
        }).map(text => text.textContent);
    })"""
    with visit(browser, theory, device, script=SEED, reduced_motion="reduce") as page:
        roc = page.locator(".explorer-roc").first
        assert roc.bounding_box()["width"] > roc_px
        size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
        assert roc.locator("text").first.evaluate(size) > label_px
        for separation, key in itertools.product((-5, 0, 5), ("Home", "End")):
            for part in page.locator("#separation, #listening, #pairs").all():
                separate(part, separation)
            page.locator("#separation .explorer-slider").press(key)
            page.get_by_role("button", name="Draw 10,000").click()
            assert page.locator(".plot.live").evaluate_all(collisions) == []
            assert not scrolls_sideways(page)
            for exercise in page.locator("#separation > div, .game").all():
                assert exercise.bounding_box()["height"] <= device["viewport"]["height"]
        page.screenshot(path=SCREENSHOTS / f"theory-{name}.png", full_page=True)


def test_without_scripts_it_has_the_worked_case_and_nothing_dead(browser, theory):
    with visit(browser, theory, java_script_enabled=False) as page:
        assert page.locator("button:visible, input:visible").count() == 0
        assert page.locator(".plot:visible").count() == 2
        text = page.inner_text("main")
        assert "hungry: hit rate 0.159, false-alarm rate 0.001" in text
        assert "AUC 0.9214" in text
        page.screenshot(path=SCREENSHOTS / "theory-no-scripts.png", full_page=True)
