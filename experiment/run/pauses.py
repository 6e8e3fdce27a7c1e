"""What breaks into a sitting without ending it: Escape, the experimenter, or a lost device."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from experiment.errors import TwigsnapError
from experiment.rigs.base import ESCAPE_KEY, EscapePressed, Held, Page, Rig, Stopped
from experiment.run.screens import Screens
from experiment.session.event_rules import EXPERIMENTER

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
                with self.rig.holdable():
                    return step()
            except EscapePressed:
                # The sound itself may be why they pressed it.
                self.rig.set_background(False)
                self._confirm_stop()
                self.log("paused", during=during)
            except Held as held:
                self.rig.set_background(False)
                self._hold(held, during if held.interrupts or during == "page" else "gap")
            self.rig.set_background(self.has_background())

    def _hold(self, held: Held, during: str) -> None:
        self.log("paused", during=during, by=list(held.lost) or [EXPERIMENTER])
        if not held.lost:
            self._wait(self.screens.paused())
            return None
        self.lost_in_trial += held.lost if held.interrupts else ()
        problem = ""
        while True:
            self._wait(self.screens.device_lost(held.lost, problem))
            try:
                return self.rig.reconnect()
            except TwigsnapError as error:
                problem = str(error)

    def _wait(self, page: Page) -> None:
        while True:
            try:
                self.rig.show(page)
                return
            except EscapePressed:
                self._confirm_stop()

    def _confirm_stop(self) -> None:
        if self.rig.show(self.screens.confirm_stop()) == ESCAPE_KEY:
            raise Stopped("Escape") from None
