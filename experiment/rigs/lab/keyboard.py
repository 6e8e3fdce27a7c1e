"""The lab rig's input: key presses, and the clock that they are timed on."""

from collections.abc import Sequence
from typing import Any, Self

from experiment.errors import TwigsnapError, near_match
from experiment.rigs.base import Press, button_key

_REMEMBERED_PRESSES = 64
_UNNAMED = "code_"


def now_s() -> float:
    """On Psychtoolbox's clock, which the keys and the speaker share."""
    from psychtoolbox import GetSecs

    return float(GetSecs())


class Keyboard:
    def __init__(self, box_keys: Sequence[str] = ()) -> None:
        """`box_keys` are those of a response box, which come as its buttons instead."""
        from psychopy import logging
        from psychopy.hardware import keyboard

        known = list(keyboard.keyNames.values())
        for key in box_keys:
            if key not in known and not (key.startswith(_UNNAMED) and key[5:].isdigit()):
                raise TwigsnapError(
                    f"rig.yaml, response_box.keys: there is no key '{key}'.{near_match(key, known)}"
                    " Write names such as a, 1, f1 or num_1. twigsnap check names what a box sends."
                )
        self._buttons = {key: button_key(place) for place, key in enumerate(box_keys)}
        try:
            self._keyboard = keyboard.Keyboard(backend="ptb")
        except Exception as error:
            raise TwigsnapError(
                f"The keyboard cannot be read ({error}). On macOS, allow the terminal under "
                "Privacy & Security, Input Monitoring. On Linux, log in to an X11 session."
            ) from error
        # Off Linux, PsychoPy would drop every key while another program's window has the focus.
        self._keyboard.device.muteOutsidePsychopy = False
        self._zero_s = logging.defaultClock.getLastResetTime()
        self._seen: list[Press] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keyboard.stop()

    def now_s(self) -> float:
        return now_s()

    def presses(self) -> list[Press]:
        """The keys that went down since the last call, on the clock of `now_s`."""
        # PsychoPy lists held and released keys apart. Asking only for held ones would miss a tap
        # that ended between two calls, and a key that was seen held comes again when released.
        keys = self._keyboard.getKeys(waitRelease=False) + self._keyboard.getKeys(waitRelease=True)
        found = {Press(self._name(key), key.tDown + self._zero_s) for key in keys}
        fresh = sorted((each for each in found if each not in self._seen), key=lambda p: p.time_s)
        self._seen = [*self._seen, *fresh][-_REMEMBERED_PRESSES:]
        return fresh

    def _name(self, key: Any) -> str:
        """The numeric pad counts as the digits, unless a box has that very key."""
        name: str = f"{_UNNAMED}{key.code:.0f}" if key.name == "unknown" else key.name
        plain = name.removeprefix("num_")
        return self._buttons.get(name) or self._buttons.get(plain, plain)
