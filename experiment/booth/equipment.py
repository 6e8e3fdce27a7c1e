"""Opening the markers and the response box that rig.yaml names, and testing them for `check`."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from experiment.errors import Message
from experiment.protocol.loading import Materials
from experiment.protocol.optional_texts import BOX_TEXTS
from experiment.rigs.base import ESCAPE_KEY, OVERRIDE_KEY, KeyLabel, Page, button_key
from experiment.rigs.lab.display import Display
from experiment.rigs.lab.keyboard import Keyboard, now_s
from experiment.rigs.lab.markers import LslStream, Markers
from experiment.rigs.lab.peripherals import Peripherals
from experiment.rigs.lab.serial_line import SerialButtons, SerialLine, TriggerBox
from experiment.rigs.lab.shapes import page_shapes
from experiment.session.equipment import LSL_NAME, RESPONSE_BOX, TRIGGER_BOX, LabEquipment

BUTTON_WAIT_S = 10
NO_RECORDER = Message(
    "no_recorder",
    f"No recorder is listening to the LSL stream '{LSL_NAME}' yet. Start one now, or its markers "
    "are lost.",
)


class EquipmentOpener:
    """Each step gives None where rig.yaml names no such device. `holds` closes them."""

    def __init__(self, equipment: LabEquipment, holds: ExitStack) -> None:
        self._markers, self._box, self._holds = equipment.markers, equipment.response_box, holds
        self._lines: dict[str, SerialLine] = {}

    def open_all(self) -> Peripherals:
        triggers, buttons = self.open_triggers(), self.open_buttons()
        return Peripherals(Markers(self._markers.codes, self.open_lsl(), triggers), buttons)

    def open_lsl(self) -> LslStream | None:
        return self._holds.enter_context(LslStream(now_s)) if self._markers.lsl else None

    def open_triggers(self) -> TriggerBox | None:
        if self._markers.port is None:
            return None
        line = self._line(self._markers.port, self._markers.baud, TRIGGER_BOX)
        return self._holds.enter_context(TriggerBox(line, self._markers.pulse_s, now_s))

    def open_buttons(self) -> SerialButtons | None:
        if self._box.port is None:
            return None
        line = self._line(self._box.port, self._box.baud, RESPONSE_BOX)
        return SerialButtons(line, self._box.bytes)

    def _line(self, port: str, baud: int, device: str) -> SerialLine:
        """Some boxes take triggers and send buttons over one port."""
        if port not in self._lines:
            self._lines[port] = self._holds.enter_context(SerialLine(port, baud, device, now_s))
        return self._lines[port]


def box_warnings(equipment: LabEquipment, materials: Materials) -> Iterator[Message]:
    box = equipment.response_box
    if OVERRIDE_KEY in box.keys:
        yield Message(
            "box_sends_override",
            "The response box sends F9, so only the desk can override a check or end a pause.",
        )
    if box.buttons and (
        lacking := [e for e in BOX_TEXTS.split() if e in materials.texts.filled_in]
    ):
        yield materials.lacking_texts(lacking)


def ask_for_buttons(
    count: int, display: Display, keyboard: Keyboard, peripherals: Peripherals
) -> tuple[int, list[str]]:
    """How many were pressed in turn; and what came while the next was waited for in vain."""
    for place in range(count):
        label = KeyLabel(button_key(place), "")
        body = "Press this button of the response box. They are numbered from the left."
        display.draw(page_shapes(Page("Response box", body, "Esc skips this", labels=(label,))))
        deadline, pressed = time.monotonic() + BUTTON_WAIT_S, list[str]()
        while label.key not in pressed:
            if time.monotonic() > deadline or ESCAPE_KEY in pressed:
                return place, [key for key in dict.fromkeys(pressed) if key != ESCAPE_KEY]
            time.sleep(0.01)
            display.read_events()
            pressed += [each.key for each in keyboard.presses() + peripherals.presses()]
    return count, []
