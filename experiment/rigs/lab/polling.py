"""The lab rig's waiting: it gathers presses, keeps the screen drawn, and raises interruptions."""

import time
from collections.abc import Callable, Iterator, Sequence

from experiment.protocol.interval_timing import MARK_LEAD_S
from experiment.rigs.base import ESCAPE_KEY, EscapePressed, Held, Press, Stopped
from experiment.rigs.lab.controls import Controls
from experiment.rigs.lab.display import Display
from experiment.rigs.lab.keyboard import Keyboard
from experiment.rigs.lab.peripherals import Peripherals
from experiment.rigs.lab.shapes import Shape, banner_shapes
from experiment.session.equipment import RESPONSE_BOX
from experiment.session.event_rules import FOCUS

_POLL_S, _REFRESH_S = 0.003, 1.0
# A pause lets the trial end, so that no sound is heard twice; but not an untimed one for ever.
_PAUSE_PATIENCE_S = 8.0

Redraw = tuple[float, list[Shape]]
"""When to draw, and what."""


def interval_redraws(
    onset_s: float,
    period_s: float,
    mark_s: float,
    marked: Sequence[list[Shape]],
    between: list[Shape],
    after: list[Shape],
) -> list[Redraw]:
    redraws: list[Redraw] = []
    for place, shapes in enumerate(marked):
        start_s = onset_s + place * period_s - MARK_LEAD_S
        redraws += [(start_s, shapes), (start_s + mark_s, between)]
    return [*redraws[:-1], (redraws[-1][0], after)]


class Poller:
    def __init__(
        self,
        display: Display,
        keyboard: Keyboard,
        peripherals: Peripherals,
        controls: Controls,
        silence: Callable[[], None],
        unfocused: str,
    ) -> None:
        """`unfocused` is shown over a screen for as long as its keys cannot count."""
        self._display, self._keyboard, self._peripherals = display, keyboard, peripherals
        self._controls, self._silence = controls, silence
        self._banner = banner_shapes(unfocused)
        self._escape_pending, self._had_focus = False, True
        self.may_hold = self.minds_devices = False

    def draw(self, shapes: list[Shape]) -> None:
        self._display.draw(shapes)
        self._controls.shapes = shapes

    def showing(
        self, shapes: Callable[[], list[Shape]], public: list[Shape], takes_escape: bool = False
    ) -> Iterator[list[Press]]:
        """Keeps a screen up to date, and yields each poll's presses since it appeared.

        The experimenter is shown `public`, which has no answer to a form in it.
        """
        shown_s = self._keyboard.now_s()
        self._display.draw(drawn := shapes())
        self._controls.shapes, drawn_s = public, shown_s
        while True:
            presses = self.poll()
            if takes_escape and self._escape_pending:
                self._escape_pending = False
                yield [Press(ESCAPE_KEY, shown_s)]
            self.raise_if_interrupted()
            self.raise_if_held()
            yield [each for each in presses if each.time_s >= shown_s]
            wanted = shapes() if self._keyboard.has_focus else [*shapes(), *self._banner]
            # Drawn again now and then, in case another window has covered it.
            if wanted != drawn or self._keyboard.now_s() > drawn_s + _REFRESH_S:
                self._display.draw(drawn := wanted)
                drawn_s = self._keyboard.now_s()

    def watch(
        self,
        redraws: list[Redraw],
        presses: list[Press],
        until_s: float,
        has_answer: Callable[[], bool] | None = None,
        or_answer: bool = False,
    ) -> None:
        """Makes each redraw when it is due, and collects presses. An answer defers any stop."""
        while not (or_answer and has_answer and has_answer()):
            now_s = self._keyboard.now_s()
            presses += self.poll()
            if not (has_answer and has_answer()):
                self.raise_if_interrupted()
                self._raise_if_unfocused(interrupts=True)
                if has_answer:
                    self.raise_if_held(interrupts=True)
            if now_s >= until_s:
                return
            if redraws and redraws[0][0] <= now_s:
                self.draw(redraws.pop(0)[1])

    def poll(self) -> list[Press]:
        time.sleep(_POLL_S)
        self._display.read_events()
        presses = self._keyboard.presses() + self._peripherals.presses()
        if self._keyboard.has_focus != self._had_focus:
            self._had_focus = self._keyboard.has_focus
            self._display.show_pointer(not self._had_focus)
        self._escape_pending |= any(press.key == ESCAPE_KEY for press in presses)
        if presses:
            self._controls.active_s = time.monotonic()
        return presses

    def raise_if_interrupted(self) -> None:
        if self._controls.stop_cause is not None:
            raise Stopped(self._controls.stop_cause)
        if self._display.is_closed:
            raise Stopped("a closed window")
        if self._escape_pending:
            self._escape_pending = False
            self._silence()
            raise EscapePressed

    def raise_if_held(self, interrupts: bool = False) -> None:
        """A trial is broken off only where it cannot be answered, or a pause has waited long."""
        if not self.may_hold:
            return
        lost = self._peripherals.lost() if self.minds_devices else []
        lost = [e for e in lost if e == RESPONSE_BOX or not interrupts]
        asked_s, patience_s = self._controls.pause_asked_s, _PAUSE_PATIENCE_S * interrupts
        if lost or (asked_s is not None and time.monotonic() >= asked_s + patience_s):
            if not lost:
                self._controls.pause_asked_s = None
            self._silence()
            raise Held(tuple(lost), interrupts)
        self._raise_if_unfocused(interrupts)

    def _raise_if_unfocused(self, interrupts: bool) -> None:
        """A page that calls for the experimenter stays, since a click on the desk answers it."""
        page = self._controls.page
        if self.may_hold and not (self._keyboard.has_focus or (page and page.calls)):
            self._silence()
            raise Held((FOCUS,), interrupts)
