"""A long session uses its pictures' memory again, which must not show."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.xdist_group("booth")

SCRIPT = """
import gc
from PIL import ImageGrab
from experiment.rigs.base import KeyLabel, Page
from experiment.rigs.lab.shapes import Text, page_shapes
from experiment.rigs.lab.typesetter import Typesetter
from experiment.rigs.lab.display import Display

def picture(display):
    for _ in range(3):
        display.draw(page_shapes(Page("Title", "Body", "Footer", labels=(KeyLabel("f", "Tiger"),))))
    return ImageGrab.grab(xdisplay="")

with Display(Typesetter("auto", []), windowed=False) as display:
    first = picture(display)
    display.prepare(Text(f"Score: {points}", 800, 40, 300, 40, 24) for points in range(400))
    assert picture(display) == first
    assert len(first.getcolors(10_000)) > 50
    assert sum(type(each).__name__ == "ImageStim" for each in gc.get_objects()) < 200
"""


def test_a_page_looks_the_same_after_hundreds_of_other_pictures(booth):
    subprocess.run([sys.executable, "-c", SCRIPT], env=booth.env, check=True, timeout=120)
