"""Other windows on the virtual booth's screen."""

import re
import sys
from itertools import count

from tests.booth.virtual import wait_for

_NUMBERS = count()
# X gives a new master a keyboard of its own, under a new number, as it does a replugged one.
_NEW_KEYBOARD = """
import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_int, c_ulong, c_void_p

class AddMaster(Structure):
    _fields_ = [("type", c_int), ("name", c_char_p), ("send_core", c_int), ("enable", c_int)]

x11, xi, xtest = (CDLL(f"lib{name}.so.6") for name in ("X11", "Xi", "Xtst"))
x11.XOpenDisplay.restype = c_void_p
display, count = c_void_p(x11.XOpenDisplay(None)), c_int()
xi.XIQueryDevice(display, 0, byref(count))
xi.XIChangeHierarchy(display, byref(AddMaster(1, b"replugged", 1, 1)), 1)
xi.XISetClientPointer(display, c_ulong(0), count.value + 2)  # Devices count from 2.
xtest.XTestFakeMotionEvent(display, 0, 500, 500, c_ulong(0))  # Its keys go where it points.
for is_down in (1, 0):
    xtest.XTestFakeKeyEvent(display, int(sys.argv[1]), is_down, c_ulong(0))
x11.XSync(display, 0)
"""


def start_window_manager(booth):
    booth.start("openbox")
    wait_for(lambda: "window id" in booth.call("xprop", "-root", "_NET_SUPPORTING_WM_CHECK"), "it")


def window_of(booth, name="twigsnap"):
    return booth.call("xdotool", "search", "--sync", "--name", f"^{name}$").split()[-1]


def focus(booth, window):
    booth.call("xdotool", "windowfocus", "--sync", window)


def press_on_new_keyboard(booth, key_code):
    booth.call(sys.executable, "-c", _NEW_KEYBOARD, key_code)


class OtherWindow:
    """It takes the focus as it opens, in a corner, and notes what is typed into it."""

    def __init__(self, booth):
        name = f"other-{next(_NUMBERS)}"
        self._log = booth.folder.parent / f"{booth.folder.name}-{name}.keys"
        with self._log.open("wb") as log:
            look = ("-name", name, "-geometry", "50x50+0+715", "-event", "keyboard")
            self.process = booth.start("stdbuf", "-oL", "xev", *look, stdout=log)
        self.window = booth.call(
            "xdotool", "search", "--sync", "--onlyvisible", "--name", f"^{name}$"
        ).split()[-1]
        focus(booth, self.window)

    def typed(self):
        return "".join(
            re.findall(r'XmbLookupString gives 1 bytes: \(..\) "(.)"', self._log.read_text())
        )
