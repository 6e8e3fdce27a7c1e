"""The lab rig's markers and serial buttons together, and which of them have been lost."""

from dataclasses import dataclass, field

from experiment.rigs.base import Press
from experiment.rigs.lab.markers import LslStream, Markers
from experiment.rigs.lab.serial_line import SerialButtons, SerialLine, TriggerBox
from experiment.session.equipment import LSL_RECORDER, RESPONSE_BOX, TRIGGER_BOX, MarkerCodes


@dataclass(frozen=True)
class Peripherals:
    markers: Markers = field(default_factory=lambda: Markers(MarkerCodes(), None, None))
    buttons: SerialButtons | None = None

    def presses(self) -> list[Press]:
        return self.buttons.presses() if self.buttons else []

    def lost(self) -> list[str]:
        return [name for name, each in self._links().items() if each.is_lost]

    def missing(self) -> list[str]:
        """Those lost, and an LSL recorder that never came. It waits for triggers on their way."""
        lsl, triggers = self.markers.lsl, self.markers.triggers
        if triggers:
            triggers.flush()
        absent = [LSL_RECORDER] if lsl and not lsl.has_recorder else []
        return list(dict.fromkeys([*self.lost(), *absent]))

    def reconnect(self) -> None:
        # The trigger box first, which must see the loss of a port that it shares with the buttons.
        for each in reversed(self._links().values()):
            each.reconnect()

    def _links(self) -> dict[str, TriggerBox | SerialLine | LslStream]:
        links: dict[str, TriggerBox | SerialLine | LslStream | None] = {
            RESPONSE_BOX: self.buttons.line if self.buttons else None,
            TRIGGER_BOX: self.markers.triggers,
            LSL_RECORDER: self.markers.lsl,
        }
        return {name: each for name, each in links.items() if each}
