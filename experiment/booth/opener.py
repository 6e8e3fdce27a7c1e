"""The one place where the booth's devices are chosen and opened."""

import importlib.util
import os
import platform
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

from experiment.booth.gain import Gain, bluetooth_warning, calibrated_gain
from experiment.booth.holds import holding_display, holding_sound
from experiment.booth.settings import BoothSettings, load_booth
from experiment.errors import Message, TwigsnapError
from experiment.protocol.conditions import Condition
from experiment.protocol.loading import Materials
from experiment.protocol.texts import BOX_TEXTS
from experiment.rigs.base import OVERRIDE_KEY
from experiment.rigs.lab.box_rig import BoxRig, require_enough_buttons
from experiment.rigs.lab.controls import Controls
from experiment.rigs.lab.display import NEED_NO_SCREEN, Display
from experiment.rigs.lab.keyboard import Keyboard, now_s
from experiment.rigs.lab.peripherals import (
    LslStream,
    Markers,
    Peripherals,
    SerialButtons,
    SerialLine,
    TriggerBox,
)
from experiment.rigs.lab.rig import LabRig
from experiment.rigs.lab.speaker import Speaker
from experiment.rigs.lab.typesetter import Typesetter
from experiment.session.equipment import LSL_NAME, RESPONSE_BOX, TRIGGER_BOX, LabEquipment, Volume
from experiment.session.record import Calibration, Device
from experiment.sound.audition import scene
from experiment.sound.safety import require_within_limits

GainRule = Callable[[Materials, Device, Volume | None], Gain]
"""Gives the gain for a device at the system's present volume."""
_SCENE_LEAD_S = 0.3
NO_RECORDER = Message(
    "no_recorder",
    f"No recorder is listening to the LSL stream '{LSL_NAME}' yet. Start one now, or its markers "
    "are lost.",
)


@dataclass(frozen=True)
class DeviceFlags:
    """The devices that the command line chose. Each outranks rig.yaml."""

    device: str | None = None
    screen: int | None = None
    windowed: bool = False
    lsl: bool = False


@dataclass(frozen=True)
class OpenBooth:
    """A rig that is ready for a session, with what the session records and warns of it."""

    rig: LabRig
    device: Device
    gain: Gain
    warnings: tuple[Message, ...]
    equipment: LabEquipment | None


class EquipmentOpener:
    """Opens the markers and the response box, and leaves their closing to `holds`.

    Each step gives None where rig.yaml names no such device.
    """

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
        """Return a port's one line. Some boxes take triggers and send buttons over one port."""
        if port not in self._lines:
            self._lines[port] = self._holds.enter_context(SerialLine(port, baud, device, now_s))
        return self._lines[port]


class Opener(ExitStack):
    """Opens the booth's devices, and closes them when its `with` block ends.

    `open_all` takes every step in order. Taken singly, a step's failure leaves the rest to try.
    """

    def __init__(self, flags: DeviceFlags, settings: BoothSettings | None = None) -> None:
        """Open nothing yet. Without `settings`, rig.yaml is read only by the steps that need it."""
        super().__init__()
        self._flags, self._given_settings = flags, settings
        self.calibration: Calibration | None = None
        """The one that holds for the speaker, once `set_gain` has looked for it."""

    @property
    def device_name(self) -> str | None:
        return self._flags.device or self._settings.usual_device()

    @property
    def screen(self) -> int:
        return self._settings.screen if self._flags.screen is None else self._flags.screen

    @cached_property
    def equipment(self) -> LabEquipment:
        markers, box = self._settings.markers, self._settings.response_box
        markers = markers.model_copy(update={"lsl": markers.lsl or self._flags.lsl})
        return LabEquipment(markers=markers, response_box=box)

    @cached_property
    def equipment_opener(self) -> EquipmentOpener:
        return EquipmentOpener(self.equipment, self)

    def open_all(
        self, materials: Materials, controls: Controls, rule: GainRule | None = None
    ) -> OpenBooth:
        """Open every device, and join them into a rig.

        What needs no device is checked first. The window, which hides the terminal, opens last.
        """
        self.check_materials(materials)
        equipment, box = self.equipment, self.equipment.response_box
        require_enough_buttons(box, materials.protocol)
        require_psychopy()
        require_display()
        peripherals = self.equipment_opener.open_all()
        speaker = self.open_speaker()
        gain = self.set_gain(materials, speaker, rule)
        display = self.open_display(materials)
        devices = display, self.open_keyboard(display), speaker, gain.sounds, peripherals, controls
        texts = materials.texts
        rig = BoxRig(box, texts, *devices) if box.buttons else LabRig(texts, *devices)
        lsl, triggers = peripherals.markers.lsl, peripherals.markers.triggers
        if triggers:
            triggers.flush()  # It has been settling while the rest was opened.
        warnings = (
            *gain.warnings,
            bluetooth_warning(speaker.device.name),
            *box_warnings(equipment, materials),
            NO_RECORDER if lsl and not lsl.has_recorder else None,
        )
        used = equipment if equipment.is_used else None
        return OpenBooth(rig, speaker.device, gain, tuple(filter(None, warnings)), used)

    def check_materials(self, materials: Materials) -> None:
        """Refuse levels that pass the limits, and texts for which this computer has no fonts."""
        require_within_limits(materials)
        _typesetter(materials)

    def open_speaker(self, choose: Callable[[list[str]], str | None] | None = None) -> Speaker:
        """Open the sound device, and hold it against any other twigsnap.

        Unless a flag names the device, `choose` picks among those found, in rig.yaml's place.
        """
        name = self._flags.device if choose else self.device_name
        require_psychopy()
        # Even opening a device could be heard in a session that is running here.
        self.enter_context(holding_display())
        speaker = self.enter_context(Speaker())
        device = speaker.open(name or (choose(speaker.names) if choose else None))
        self.enter_context(holding_sound(device.output or device.name))
        return speaker

    def set_gain(
        self, materials: Materials, speaker: Speaker, rule: GainRule | None = None
    ) -> Gain:
        """Return the sounds at their levels, and hold the volume that gives those.

        Without a `rule`, the study's calibration for the speaker sets them.
        """
        rule = rule or partial(calibrated_gain, standing=self._settings.calibrations())
        gain = rule(materials, speaker.device, speaker.volume())
        if gain.volume:
            speaker.hold_volume(gain.volume)
        self.calibration = gain.calibration
        return gain

    def open_display(self, materials: Materials) -> Display:
        typesetter, screen = _typesetter(materials), self.screen
        require_psychopy()
        require_display()
        self.enter_context(holding_display())
        return self.enter_context(Display(typesetter, self._flags.windowed, screen))

    def open_keyboard(self, display: Display) -> Keyboard:
        return self.enter_context(Keyboard(display.handle, self.equipment.response_box.keys))

    @property
    def _settings(self) -> BoothSettings:
        return self._given_settings or load_booth()


def _typesetter(materials: Materials) -> Typesetter:
    """Return a typesetter with fonts for every word that the study shows."""
    protocol, texts = materials.protocol, materials.texts
    names = [condition.name for condition in protocol.conditions]
    names += texts.consent(protocol.consent)
    for item in protocol.items:
        names += [texts.question(item), *texts.options(item)]
    return Typesetter(texts["font"], [*texts.values(), *names, protocol.bonus.currency])


def play_scene(
    materials: Materials, roles: Sequence[str], condition: Condition | None
) -> tuple[Message, ...]:
    """Play the protocol's sounds in the booth's headphones, as loud as a participant hears them.

    Return once they have been heard, with any warnings about the calibration.
    """
    with Opener(DeviceFlags()) as opener:
        speaker = opener.open_speaker()
        gain = opener.set_gain(materials, speaker)
        samples = scene(gain.sounds.under(condition), roles)
        speaker.play(samples, speaker.clock_s() + _SCENE_LEAD_S)
        time.sleep(_SCENE_LEAD_S + len(samples) / gain.sounds.rate_hz)
        speaker.finished_onset_s()
    return gain.warnings


def box_warnings(equipment: LabEquipment, materials: Materials) -> Iterator[Message]:
    """Yield what the experimenter should know of running this study with a response box."""
    box = equipment.response_box
    if OVERRIDE_KEY in box.keys:
        yield Message(
            "box_sends_override",
            "The response box sends F9, so only the desk can override a check or end a pause.",
        )
    lacking = [name for name in BOX_TEXTS.split() if name in materials.texts.filled_in]
    if box.buttons and lacking:
        yield materials.lacking_texts(lacking)


def require_psychopy() -> None:
    """Refuse to go on where PsychoPy or Psychtoolbox cannot be imported."""
    if sys.version_info >= (3, 13):
        raise TwigsnapError(
            "python_too_new",
            f"Running participants needs PsychoPy, which does not work on Python "
            f"{platform.python_version()}. Install twigsnap with Python 3.11. Analysis and "
            "simulation work here as they are.",
        )
    for package in ("psychopy", "psychtoolbox"):
        if importlib.util.find_spec(package) is None:
            raise TwigsnapError(
                "package_missing",
                f"{package} is not installed for this Python. Run bootstrap.py install, which "
                "finds a Python that can run participants, or says how to get one.",
            )


def require_display() -> None:
    """Refuse to go on where Linux has no X display."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise TwigsnapError(
            "no_display",
            "There is no display. Run this at the booth's own screen, not over a remote login.",
            NEED_NO_SCREEN,
        )
