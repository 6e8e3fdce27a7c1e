"""Opening the booth's devices, each with one plain message if it cannot be had."""

import importlib.util
import os
import platform
import sys

from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.texts import Texts
from experiment.rigs.lab.speaker import Speaker
from experiment.rigs.lab.typesetter import Typesetter
from experiment.rigs.lab.window import Window


def require_psychopy() -> None:
    if sys.version_info >= (3, 13):
        raise TwigsnapError(
            f"Running participants needs PsychoPy, which does not work on Python "
            f"{platform.python_version()}. Install twigsnap with Python 3.11. Analysis and "
            "simulation work here as they are."
        )
    for package in ("psychopy", "psychtoolbox"):
        if importlib.util.find_spec(package) is None:
            raise TwigsnapError(
                f"{package} is not installed for this Python. Run bootstrap.py install, which "
                "finds a Python that can run participants, or says how to get one."
            )


def require_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise TwigsnapError(
            "There is no display. Run this at the booth's own screen, not over a remote login. "
            "twigsnap demo and twigsnap simulate need no screen."
        )


def typesetter_for(protocol: Protocol, texts: Texts) -> Typesetter:
    names = [condition.name for condition in protocol.conditions]
    return Typesetter(texts["font"], [*texts.values(), *names, protocol.bonus.currency])


def open_speaker() -> Speaker:
    require_psychopy()
    return Speaker()


def open_window(typesetter: Typesetter, windowed: bool, screen: int) -> Window:
    require_psychopy()
    require_display()
    return Window(typesetter, windowed, screen)
