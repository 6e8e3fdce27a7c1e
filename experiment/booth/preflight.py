"""Everything that can be checked before a participant arrives."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from experiment.booth.settings import (
    alias_warning,
    bluetooth_warning,
    calibration_for,
    full_scale_db,
    load_booth,
)
from experiment.errors import TwigsnapError
from experiment.protocol.bonus import bonus_amount, points_range
from experiment.protocol.loading import Materials, load_materials
from experiment.rigs.lab import layout, opening
from experiment.rigs.lab.speaker import Speaker
from experiment.rigs.lab.window import Window
from experiment.run.duration import session_minutes
from experiment.sound.safety import highest_exposure, require_within_limits, safe_sounds
from experiment.sound.sound_set import SoundSet
from experiment.tasks import TASKS

Grade = Literal["pass", "warning", "failure"]
_Result = tuple[Grade, str]
_UNDERRUN_TEST_S = 3
_MIN_FREE_MB = 50


@dataclass(frozen=True)
class Finding:
    topic: str
    grade: Grade
    message: str


class _BlockedError(Exception):
    """A check that this one builds on has failed."""


class Preflight:
    def __init__(
        self,
        config: Path | None,
        preset: str | None,
        data: Path,
        device: str | None,
        screen: int | None = None,
    ) -> None:
        self._config, self._preset, self._data, self._device = config, preset, data, device
        self._screen = screen
        self._materials: Materials | None = None
        self._speaker: Speaker | None = None
        self._window: Window | None = None
        self._is_calibrated = False

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], _Result]] = {
            "protocol": self._check_protocol,
            "device": self._check_device,
            "underruns": self._check_underruns,
            "calibration": self._check_calibration,
            "bluetooth": self._check_bluetooth,
            "display": self._check_display,
            "keys": self._check_keys,
            "data folder": self._check_data,
        }
        with ExitStack() as self._devices:
            for topic, check in checks.items():
                try:
                    yield Finding(topic, *check())
                except TwigsnapError as error:
                    yield Finding(topic, "failure", str(error))
                except _BlockedError as blocker:
                    yield Finding(topic, "warning", f"Not checked. Mend the {blocker} first.")

    def ethics_facts(self) -> dict[str, str]:
        """Empty where the protocol could not be read."""
        if self._materials is None:
            return {}
        protocol = self._materials.protocol
        sounds = SoundSet(protocol, self._materials.recording_paths)
        exposure = highest_exposure(sounds)
        unit = "dB SPL" if self._is_calibrated else "dB (nominal: not calibrated)"
        least, most = (bonus_amount(each, protocol.bonus) for each in points_range(protocol))
        return {
            "Duration": f"about {session_minutes(sounds):.0f} minutes",
            "Highest RMS level": f"{exposure.rms_db:.1f} {unit}, over 150 ms",
            "Highest peak level": f"{exposure.peak_db:.1f} {unit}",
            "Background level": f"{protocol.sounds.background_db:.1f} {unit}, throughout",
            "Bonus": f"{least} to {most} {protocol.bonus.currency}",
        }

    def _check_protocol(self) -> _Result:
        materials = self._materials = load_materials(self._config, self._preset)
        protocol = materials.protocol
        require_within_limits(materials)
        opening.typesetter_for(protocol, materials.texts)
        warnings = materials.warnings + [
            f"The texts have no title for '{each.name}', so its name is shown."
            for each in protocol.conditions
            if not materials.texts.condition_text(each.name, "title")
        ]
        if warnings:
            return "warning", " ".join(warnings)
        return "pass", f"{materials.origin}: {protocol.scored_trials} scored trials, within limits."

    def _check_device(self) -> _Result:
        wanted = self._device or load_booth().device
        speaker = self._devices.enter_context(opening.open_speaker())
        device = speaker.open(wanted)
        self._speaker = speaker
        others = ", ".join(f"'{name}'" for name in speaker.names if name != device.name)
        message = f"'{device.name}' ({device.host_api}) at {device.rate_hz} Hz."
        message += f" It leads to '{device.output}'." if device.output else ""
        message += f" Also found: {others}." if others else ""
        if wanted is None:
            return "warning", f"{message} None was named: use --device, or twigsnap calibrate."
        if warning := alias_warning(device.name, device.output):
            return "warning", f"{message} {warning}"
        return "pass", message

    def _check_underruns(self) -> _Result:
        speaker = self._open_speaker()
        before = speaker.playback().underruns
        speaker.loop(np.zeros((speaker.device.rate_hz, 2), dtype=np.float32))
        time.sleep(_UNDERRUN_TEST_S)
        speaker.require_running()
        if count := speaker.playback().underruns - before:
            remedy = "Close other programs, and turn power saving off."
            return "warning", f"{count} in {_UNDERRUN_TEST_S} s. {remedy}"
        return "pass", f"None in {_UNDERRUN_TEST_S} s."

    def _check_calibration(self) -> _Result:
        device, materials = self._open_speaker().device, self._loaded_materials()
        protocol = materials.protocol
        calibration, warning = calibration_for(
            load_booth(), device.name, protocol.safety, device.output
        )
        self._is_calibrated = calibration is not None
        safe_sounds(materials, device.rate_hz, full_scale_db(calibration))
        if warning or calibration is None:
            return "warning", warning
        return "pass", f"{calibration.date}, with {calibration.headphones}."

    def _check_bluetooth(self) -> _Result:
        warning = bluetooth_warning(self._open_speaker().device.name)
        return ("warning", warning) if warning else ("pass", "The device's name suggests none.")

    def _check_display(self) -> _Result:
        materials = self._loaded_materials()
        typesetter = opening.typesetter_for(materials.protocol, materials.texts)
        screen = load_booth().screen if self._screen is None else self._screen
        window = self._devices.enter_context(opening.open_window(typesetter, False, screen))
        self._window, (width, height) = window, window.size_px
        message = f"{width} x {height}."
        if len(window.screens) > 1:
            message += f" This is screen {screen}. For --screen: {'; '.join(window.screens)}."
        if width < layout.WIDTH or height < layout.HEIGHT:
            return "warning", f"{message} Text will be small. Use 1024 x 768 or more."
        return "pass", message

    def _check_keys(self) -> _Result:
        if self._window is None:
            raise _BlockedError("display")
        protocol = self._loaded_materials().protocol
        self._window.presses()
        keys = ", ".join(each.key for each in TASKS[protocol.task].answers(protocol, "right"))
        if not protocol.checks.keys:
            return "warning", f"The keyboard opens, but nobody will test {keys}. Set checks.keys."
        return "pass", f"The keyboard opens. The participant will test {keys}."

    def _check_data(self) -> _Result:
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

    def _open_speaker(self) -> Speaker:
        if self._speaker is None:
            raise _BlockedError("device")
        return self._speaker

    def _loaded_materials(self) -> Materials:
        if self._materials is None:
            raise _BlockedError("protocol")
        return self._materials
