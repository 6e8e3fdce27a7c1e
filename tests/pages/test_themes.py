"""Both pages stay readable where the browser or the system changes their colours."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.browser import SCREENSHOTS, chromium, visit

pytestmark = pytest.mark.xdist_group("report")
DARK, FORCED = {"color_scheme": "dark"}, {"forced_colors": "active"}
DARKENS = ["--blink-settings=forceDarkModeEnabled=true"]
MODES = {
    "light": ([], {}, False),
    "dark": ([], DARK, True),
    "darkened": (DARKENS, DARK, True),
    "darkened-on-a-light-system": (DARKENS, {}, True),
    "forced-dark": ([], DARK | FORCED, True),
    "forced-light": ([], FORCED, False),
}
MIDDLE = """path => {
    const point = path.getPointAtLength(0.7 * path.getTotalLength());
    const {x, y} = point.matrixTransform(path.getScreenCTM());
    return [x, y];
}"""


def contrast_of(page, path):
    """Return WCAG 2's ratio between a line and what lies around it, and the page's luminance."""
    path.scroll_into_view_if_needed()
    x, y = (round(2 * css_px) for css_px in path.evaluate(MIDDLE))
    rgb = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB")) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722]
    around = luminance[y - 8 : y + 9, x - 8 : x + 9] + 0.05
    return around.max() / around.min(), luminance[2, 2]


@pytest.mark.parametrize("mode", MODES)
def test_the_roc_stands_out_and_chance_does_not(report, theory, mode):
    flags, options, is_dark = MODES[mode]
    lines = {
        report[0]: ("#group .plot [stroke='#1f2529']", "#group .plot [stroke-dasharray='1.2 3']"),
        theory: (".explorer-roc .curve", ".explorer-roc .guide"),
    }
    with chromium(*flags) as browser:
        for path, selectors in lines.items():
            with visit(browser, path, device_scale_factor=2, **options) as page:
                (fit, paper), (chance, _) = (
                    contrast_of(page, page.locator(line).first) for line in selectors
                )
                page.screenshot(path=SCREENSHOTS / f"{path.stem}-{mode}.png")
            assert fit > 10
            assert 1.5 < chance < fit / 1.3
            assert is_dark == (paper < 0.05)
