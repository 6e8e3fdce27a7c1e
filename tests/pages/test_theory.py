"""The teaching page and its interactive criterion, in a real browser, against SciPy."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from scipy.stats import binomtest, norm

from analysis.report.explorer import Mark, explorer_html
from analysis.report.theory import write_theory
from experiment.errors import TwigsnapError
from tests.browser import DESKTOP, PHONE, chromium, scrolls_sideways, visit

pytestmark = pytest.mark.xdist_group("theory")
SCREENSHOTS = Path(__file__).parents[2] / "screenshots"
# Park and Miller's generator in place of the browser's, which cannot be seeded.
SEED = """() => {
    let state = 20240607;
    Math.random = () => (state = state * 48271 % 2147483647) / 2147483647;
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def theory(tmp_path_factory):
    path = tmp_path_factory.mktemp("theory") / "theory.html"
    write_theory(path)
    return path


def shown(page, name):
    text = page.inner_text(f'[data-shows="{name}"]')
    return float(text.replace("−", "-").replace(",", "").removesuffix(" dB"))


def assert_rates(page, criterion, signal, noise=(0, 1)):
    assert shown(page, "criterion") == pytest.approx(criterion)
    assert shown(page, "hits") == round(norm.sf(criterion, *signal), 3)
    assert shown(page, "false-alarms") == round(norm.sf(criterion, *noise), 3)


def draw(page, button, total):
    page.get_by_role("button", name=button, exact=True).press("Enter")
    page.locator('[data-shows="pairs"]').get_by_text(f"{total:,}", exact=True).wait_for()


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
    with pytest.raises(TwigsnapError, match=r"ends in \.html"):
        write_theory(config)
    assert config.read_text() == "name: mine"


def test_it_starts_at_the_worked_case_and_follows_the_mouse(browser, theory):
    with visit(browser, theory) as page:
        assert shown(page, "auc") == shown(page, "area") == 0.9214
        rows = page.locator(".explorer-marks tbody tr").all_inner_texts()
        assert [row.split() for row in rows] == [
            ["jumpy", "−2.0", "1.000", "0.977"],
            ["even-keeled", "1.0", "0.841", "0.159"],
            ["hungry", "3.0", "0.159", "0.001"],
        ]
        marks = page.locator(".explorer-densities .explorer-mark").all()
        jumpy, even, hungry = (b["x"] + b["width"] / 2 for b in (m.bounding_box() for m in marks))
        height = marks[0].bounding_box()["y"] + 80
        page.mouse.move(even, height)
        page.mouse.down()
        for across, criterion in ((hungry, 3), ((jumpy + even) / 2, -0.5), (0, -4)):
            page.mouse.move(across, height, steps=3)
            assert_rates(page, criterion, (2, 1))
        page.mouse.move((even + hungry) / 2, height)
        page.mouse.up()
        page.mouse.move(jumpy, height)
        assert_rates(page, 2, (2, 1))
        frame, ring = page.locator(".explorer-roc rect"), page.locator(".explorer-roc circle")
        left, top, side = (float(frame.get_attribute(name)) for name in ("x", "y", "width"))
        assert float(ring.get_attribute("cx")) == pytest.approx(left + side * norm.sf(2))
        assert float(ring.get_attribute("cy")) == pytest.approx(top + side / 2)


def test_the_keyboard_alone_works_it(browser, theory):
    with visit(browser, theory) as page:
        for key in ("Tab", "ArrowLeft", "ArrowLeft", "Tab", "PageDown", "ArrowRight"):
            page.keyboard.press(key)
        assert_rates(page, 0.1, (1.8, 1))
        assert shown(page, "auc") == shown(page, "area") == round(norm.cdf(1.8 / 2**0.5), 4)
        assert page.locator(".separation b").all_inner_texts() == ["1.8", "1.8"]
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        assert_rates(page, -2, (1.8, 1))
        for key in ("Tab", "Tab", "Tab", "Home", "Tab", "Space"):
            page.keyboard.press(key)
        assert (shown(page, "auc"), shown(page, "pairs")) == (0.5, 1)


def test_picking_the_louder_converges_on_the_area(browser, theory):
    with visit(browser, theory, reduced_motion="reduce") as page:
        page.evaluate(SEED)
        for separation in (0, 0.7, 2):
            page.locator(".pairs .separation input").fill(str(separation))
            assert shown(page, "pairs") == 0
            for total in (10_000, 20_000, 30_000):
                draw(page, "Draw 10,000", total)
            right = int(shown(page, "right"))
            assert binomtest(right, 30_000, norm.cdf(separation / 2**0.5)).pvalue > 0.001
            assert shown(page, "share") == pytest.approx(right / 30_000, abs=5.1e-5)
            end = float(page.get_attribute(".course circle", "cy"))
            truth = page.locator(".course .truth").evaluate("line => line.getBBox().y")
            assert end == pytest.approx(truth, abs=3)
        page.get_by_role("button", name="Start again").click()
        assert shown(page, "pairs") == 0


@pytest.mark.parametrize(("name", "device"), [("desktop", DESKTOP), ("phone", PHONE)])
def test_it_fits_the_screen(browser, theory, name, device):
    with visit(browser, theory, device) as page:
        page.evaluate(SEED)
        draw(page, "Draw 100", 100)
        assert not scrolls_sideways(page)
        page.emulate_media(reduced_motion="reduce")
        draw(page, "Draw 10,000", 10_100)
        page.screenshot(path=SCREENSHOTS / f"theory-{name}.png", full_page=True)
        for separation in ("0", "5"):
            page.locator(".separation input").first.fill(separation)
            assert not scrolls_sideways(page)


def test_a_study_s_own_levels_and_names_on_a_phone(browser, tmp_path):
    names = ["</script><img src=x onerror=alert(1)>", "\"'{{ 7 * 7 }}&amp;", "W" * 40]
    marks = [Mark(name, 53 + 3 * place, "C0", "D") for place, name in enumerate(names)]
    path = tmp_path / "explorer.html"
    head = (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    )
    path.write_text(head + str(explorer_html(52, 4, 60, 5, marks)), encoding="utf-8")
    with visit(browser, path, PHONE) as page:
        assert page.locator("bdi").all_inner_texts() == names
        assert page.locator(".explorer-roc title").all_text_contents() == names
        assert page.locator("img").count() == 0
        assert not scrolls_sideways(page)
        page.locator("button").last.tap()
        assert_rates(page, 59, (60, 5), (52, 4))
        assert shown(page, "auc") == round(norm.cdf(8 / 41**0.5), 4)
