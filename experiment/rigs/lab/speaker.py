"""The lab rig's audio: a named sound device, none of whose calls can hang."""

import multiprocessing
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from experiment.errors import Remedy, near_match
from experiment.rigs.base import SoundError
from experiment.rigs.lab.mixers.watch import Change
from experiment.rigs.lab.sound_server import serve
from experiment.session.equipment import Volume
from experiment.session.record import Device
from experiment.sound.sound_set import Stereo

MIN_RATE_HZ = 22_050
_START_LIMIT_S, _CALL_LIMIT_S, _STALL_LIMIT_S = 30.0, 4.0, 1.5
# The names under which Linux offers whatever the system's settings have chosen.
_SYSTEM_DEFAULTS = ("default", "pulse", "pipewire")
_NAME_THE_DEVICE = Remedy("choose_device", "Name it with --device.")
_MOVED = (
    "The system moved the sound to another output, where its level is unknown, so it was cut off. "
    "Plug the headphones in again, and choose them in the system's sound settings."
)
_VOLUME_CHANGED = (
    "The system's volume was changed, which changes every level, so the sound was cut off."
)


@dataclass(frozen=True)
class Playback:
    """The state of the sound device at one moment."""

    is_pending: bool
    """The last sound is waiting or playing."""
    has_begun: bool
    underruns: int
    """Gaps in the sound since the device was opened."""
    callbacks: int


class Speaker:
    """Plays sounds through a child process, which it kills if a call takes too long."""

    device: Device

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self.held_volume: Volume | None = None
        self._failure = "No working sound device was found"
        self._remedy = "Plug the device in, close other programs that use sound, and try again."
        devices: list[dict[str, Any]] = self._call("devices", limit_s=_START_LIMIT_S)
        # Windows lists a device once for each sound system. Only WASAPI keeps time, bypasses sound
        # enhancements, and has no alias, such as Sound Mapper, for whatever is plugged in.
        wasapi = [device for device in devices if "WASAPI" in device["HostAudioAPIName"]]
        self._devices = wasapi or devices
        self._other_names = {device["DeviceName"].strip().casefold() for device in devices}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(SoundError):
            self._call("close", limit_s=1.0)
        self._process.kill()
        self._process.join()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(device["DeviceName"] for device in self._devices))

    def open(self, name: str | None) -> Device:
        """Open the device of that name, or else the only one or the system's default."""
        name = self._choose(name)
        chosen = next(device for device in self._devices if device["DeviceName"] == name)
        self._failure = f"The sound device '{name}' cannot be opened"
        wanted = int(chosen["DeviceIndex"]), int(chosen["DefaultSampleRate"])
        rate_hz = self._call("open", *wanted, limit_s=_START_LIMIT_S)
        if rate_hz < MIN_RATE_HZ:
            raise SoundError(
                "sample_rate_too_low",
                f"'{name}' runs at {rate_hz} Hz, too low for these sounds. Set it to 44100 or "
                "48000 Hz in the system's sound settings.",
                Remedy("choose_device", "Or choose another with --device."),
            )
        self.require_running()
        self._call("hold_output", name, limit_s=_START_LIMIT_S)
        output = self._call("route").output
        self._failure = f"The sound device '{name}' has stopped working"
        self._remedy = "Plug it in again, or restart the computer."
        host_api = chosen["HostAudioAPIName"]
        self.device = Device(name=name, host_api=host_api, rate_hz=rate_hz, output=output)
        return self.device

    def volume(self) -> Volume | None:
        """Return the system's volume now, or None if the system does not tell it."""
        volume: Volume | None = self._call("route").volume
        return volume

    def hold_volume(self, volume: Volume | None = None) -> Volume | None:
        """Cut the sound off if the volume ever leaves this one, or else the present one.

        Returns the volume that is held. Once there is one, it stays.
        """
        self.held_volume = self.held_volume or volume or self.volume()
        if self.held_volume:
            self._call("hold_volume", self.held_volume)
        return self.held_volume

    def clock_s(self) -> float:
        return float(self._call("clock"))

    def play(self, samples: Stereo, when_s: float) -> None:
        """Play at a time on Psychtoolbox's clock, which key presses share."""
        self._call("play", samples, when_s)

    def stop(self) -> None:
        self._call("stop")

    def loop(self, samples: Stereo | None) -> None:
        self._call("loop", samples)

    def playback(self) -> Playback:
        return Playback(*self._call("status"))

    def finished_onset_s(self) -> float:
        """Return when the last sound began. Ask once it is due to have ended."""
        deadline = time.monotonic() + _STALL_LIMIT_S
        while self.playback().is_pending:
            self._wait_until(deadline)
        return float(self._call("onset_s"))

    def coming_onset_s(self) -> float | None:
        """Return when the last sound will begin, once the device has taken its first sample."""
        onset_s: float | None = self._call("coming_onset_s")
        return onset_s

    def require_running(self) -> None:
        """Raise `SoundError` unless the device is still taking samples."""
        deadline, before = time.monotonic() + _STALL_LIMIT_S, self.playback().callbacks
        while self.playback().callbacks == before:
            self._wait_until(deadline)

    def _wait_until(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            self._process.kill()
            raise SoundError("sound_device_failed", f"{self._failure}. {self._remedy}")
        time.sleep(0.002)

    def _choose(self, name: str | None) -> str:
        names, listed = self.names, ", ".join(f"'{device}'" for device in self.names)
        if not names:
            raise SoundError(
                "no_sound_device",
                "No stereo sound device was found. Plug in the headphones or the sound card, and "
                "check that other programs can play sound.",
            )
        if name is None:
            defaults = [default for default in _SYSTEM_DEFAULTS if default in names]
            usual = names if len(names) == 1 else defaults
            if not usual:
                raise SoundError(
                    "several_sound_devices",
                    f"There are several sound devices: {listed}.",
                    Remedy("choose_device", "Name one with --device."),
                    Remedy("calibrate", "Or run twigsnap calibrate, which remembers your choice."),
                )
            return usual[0]
        for candidate in (name, *names):
            if candidate in names and candidate.casefold() == name.strip().casefold():
                return candidate
        if name.strip().casefold() in self._other_names:
            raise SoundError(
                "sound_device_is_alias",
                f"'{name}' is an alias or an older driver, on which neither a calibration nor the "
                f"timing holds. Choose one of these, and calibrate it: {listed}.",
                _NAME_THE_DEVICE,
            )
        raise SoundError(
            "no_such_sound_device",
            f"There is no sound device '{name}'.{near_match(name, names)} Plug it in, or choose "
            f"one of: {listed}.",
            _NAME_THE_DEVICE,
        )

    def _call(self, method: str, *arguments: Any, limit_s: float = _CALL_LIMIT_S) -> Any:
        """Call a method of `Streams` in the child. Any failure ends the child, and is explained."""
        succeeded, result = False, ""
        # A long sound fills the pipe, so even sending it to a frozen process would block for ever.
        watchdog = threading.Timer(limit_s, self._process.kill)
        watchdog.start()
        try:
            with suppress(EOFError, OSError):
                self._pipe.send((method, arguments))
                succeeded, result = self._pipe.recv()
        finally:
            watchdog.cancel()
        if not succeeded:
            self._process.kill()
            self._process.join(_CALL_LIMIT_S)
            if self._process.exitcode == Change.MOVED:
                raise SoundError("output_moved", _MOVED)
            if self._process.exitcode == Change.VOLUME and self.held_volume:
                problem = f"{_VOLUME_CHANGED} {self.held_volume.how_to_restore}"
                raise SoundError("volume_changed", problem, percent=self.held_volume.percent)
            reason = result.strip().rpartition("\n")[2].removeprefix("PTB-ERROR:").strip(" .")
            detail = f" ({reason})" if reason else ""
            raise SoundError("sound_device_failed", f"{self._failure}{detail}. {self._remedy}")
        return result
