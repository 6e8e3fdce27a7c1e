"""What breaks into a sitting without ending it: Escape, the experimenter, a device or the focus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from experiment.errors import TwigsnapError
from experiment.rigs.base import (
    CONTINUE_KEY,
    ESCAPE_KEY,
    EscapePressed,
    Held,
    Interrupted,
    Page,
    Rig,
    Stopped,
)
from experiment.run.screens import Screens
from experiment.session.event_rules import EXPERIMENTER, FOCUS

_Returned = TypeVar("_Returned")


@dataclass
class Pauses:
    rig: Rig
    screens: Screens
    log: Callable[..., None]
    has_background: Callable[[], bool]
    lost_in_trial: list[str] = field(default_factory=list)
    """The devices whose loss broke into the trial under way."""

    def around(self, step: Callable[[], _Returned], during: str) -> _Returned:
        """After a pause, the step starts again."""
        while True:
            try:
                return self.through_holds(step, during)
            except Interrupted:
                self.log("paused", during=during)
            except EscapePressed:
                # The sound itself may be why they pressed it.
                self.rig.set_background(False)
                self._confirm_stop()
                self.log("paused", during=during)
                self.rig.set_background(self.has_background())

    def through_holds(self, step: Callable[[], _Returned], during: str) -> _Returned:
        while True:
            try:
                with self.rig.holdable():
                    return step()
            except Held as held:
                self.rig.set_background(False)
                when = during if held.interrupts or during == "page" else "gap"
                self.log("paused", during=when, by=list(held.lost) or [EXPERIMENTER])
                if FOCUS in held.lost:
                    self._wait(self.screens.focus_lost())
                elif held.lost:
                    self.lost_in_trial += held.lost if held.interrupts else ()
                    self._wait_for(held.lost)
                else:
                    self._wait(self.screens.paused())
                self.rig.set_background(self.has_background())

    def _wait_for(self, devices: Sequence[str]) -> None:
        problem = ""
        while True:
            self._wait(self.screens.device_lost(devices, problem))
            try:
                return self.rig.reconnect()
            except TwigsnapError as error:
                problem = str(error)

    def _wait(self, page: Page) -> None:
        while True:
            try:
                self._show(page)
                return
            except EscapePressed:
                self._confirm_stop()

    def _confirm_stop(self) -> None:
        if self._show(self.screens.confirm_stop()) == ESCAPE_KEY:
            raise Stopped("Escape") from None

    def _show(self, page: Page) -> str:
        """The session stands still already, but a note can be typed only on the paused page."""
        while True:
            try:
                with self.rig.holdable(by_devices=False):
                    return self.rig.show(page)
            except Held:
                if page.calls != "paused":
                    self._wait(self.screens.paused())
                # Asking for that pause from the desk is what took the focus.
                if page.calls == "focus":
                    return CONTINUE_KEY
