"""Showing a page in the user's browser, where there is one."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_OPEN = "import sys, webbrowser; webbrowser.open(sys.argv[1])"


def open_page(page: Path | str) -> None:
    """Returns at once, and opens nothing where there is no screen: so print its address as well."""
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not has_screen and sys.platform not in ("win32", "darwin"):
        return
    # webbrowser waits for some browsers to close, so it runs apart from us and our terminal.
    # Without TERM it does not try text browsers.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    address = page.resolve().as_uri() if isinstance(page, Path) else page
    with suppress(OSError):
        subprocess.Popen(
            [sys.executable, "-I", "-c", _OPEN, address],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,
        )
