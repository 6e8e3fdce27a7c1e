"""A long session uses its pictures' memory again, which must not show."""

import importlib.util
import subprocess
import sys
from pathlib import Path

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
    assert sum(type(live).__name__ == "ImageStim" for live in gc.get_objects()) < 200
"""


def test_a_page_looks_the_same_after_hundreds_of_other_pictures(booth):
    subprocess.run([sys.executable, "-c", SCRIPT], env=booth.env, check=True, timeout=120)


def test_psychopy_still_waits_for_macos_by_the_class_that_the_display_removes():
    """No Mac is at hand, so this reads the source for what the display relies on."""
    package = Path(importlib.util.find_spec("psychopy").origin).parent
    source = (package / "visual/backends/pygletbackend.py").read_text("utf-8")
    assert source.count("self.refreshEventHandlerMacOS = RefreshEventHandlerMacOS.alloc()") == 1
    assert source.count("self.refreshEventHandlerMacOS = ") == 1
    assert "if hasattr(self, 'refreshEventHandlerMacOS'):" in source
