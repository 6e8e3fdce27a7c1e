"""Everything that can be checked before a participant arrives."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from experiment.booth.equipment import BUTTON_WAIT_S, ask_for_buttons, box_warnings
from experiment.booth.ethics import ethics_facts, span
from experiment.booth.gain import alias_warning, bluetooth_warning
from experiment.booth.opener import DeviceFlags, Opener
from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials, load_materials
from experiment.protocol.optional_texts import optional_texts
from experiment.rigs.lab import shapes
from experiment.rigs.lab.box_rig import require_enough_buttons
from experiment.rigs.lab.display import Display
from experiment.rigs.lab.keyboard import Keyboard, now_s
from experiment.rigs.lab.peripherals import Peripherals
from experiment.rigs.lab.requirements import require_psychopy
from experiment.rigs.lab.speaker import Speaker
from experiment.session.equipment import LSL_NAME, LSL_TYPE
from experiment.tasks import TASKS

Grade = Literal["pass", "warning", "failure"]
_Graded = tuple[Grade, str]
_UNDERRUN_TEST_S = 3
_MIN_FREE_MB = 50


@dataclass(frozen=True)
class CheckResult:
    topic: str
    grade: Grade
    message: str


class _BlockedError(Exception):
    """A check that this one builds on has failed."""


class Preflight:
    def __init__(
        self, config: Path | None, preset: str | None, data: Path, flags: DeviceFlags
    ) -> None:
        self._config, self._preset, self._data = config, preset, data
        self._opener = Opener(flags)
        self._materials: Materials | None = None
        self._speaker: Speaker | None = None
        self._display: Display | None = None
        self._keyboard: Keyboard | None = None

    def results(self) -> Iterator[CheckResult]:
        checks: dict[str, Callable[[], _Graded]] = {
            "protocol": self._check_protocol,
            "device": self._check_device,
            "underruns": self._check_underruns,
            "calibration": self._check_calibration,
            "bluetooth": self._check_bluetooth,
            "display": self._check_display,
            "keys": self._check_keys,
            **self._equipment_checks(),
            "data folder": self._check_data,
        }
        with self._opener:
            for topic, check in checks.items():
                try:
                    yield CheckResult(topic, *check())
                except TwigsnapError as error:
                    yield CheckResult(topic, "failure", str(error))
                except _BlockedError as blocker:
                    yield CheckResult(topic, "warning", f"Not checked. Mend the {blocker} first.")

    def ethics_facts(self) -> dict[str, str]:
        """Empty where the protocol could not be read."""
        if self._materials is None:
            return {}
        return ethics_facts(self._materials, self._opener.calibration is not None)

    def _check_protocol(self) -> _Graded:
        materials = self._materials = load_materials(self._config, self._preset)
        protocol = materials.protocol
        self._opener.check_materials(materials)
        warnings = materials.warnings
        untitled = [
            f"'{each.name}'"
            for each in protocol.conditions
            if protocol.coaching.stories and not materials.texts.condition_text(each.name, "title")
        ]
        if untitled:
            shown = "its name is" if len(untitled) == 1 else "their names are"
            warnings.append(f"The texts have no title for {', '.join(untitled)}, so {shown} shown.")
        # `materials.warnings` already names the optional ones that this study shows.
        optional = optional_texts(protocol)
        lacking = [name for name in materials.texts.filled_in if name not in optional]
        note = f" {materials.lacking_texts(lacking)}" if lacking else ""
        if warnings:
            return "warning", " ".join(warnings) + note
        sizes = sorted(protocol.at_visit(v).scored_trials for v in protocol.visit_names or (None,))
        trials = span(map(str, sizes))
        each_visit = " at each visit" if len(sizes) > 1 else ""
        return (
            "pass",
            f"{materials.origin}: {trials} scored trials{each_visit}, within limits.{note}",
        )

    def _check_device(self) -> _Graded:
        speaker = self._speaker = self._opener.open_speaker()
        device = speaker.device
        others = ", ".join(f"'{name}'" for name in speaker.names if name != device.name)
        message = f"'{device.name}' ({device.host_api}) at {device.rate_hz} Hz."
        message += f" It leads to '{device.output}'." if device.output else ""
        message += f" Also found: {others}." if others else ""
        if self._opener.device_name is None:
            return "warning", f"{message} None was named: use --device, or twigsnap calibrate."
        if warning := alias_warning(device.name, device.output):
            return "warning", f"{message} {warning}"
        return "pass", message

    def _check_underruns(self) -> _Graded:
        speaker = self._opened_speaker()
        before = speaker.playback().underruns
        speaker.loop(np.zeros((speaker.device.rate_hz, 2), dtype=np.float32))
        time.sleep(_UNDERRUN_TEST_S)
        speaker.require_running()
        if count := speaker.playback().underruns - before:
            remedy = "Close other programs, and turn power saving off."
            return "warning", f"{count} in {_UNDERRUN_TEST_S} s. {remedy}"
        return "pass", f"None in {_UNDERRUN_TEST_S} s."

    def _check_calibration(self) -> _Graded:
        speaker = self._opened_speaker()
        gain = self._opener.set_gain(self._loaded_materials(), speaker)
        calibration, volume = gain.calibration, gain.volume
        if gain.warning or calibration is None or volume is None:
            return "warning", gain.warning
        made = f"{calibration.date}, with {calibration.headphones}"
        return "pass", f"{made}. The system's volume is still {volume.percent}%."

    def _check_bluetooth(self) -> _Graded:
        warning = bluetooth_warning(self._opened_speaker().device.name)
        return ("warning", warning) if warning else ("pass", "The device's name suggests none.")

    def _check_display(self) -> _Graded:
        display = self._display = self._opener.open_display(self._loaded_materials())
        (width, height), screen = display.size_px, self._opener.screen
        message = f"{width} x {height}."
        if len(display.screens) > 1:
            message += f" This is screen {screen}. For --screen: {'; '.join(display.screens)}."
        if width < shapes.WIDTH or height < shapes.HEIGHT:
            return "warning", f"{message} Text will be small. Use 1024 x 768 or more."
        return "pass", message

    def _check_keys(self) -> _Graded:
        if self._display is None:
            raise _BlockedError("display")
        protocol = self._loaded_materials().protocol
        self._keyboard = self._opener.open_keyboard(self._display)
        self._keyboard.presses()
        if self._opener.equipment.response_box.buttons:
            return "pass", "The keyboard opens. The response box will give the answers."
        tasks = (TASKS[protocol.under(each).task] for each in protocol.conditions)
        keys = ", ".join(dict.fromkeys(k for task in tasks for k in task.keys(protocol, "right")))
        if not protocol.checks.keys:
            return "warning", f"The keyboard opens, but nobody will test {keys}. Set checks.keys."
        return "pass", f"The keyboard opens. The participant will test {keys}."

    def _equipment_checks(self) -> dict[str, Callable[[], _Graded]]:
        """None for a booth without any. An unreadable rig.yaml fails the device's check."""
        checks: dict[str, Callable[[], _Graded]] = {}
        with suppress(TwigsnapError):
            equipment = self._opener.equipment
            checks |= {"response box": self._check_box} if equipment.response_box.buttons else {}
            checks |= {"trigger box": self._check_triggers} if equipment.markers.port else {}
            checks |= {"LSL": self._check_lsl} if equipment.markers.lsl else {}
        return checks

    def _check_box(self) -> _Graded:
        materials, box = self._loaded_materials(), self._opener.equipment.response_box
        require_enough_buttons(box, materials.protocol)
        if self._display is None or self._keyboard is None:
            raise _BlockedError("keys")
        peripherals = Peripherals(buttons=self._opener.equipment_opener.open_buttons())
        passed, others = ask_for_buttons(box.buttons, self._display, self._keyboard, peripherals)
        if passed == box.buttons:
            warnings = list(box_warnings(self._opener.equipment, materials))
            message = " ".join([f"All {passed} buttons work.", *warnings])
            return "warning" if warnings else "pass", message
        missed = f"Button {passed + 1} did not come within {BUTTON_WAIT_S} s"
        if others:
            came = ", ".join(others[:12])
            return "failure", f"{missed}, but these did: {came}. Correct response_box in rig.yaml."
        return "warning", f"{missed}. If you pressed it, check the box's cable and its settings."

    def _check_triggers(self) -> _Graded:
        require_psychopy()
        triggers = self._opener.equipment_opener.open_triggers()
        assert triggers is not None
        codes = [code for _, code in self._opener.equipment.markers.codes if code]
        for code in codes:
            triggers.send(code, now_s())
        triggers.flush()
        if triggers.line.is_lost:
            return "failure", f"{triggers.line.name} opens, but takes no bytes. Plug it in again."
        sent = ", ".join(map(str, codes))
        return "pass", f"Sent {sent} to {triggers.line.name}. See that the recording shows them."

    def _check_lsl(self) -> _Graded:
        require_psychopy()
        stream = self._opener.equipment_opener.open_lsl()
        assert stream is not None
        if not stream.reaches_an_inlet():
            return (
                "failure",
                "The stream opens, but cannot be read. Let Python through the firewall.",
            )
        return "pass", f"A test marker was read back from '{LSL_NAME}', of type {LSL_TYPE}."

    def _check_data(self) -> _Graded:
        folder = next(
            each for each in (self._data, *self._data.absolute().parents) if each.exists()
        )
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"twigsnap")
        except OSError as error:
            remedy = "Choose another with --data."
            return "failure", f"{self._data} cannot be written ({error.strerror}). {remedy}"
        free_mb = shutil.disk_usage(folder).free // 1_000_000
        if free_mb < _MIN_FREE_MB:
            return "warning", f"Only {free_mb} MB is free in {self._data}. Make room."
        return "pass", f"{self._data} can be written, with {free_mb:,} MB free."

    def _opened_speaker(self) -> Speaker:
        if self._speaker is None:
            raise _BlockedError("device")
        return self._speaker

    def _loaded_materials(self) -> Materials:
        if self._materials is None:
            raise _BlockedError("protocol")
        return self._materials
