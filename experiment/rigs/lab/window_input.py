"""What each window system tells of the session's window: who has the focus, and which keys came.

A window is sent only the keys that were meant for it, from any keyboard, in the user's layout, and
even under macOS's secure input. Psychtoolbox's queues have none of those virtues.
"""

import ctypes
import string
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

UNNAMED = "code_"
"""With its number, this names a key that has no other name."""
_FOCUS_LIMIT_S = 1.0
# An older stamp is from another computer's clock.
_OLDEST_STAMP_S = 60


class Stroke(NamedTuple):
    """A key that went down, by its place and by what it types."""

    position: str
    """PsychoPy's name for the key in that place on a US keyboard."""
    character: str
    """What it types under the layout in use, without Shift."""
    time_s: float

    @property
    def name(self) -> str:
        """The key's name, which for a letter follows the layout, and for any other its place.

        So AZERTY's top row still gives digits, and a layout with no Latin letters has the US ones.
        """
        typed = self.character.lower()
        is_plain = len(typed) == 1 and typed.isascii() and typed.isprintable()
        if is_plain and (typed.isalpha() or self.position in set(string.ascii_lowercase)):
            return typed
        return self.position


class WindowInput(ABC):
    """Follows the focus and the keys of pyglet's window. Each system has its own subclass."""

    times_keys = True
    """Whether the system stamps the window's keys finely enough for reaction times."""

    def __init__(self, handle: Any, clock: Callable[[], float]) -> None:
        """Listen to pyglet's window, `handle`."""
        self._handle, self._clock = handle, clock
        self._strokes: list[Stroke] = []
        self._is_hidden = self._is_behind = False
        self._focused_s: float | None = None
        handle.push_handlers(
            on_hide=lambda: setattr(self, "_is_hidden", True),
            on_show=lambda: setattr(self, "_is_hidden", False),
            on_activate=lambda: setattr(self, "_is_behind", False),
            on_deactivate=self._lose_focus,
            # With no window manager, nothing else would give the focus to a clicked window.
            on_mouse_press=lambda *_: self._ask_for_focus(),
        )

    def focused_since_s(self) -> float | None:
        """Return since when the window has had the focus, or None if it lacks it now."""
        if self._is_hidden or not self._has_focus():
            self._focused_s = None
        elif self._focused_s is None:
            self._focused_s = self._clock()
        return self._focused_s

    def take_focus(self) -> None:
        """Bring the window to the front, and wait a moment for the system to agree."""
        deadline = time.monotonic() + _FOCUS_LIMIT_S
        while self.focused_since_s() is None and time.monotonic() < deadline:
            self._ask_for_focus()
            time.sleep(0.02)
            self._handle.dispatch_events()

    def strokes(self) -> list[Stroke]:
        """Return the keys that the window was sent since the last call."""
        strokes, self._strokes = self._strokes, []
        return strokes

    @abstractmethod
    def _has_focus(self) -> bool: ...

    def _ask_for_focus(self) -> None:
        self._handle.activate()

    def _lose_focus(self) -> None:
        self._is_behind, self._focused_s = True, None

    def _add_stroke(self, position: str, character: str, age_s: float) -> None:
        age_s = age_s if 0 < age_s < _OLDEST_STAMP_S else 0
        self._strokes.append(Stroke(position, character, self._clock() - age_s))


class _X11(WindowInput):
    """Reads X's own events first, since pyglet passes on neither a key's time nor its place."""

    _NOBODY = (0, 1)  # None and PointerRoot.
    _LAYOUT_BITS = 0x6000

    def __init__(self, handle: Any, clock: Callable[[], float], names: Mapping[int, str]) -> None:
        from pyglet.libs.x11 import xlib

        super().__init__(handle, clock)
        self._xlib, self._names = xlib, names
        self._display, self._window = handle._x_display, handle._window  # noqa: SLF001
        self._root = xlib.XDefaultRootWindow(self._display)
        self._own = self._window, handle._view  # noqa: SLF001
        self._held: set[int] = set()
        self._stamps_ms: dict[int, int] = {}
        for handlers in (handle._event_handlers, handle._view_event_handlers):  # noqa: SLF001
            for kind in (xlib.KeyPress, xlib.KeyRelease):
                handlers[kind] = self._noting_keys(handlers[kind])

    def _noting_keys(self, handler: Callable[[Any], None]) -> Callable[[Any], None]:
        def note(event: Any) -> None:
            self._note(self._xlib.XKeyEvent.from_buffer_copy(event.xkey))
            handler(event)

        return note

    def _note(self, key: Any) -> None:
        code = key.keycode
        if key.type == self._xlib.KeyRelease:
            self._held.discard(code)
        # A held key repeats, and an input method sends a key twice under one stamp.
        elif code and not (key.send_event or code in self._held):
            self._held.add(code)
            if self._stamps_ms.get(code) != key.time:
                self._stamps_ms[code] = key.time
                # The stamp is the steady clock's whole milliseconds, in 32 bits.
                age_ms = (1000 * time.monotonic() - key.time) % 2**32 - 0.5
                # Psychtoolbox, whose numbers PsychoPy names, counts from 1.
                position = self._names.get(code + 1, f"{UNNAMED}{code + 1}")
                self._add_stroke(position, self._character(key), age_ms / 1000)

    def _character(self, key: Any) -> str:
        key.state &= self._LAYOUT_BITS
        symbol = self._xlib.KeySym()
        self._xlib.XLookupString(ctypes.byref(key), None, 0, ctypes.byref(symbol), None)
        # Below 128, a key's symbol is its ASCII character.
        return chr(symbol.value) if symbol.value < 128 else ""

    def _lose_focus(self) -> None:
        super()._lose_focus()
        self._held.clear()

    def _has_focus(self) -> bool:
        """Return whether keys reach the window. A lock screen, say, can hold the keyboard."""
        # Any loss comes as an event. Asking at every poll would wake the server and delay triggers.
        if self._focused_s is not None:
            return True
        # With no window manager, nobody hands the focus on when another window closes.
        if self._owner() in (*self._NOBODY, self._root) and not self._has_window_manager():
            self._handle.activate()
            self._xlib.XSync(self._display, False)
            self._handle.dispatch_events()
        return self._owner() in self._own and not self._is_behind

    def _has_window_manager(self) -> bool:
        root = self._xlib.XWindowAttributes()
        self._xlib.XGetWindowAttributes(self._display, self._root, ctypes.byref(root))
        return bool(root.all_event_masks & self._xlib.SubstructureRedirectMask)

    def _owner(self) -> int:
        owner, fallback = self._xlib.Window(), ctypes.c_int()
        self._xlib.XGetInputFocus(self._display, ctypes.byref(owner), ctypes.byref(fallback))
        return int(owner.value)

    def _ask_for_focus(self) -> None:
        self._xlib.XMapRaised(self._display, self._window)
        super()._ask_for_focus()


class _Cocoa(WindowInput):
    """Reads each key's time and place from macOS's current event."""

    def __init__(self, handle: Any, clock: Callable[[], float]) -> None:
        import AppKit
        from pyglet.libs.darwin import quartzkey
        from pyglet.window.key import symbol_string

        super().__init__(handle, clock)
        self._app, self._process = AppKit.NSApp(), AppKit.NSProcessInfo.processInfo()
        self._names = {
            code: name.removeprefix("QZ_").lower()
            for name, code in vars(quartzkey).items()
            if name.startswith("QZ_")
        } | {code: symbol_string(symbol).lower() for code, symbol in quartzkey.keymap.items()}
        self._names[quartzkey.QZ_RETURN] = "return"
        handle.push_handlers(on_key_press=self._note)
        self._key_down = AppKit.NSEventTypeKeyDown

    def _note(self, *_: object) -> None:
        """Note a key. pyglet calls this while its event is the current one, never for a repeat."""
        event = self._app.currentEvent()
        if event is not None and event.type() == self._key_down:
            position = self._names.get(event.keyCode(), f"{UNNAMED}{event.keyCode()}")
            age_s = self._process.systemUptime() - event.timestamp()
            self._add_stroke(position, event.charactersIgnoringModifiers() or "", age_s)

    def _has_focus(self) -> bool:
        return bool(self._handle._nswindow.isKeyWindow())  # noqa: SLF001


if sys.platform == "win32":

    class _Win32(WindowInput):
        """Follows the focus alone, since on Windows the keys come from Psychtoolbox's queue."""

        # Windows stamps a window's keys to about 16 ms.
        times_keys = False
        _RESTORE = 9

        def _has_focus(self) -> bool:
            return bool(ctypes.windll.user32.GetForegroundWindow() == self._handle._hwnd)  # noqa: SLF001

        def _ask_for_focus(self) -> None:
            user32, ours = ctypes.windll.user32, threading.get_native_id()
            if self._is_hidden:
                user32.ShowWindow(self._handle._hwnd, self._RESTORE)  # noqa: SLF001
            # Windows gives the front only to a thread that shares the input of whoever has it.
            theirs = user32.GetWindowThreadProcessId(user32.GetForegroundWindow(), None)
            user32.AttachThreadInput(ours, theirs, True)
            super()._ask_for_focus()
            user32.AttachThreadInput(ours, theirs, False)


def window_input(handle: Any, clock: Callable[[], float], names: Mapping[int, str]) -> WindowInput:
    """Return this system's `WindowInput`. `names` are PsychoPy's, for Psychtoolbox's key codes."""
    if sys.platform == "win32":
        return _Win32(handle, clock)
    return _Cocoa(handle, clock) if sys.platform == "darwin" else _X11(handle, clock, names)
