"""Pages in a real, headless Chromium: the system's, found on PATH."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

SCREENSHOTS = Path(__file__).parents[1] / "screenshots"
DESKTOP = {"viewport": {"width": 1200, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium(*flags):
    """Start Chromium. Hold it in a module-scoped fixture: only one can be open at a time."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*OFFLINE, *flags])


@contextmanager
def visit(browser, path, device=DESKTOP, script="", **options):
    """Open the page. Leaving fails if it logged an error or asked for any other file."""
    address, problems = path.resolve().as_uri(), []

    def admit(route):
        if route.request.url.partition("?")[0] == address:
            route.continue_()
        else:
            problems.append(f"asked for {route.request.url}")
            route.abort()

    with browser.new_context(**device, **options) as context:
        context.route("**/*", admit)
        context.add_init_script(script)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.goto(address)
        yield page
    assert not problems, problems


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


def swipe(page, target, across, down, start=0.3):
    """Drag a finger, as a touch screen reports one, from that share of the target's width."""
    target.evaluate("element => element.scrollIntoView({block: 'center'})")
    box, session = target.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
    for step in range(11):
        point = {"x": x + across * step / 10, "y": y + down * step / 10}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    # At rest before it lifts, or the page would glide on.
    page.wait_for_timeout(150)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def shown(part, name):
    """Return the number that an interactive figure shows under that name."""
    return number(part.locator(f'[data-shows="{name}"]').inner_text())


def verdicts(page):
    """Return the verdict of each finding at the head of a report, by its ID."""
    pairs = "findings => findings.map(({dataset}) => [dataset.id, dataset.verdict])"
    return dict(page.locator("#findings .finding").evaluate_all(pairs))


def rows_of(table):
    return [row.split("\t") for row in map(tidy, table.locator("tbody tr").all_inner_texts())]


def tidy(row):
    return row.replace("\n", "").replace("\xa0", " ")
