"""The one place where the booth's devices are chosen and opened."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

from experiment.booth.equipment import NO_RECORDER, EquipmentOpener, box_warnings
from experiment.booth.gain import Gain, bluetooth_warning, calibrated_gain
from experiment.booth.holds import holding_display, holding_sound
from experiment.booth.settings import BoothSettings, load_booth
from experiment.errors import Message
from experiment.protocol.loading import Materials
from experiment.rigs.lab.box_rig import BoxRig, require_enough_buttons
from experiment.rigs.lab.controls import Controls
from experiment.rigs.lab.display import Display
from experiment.rigs.lab.keyboard import Keyboard
from experiment.rigs.lab.requirements import require_display, require_psychopy
from experiment.rigs.lab.rig import LabRig
from experiment.rigs.lab.speaker import Speaker
from experiment.rigs.lab.typesetter import Typesetter
from experiment.session.equipment import LabEquipment
from experiment.session.record import Calibration, Device
from experiment.session.volume import Volume
from experiment.sound.safety import require_within_limits

GainRule = Callable[[Materials, Device, Volume | None], Gain]
"""Gives the gain for a device at the system's present volume."""


@dataclass(frozen=True)
class DeviceFlags:
    """What the command line chose. Each outranks rig.yaml."""

    device: str | None = None
    screen: int | None = None
    windowed: bool = False
    lsl: bool = False


@dataclass(frozen=True)
class OpenBooth:
    rig: LabRig
    device: Device
    gain: Gain
    warnings: tuple[Message, ...]
    equipment: LabEquipment | None


class Opener(ExitStack):
    """`open_all` takes every step in order. Taken singly, a step's failure leaves the rest to try.

    Whatever was opened is closed when the `with` block ends.
    """

    def __init__(self, flags: DeviceFlags, settings: BoothSettings | None = None) -> None:
        """Without `settings`, rig.yaml is read only by the steps that need it."""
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
        """What needs no device is refused first, and the window, which hides the terminal, last."""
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
        """The levels keep the limits, and this computer has fonts for the texts."""
        require_within_limits(materials)
        _typesetter(materials)

    def open_speaker(self, choose: Callable[[list[str]], str | None] | None = None) -> Speaker:
        """Unless a flag names the device, `choose` picks among those found, in rig.yaml's place."""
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
    protocol, texts = materials.protocol, materials.texts
    names = [condition.name for condition in protocol.conditions]
    names += texts.consent(protocol.consent)
    for item in protocol.items:
        names += [texts.question(item), *texts.options(item)]
    return Typesetter(texts["font"], [*texts.values(), *names, protocol.bonus.currency])
