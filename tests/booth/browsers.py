"""A real browser's window in the virtual booth, with no automation attached."""

import shutil
import time

from tests.booth.virtual import wait_for
from tests.browser import OFFLINE
from tests.pages.firefox import write_profile


def open_in_booth(booth, browser, address):
    """Open a browser, and return its process once the page has the keyboard."""
    (profile := booth.folder / f"{browser}-profile").mkdir()
    if browser == "firefox":
        write_profile(profile)
        program = shutil.which("firefox-esr") or "firefox"
        command = (
            program,
            "--no-remote",
            "--profile",
            profile,
            "--width=1024",
            "--height=768",
            address,
        )
    else:
        command = (
            *("chromium", *OFFLINE, "--no-sandbox", "--test-type", "--disable-gpu"),
            *("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"),
            *(f"--user-data-dir={profile}", "--window-position=0,0", "--window-size=1024,768"),
            address,
        )
    process = booth.start(*command)

    def shows_the_page():
        # The gold of its title, on the booth's dark background.
        colours = {colour for _, colour in booth.look().getcolors(2**24)}
        return {(0xF2, 0xC7, 0x5C), (0x15, 0x1B, 0x20)} <= colours or time.sleep(0.2)

    wait_for(shows_the_page, "the page")
    # There is no window manager to give it the focus.
    window = booth.call("xdotool", "search", "--onlyvisible", "--name", "twigsnap").split()[-1]
    booth.call("xdotool", "windowfocus", window, "mousemove", "100", "300", "click", "1")
    return process
