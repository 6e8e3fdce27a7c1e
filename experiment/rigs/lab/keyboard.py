"""The lab rig's input: key presses, and the clock that they are timed on."""

from dataclasses import dataclass
from typing import Self

from experiment.errors import TwigsnapError

_REMEMBERED_PRESSES = 64


@dataclass(frozen=True)
class Press:
    key: str
    time_s: float


class Keyboard:
    def __init__(self) -> None:
        from psychopy import logging
        from psychopy.hardware import keyboard
        from psychtoolbox import GetSecs

        try:
            self._keyboard = keyboard.Keyboard(backend="ptb")
        except Exception as error:
            raise TwigsnapError(
                f"The keyboard cannot be read ({error}). On macOS, allow the terminal under "
                "Privacy & Security, Input Monitoring. On Linux, log in to an X11 session."
            ) from error
        # Off Linux, PsychoPy would drop every key while another program's window has the focus.
        self._keyboard.device.muteOutsidePsychopy = False
        self._clock, self._zero_s = GetSecs, logging.defaultClock.getLastResetTime()
        self._seen: list[Press] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keyboard.stop()

    def now_s(self) -> float:
        """On Psychtoolbox's clock, which the speaker shares."""
        return float(self._clock())

    def presses(self) -> list[Press]:
        """The keys that went down since the last call, on the clock of `now_s`."""
        # PsychoPy lists held and released keys apart. Asking only for held ones would miss a tap
        # that ended between two calls, and a key that was seen held comes again when released.
        keys = self._keyboard.getKeys(waitRelease=False) + self._keyboard.getKeys(waitRelease=True)
        found = {Press(key.name.removeprefix("num_"), key.tDown + self._zero_s) for key in keys}
        fresh = sorted((each for each in found if each not in self._seen), key=lambda p: p.time_s)
        self._seen = [*self._seen, *fresh][-_REMEMBERED_PRESSES:]
        return fresh
