"""The Psychtoolbox streams, in a process of their own.

When a device vanishes, PortAudio can block for ever or abort. Here that costs only this process,
and the session can still save, explain and exit.
"""

import os
import signal
import time
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from experiment.rigs.lab.mixers import Route
from experiment.rigs.lab.mixers.watch import RouteWatch
from experiment.rigs.lab.sample_clock import SampleClock
from experiment.session.equipment import Volume
from experiment.sound.sound_set import Stereo

_PLAYBACK, _MASTER = 1, 8
_FADE_S, _FADE_STEPS = 0.5, 50
# Sounds are scheduled 0.3 s or more ahead, so a long buffer delays none of them, and it outlasts
# a busy computer's stalls. It is filled in short periods, because each gives the clock a reading.
_BUFFER_S, _PERIOD_S, _POLL_S = 0.12, 0.01, 0.003
# Silence after each sound, during which a gap in its last moments can still be detected.
_TAIL_S = 0.12


class Streams:
    """One device's streams: a master that always runs, and a slave each for cues and the loop.

    Psychtoolbox is used directly, since PsychoPy's wrapper opens every channel, and resamples.
    `Speaker` calls these methods by name.
    """

    def __init__(self) -> None:
        import psychtoolbox
        from psychtoolbox import audio

        self._audio, self.clock = audio, psychtoolbox.GetSecs
        # The last value stops Psychtoolbox from suspending PulseAudio, and then hanging on it.
        audio.tune_engine(0.001, 1, 0, 0)
        self._master: Any = None
        self._samples = SampleClock()
        self._onset_sample: float | None = None

    def devices(self) -> list[dict[str, Any]]:
        return [
            device for device in self._audio.get_devices() or [] if device["NrOutputChannels"] >= 2
        ]

    def open(self, index: int, rate_hz: int) -> int:
        """Start the device, and return the rate that it really runs at."""
        master = self._audio.Stream(
            device_id=index,
            mode=_PLAYBACK + _MASTER,
            latency_class=1,
            freq=rate_hz,
            channels=2,
            buffer_size=round(_PERIOD_S * rate_hz),
            suggested_latency=_BUFFER_S,
        )
        # It runs until the end, so that no sound has to wait for the device to start.
        master.start(0, 0, 1)
        self._cue = self._audio.Slave(master.handle, mode=_PLAYBACK)
        self._loop = self._audio.Slave(master.handle, mode=_PLAYBACK)
        self._master, self._rate_hz = master, float(master.status["SampleRate"])
        return round(self._rate_hz)

    def hold_output(self, device: str) -> None:
        """End this process if the sound ever leaves the device's output, or a held volume moves."""
        # Only ending it also drops the sound that is already on its way.
        self._watch = RouteWatch(device, os._exit)

    def route(self) -> Route:
        return self._watch.route

    def hold_volume(self, volume: Volume) -> None:
        self._watch.held = volume

    def play(self, samples: Stereo, when_s: float) -> None:
        self.stop()
        self._onset_sample = None
        self._cue.fill_buffer(np.pad(samples, ((0, round(_TAIL_S * self._rate_hz)), (0, 0))))
        self._cue.start(repetitions=1, when=when_s)

    def stop(self) -> None:
        self._cue.stop()

    def loop(self, samples: Stereo | None) -> None:
        """Fade out what is looping, and fade in the new loop, if any."""
        if self._loop.status["Active"]:
            self._fade(range(_FADE_STEPS, -1, -1))
            self._loop.stop()
        if samples is not None:
            self._loop.volume = 0.0
            self._loop.fill_buffer(samples)
            self._loop.start(repetitions=0)
            self._fade(range(_FADE_STEPS + 1))

    def status(self) -> tuple[bool, bool, int, int]:
        """Return the fields of a `Playback`."""
        cue = self._cue.status
        is_pending = bool(cue["Active"] or cue["State"])
        has_begun = bool(cue["Active"]) or not is_pending
        return is_pending, has_begun, self._samples.gaps, int(self._master.status["TotalCalls"])

    def onset_s(self) -> float:
        if self._onset_sample is None:
            # The whole sound passed between two readings, which leaves only its own stamp.
            return float(self._cue.status["StartTime"])
        return self._samples.heard_at_s(self._onset_sample / self._rate_hz)

    def coming_onset_s(self) -> float | None:
        """Return the cue's onset once the sound is in the buffer, which is before it is heard."""
        return None if self._onset_sample is None else self.onset_s()

    def read_clock(self) -> None:
        """Give the sample clock a reading, and note the sample on which the cue began."""
        if self._master is None:
            return
        master, cue = self._master.status, self._cue.status
        stamp_s, played = master["CurrentStreamTime"], master["ElapsedOutSamples"]
        self._samples.observe(played / self._rate_hz, stamp_s, self.clock(), int(master["XRuns"]))
        # Equal stamps mean that both counts are as the same buffer left them.
        if cue["Active"] and cue["CurrentStreamTime"] == stamp_s:
            self._onset_sample = played - cue["ElapsedOutSamples"]

    def close(self) -> None:
        master, self._master = self._master, None
        if master is not None:
            master.close()

    def _fade(self, steps: range) -> None:
        for step in steps:
            self._loop.volume = (step / _FADE_STEPS) ** 2
            time.sleep(_FADE_S / _FADE_STEPS)
            self.read_clock()


def serve(pipe: Connection) -> None:
    """Answer each (method, arguments) with (succeeded, result), until the session has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # ALSA and JACK print dozens of harmless lines, which would hide the one that matters.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    streams: Streams | None = None
    try:
        while True:
            if streams is not None:
                streams.read_clock()
            if not pipe.poll(_POLL_S):
                continue
            method, arguments = pipe.recv()
            try:
                streams = streams or Streams()
                reply = True, getattr(streams, method)(*arguments)
            except Exception as error:
                reply = False, str(error)
            pipe.send(reply)
    finally:
        # Psychtoolbox's exit handlers would wait for ever on a dead device.
        os._exit(0)
