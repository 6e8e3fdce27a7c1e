"""What the lab rig needs of this computer, with one plain message for each thing it lacks."""

import importlib.util
import os
import platform
import sys

from experiment.errors import Remedy, TwigsnapError

NEED_NO_SCREEN = Remedy("command_line", "twigsnap demo and twigsnap simulate need no screen.")


def require_psychopy() -> None:
    if sys.version_info >= (3, 13):
        raise TwigsnapError(
            "python_too_new",
            f"Running participants needs PsychoPy, which does not work on Python "
            f"{platform.python_version()}. Install twigsnap with Python 3.11. Analysis and "
            "simulation work here as they are.",
        )
    for package in ("psychopy", "psychtoolbox"):
        if importlib.util.find_spec(package) is None:
            raise TwigsnapError(
                "package_missing",
                f"{package} is not installed for this Python. Run bootstrap.py install, which "
                "finds a Python that can run participants, or says how to get one.",
                package=package,
            )


def require_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise TwigsnapError(
            "no_display",
            "There is no display. Run this at the booth's own screen, not over a remote login.",
            NEED_NO_SCREEN,
        )
