"""The lab rig's input: the keys that were meant for its window, and the clock that times them."""

from collections.abc import Sequence
from typing import Any, Self

from experiment.errors import Remedy, TwigsnapError, near_match
from experiment.rigs.base import ESCAPE_KEY, Press, button_key
from experiment.rigs.lab.window_input import UNNAMED, Stroke, window_input

_REMEMBERED_PRESSES = 64


def now_s() -> float:
    """Return the time on Psychtoolbox's clock, which the keys and the speaker share."""
    from psychtoolbox import GetSecs

    return float(GetSecs())


class Keyboard:
    """Gathers key presses from the window, and from Psychtoolbox's queues."""

    def __init__(self, handle: Any, box_keys: Sequence[str] = ()) -> None:
        """Listen to pyglet's window, `handle`. The `box_keys` come as a response box's buttons."""
        from psychopy import logging
        from psychopy.hardware import keyboard

        known = list(keyboard.keyNames.values())
        for key in box_keys:
            if key not in known and not (key.startswith(UNNAMED) and key[5:].isdigit()):
                raise TwigsnapError(
                    "no_such_key",
                    f"rig.yaml, response_box.keys: there is no key '{key}'.{near_match(key, known)}"
                    " Write names such as a, 1, f1 or num_1.",
                    Remedy("check_booth", "twigsnap check names what a box sends."),
                    key=key,
                )
        self._buttons = {key: button_key(place) for place, key in enumerate(box_keys)}
        try:
            self._keyboard = keyboard.Keyboard(backend="ptb")
        except Exception as error:
            raise TwigsnapError(
                "keyboard_unreadable",
                f"The keyboard cannot be read ({error}). On macOS, allow the terminal under "
                "Privacy & Security, Input Monitoring. On Linux, log in to an X11 session.",
            ) from error
        # Off Linux, PsychoPy would drop even Escape while another program has the focus.
        self._keyboard.device.muteOutsidePsychopy = False
        self._zero_s = logging.defaultClock.getLastResetTime()
        self._seen: list[Stroke] = []
        self._window = window_input(handle, now_s, keyboard.keyNames)
        self.has_focus = False
        """As of the last call of `presses` or `take_focus`."""
        self.take_focus()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keyboard.stop()

    def now_s(self) -> float:
        return now_s()

    def take_focus(self) -> None:
        self._window.take_focus()
        self.has_focus = self._window.focused_since_s() is not None

    def presses(self) -> list[Press]:
        """Return the keys that went down since the last call, on the clock of `now_s`.

        A key that went to another window is dropped here, unless it is Escape.
        """
        # Read first, so that the focus is known for the whole time in which they were pressed.
        anywhere = self._queued()
        focused_s = self._window.focused_since_s()
        self.has_focus = focused_s is not None
        in_window = [
            stroke for stroke in anywhere if focused_s is not None and stroke.time_s >= focused_s
        ]
        escapes = [
            stroke for stroke in anywhere if stroke not in in_window and stroke.name == ESCAPE_KEY
        ]
        if self._window.times_keys:
            in_window = self._window.strokes()
            # At a change of focus, one Escape can come by both ways.
            escapes = [] if any(stroke.name == ESCAPE_KEY for stroke in in_window) else escapes
        return [Press(self._name(stroke), stroke.time_s) for stroke in (*escapes, *in_window)]

    def _queued(self) -> list[Stroke]:
        """Return Psychtoolbox's new keys, which were pressed in any program."""
        # PsychoPy lists held and released keys apart. Asking only for held ones would miss a tap
        # that ended between two calls, and a key that was seen held comes again when released.
        keys = self._keyboard.getKeys(waitRelease=False) + self._keyboard.getKeys(waitRelease=True)
        queued = {Stroke(_named(key), "", key.tDown + self._zero_s) for key in keys}
        fresh = sorted(
            (stroke for stroke in queued if stroke not in self._seen),
            key=lambda stroke: stroke.time_s,
        )
        self._seen = [*self._seen, *fresh][-_REMEMBERED_PRESSES:]
        return fresh

    def _name(self, stroke: Stroke) -> str:
        """Return the button or the key that a stroke counts as.

        A box has no layout. The numeric pad counts as the digits, unless a box has that key.
        """
        buttons, position = self._buttons, stroke.position
        button = buttons.get(position) or buttons.get(position.removeprefix("num_"))
        return button or stroke.name.removeprefix("num_")


def _named(key: Any) -> str:
    return f"{UNNAMED}{key.code:.0f}" if key.name == "unknown" else str(key.name)
