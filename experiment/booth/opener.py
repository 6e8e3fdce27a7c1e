"""The one place where the booth's devices are chosen and opened."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

from experiment.booth.equipment import NO_RECORDER, EquipmentOpener, box_warnings
from experiment.booth.settings import (
    BoothSettings,
    bluetooth_warning,
    calibration_for,
    full_scale_db,
    load_booth,
    one_ear_warning,
)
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
from experiment.sound.safety import require_within_limits, safe_sounds
from experiment.sound.sound_set import SoundSet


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
    calibration: Calibration | None
    warnings: tuple[str, ...]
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
        """The one that holds for the speaker, once `prepare_sounds` has looked for it."""

    @property
    def device_name(self) -> str | None:
        return self._flags.device or self._settings.device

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

    def open_all(self, materials: Materials, controls: Controls) -> OpenBooth:
        """What needs no device is refused first, and the window, which hides the terminal, last."""
        self.check_materials(materials)
        equipment, box = self.equipment, self.equipment.response_box
        require_enough_buttons(box, materials.protocol)
        require_psychopy()
        require_display()
        peripherals = self.equipment_opener.open_all()
        speaker = self.open_speaker()
        sounds, calibration_warning = self.prepare_sounds(materials, speaker.device)
        display, keyboard = self.open_display(materials), self.open_keyboard()
        devices = display, keyboard, speaker, sounds, peripherals, controls
        rig = BoxRig(box, materials.texts, *devices) if box.buttons else LabRig(*devices)
        lsl = peripherals.markers.lsl
        warnings = (
            *(calibration_warning, bluetooth_warning(speaker.device.name)),
            *box_warnings(equipment, materials),
            NO_RECORDER if lsl and not lsl.has_recorder else "",
        )
        used = equipment if equipment.is_used else None
        return OpenBooth(rig, speaker.device, self.calibration, tuple(filter(None, warnings)), used)

    def check_materials(self, materials: Materials) -> None:
        """The levels keep the limits, and this computer has fonts for the texts."""
        require_within_limits(materials)
        _typesetter(materials)

    def open_speaker(self, choose: Callable[[list[str]], str | None] = lambda _: None) -> Speaker:
        """Where no device was named, `choose` is given the names of those found."""
        name = self.device_name
        require_psychopy()
        speaker = self.enter_context(Speaker())
        speaker.open(name or choose(speaker.names))
        return speaker

    def prepare_sounds(self, materials: Materials, device: Device) -> tuple[SoundSet, str]:
        """The sounds at this device's rate and calibration, and any warning about the latter."""
        self.calibration, warning = calibration_for(
            self._settings, device.name, materials.protocol.safety, device.output
        )
        warning = f"{warning} {one_ear_warning(self.calibration, materials.protocol)}".strip()
        right_db = self.calibration.right_full_scale_db if self.calibration else None
        sounds = safe_sounds(materials, device.rate_hz, full_scale_db(self.calibration), right_db)
        return sounds, warning

    def open_display(self, materials: Materials) -> Display:
        typesetter, screen = _typesetter(materials), self.screen
        require_psychopy()
        require_display()
        return self.enter_context(Display(typesetter, self._flags.windowed, screen))

    def open_keyboard(self) -> Keyboard:
        """After the display: on Linux, keys come from the same X server."""
        return self.enter_context(Keyboard(self.equipment.response_box.keys))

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
