"""A lab's own WAV and FLAC files, checked and made ready to play."""

import io
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile

from stimuli.levels import Wave, amplitude, ramped, rms_db, unit_burst, unit_steady

MAX_FILE_S = 120.0
MAX_SAMPLES = 50_000_000
MAX_BURST_S = 2.0
MIN_BACKGROUND_S = 2.0
_UNKNOWN_FRAMES = 2**63 - 1  # libsndfile's SF_COUNT_MAX, as for a streamed FLAC.
_CROSSFADE_S = 0.25
_SILENT_DB = -80.0
_TRIM_RANGE_DB = (-40.0, -20.0)

_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {
    b"RIFF": "little",
    b"RF64": "little",
    b"RIFX": "big",
}
# A program that writes to a pipe cannot go back to fill in the size, and states 2 or 4 GB instead.
_PLACEHOLDER_BYTES = 2**30


class RecordingError(ValueError):
    """A sound file that cannot be used. The message is the reason and the remedy."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(cause, reason)
        self.cause = cause

    def __str__(self) -> str:
        return str(self.args[1])


def require_whole(path: Path) -> None:
    """Refuse a file that was cut short. A session's own copy is spared, so that it can go on."""
    if lost := _missing_bytes(path):
        raise RecordingError(
            "cut_short",
            f"it is cut short, by {lost:,} bytes. Copy it again, or export it again from an editor",
        )


def has_unlike_channels(path: Path) -> bool:
    """Return whether a readable file's channels differ by over -40 dB, so that mono changes it."""
    channels, _ = soundfile.read(path, always_2d=True)
    apart = channels[:, 0] - channels[:, -1]
    return bool(apart.std() > amplitude(-40) * channels.std())


def recorded_burst(path: Path, rate_hz: int) -> Wave:
    """Return the file as a brief sound at 0 dB, without the quiet before and after it."""
    wave = _read_mono(path, rate_hz)
    # Reaction times count from the buffer's start, so the sound must begin there.
    loud = np.flatnonzero(np.abs(wave) > _quiet_amplitude(wave, rate_hz))
    rise_s, fall_s = 0.001, 0.01
    before, after = round(rise_s * rate_hz), round(fall_s * rate_hz)
    wave = np.pad(wave, (before, after))[loud[0] : loud[-1] + before + after + 1]
    if len(wave) > (MAX_BURST_S + rise_s + fall_s) * rate_hz + 1:
        raise RecordingError(
            "too_long",
            f"its sound lasts {len(wave) / rate_hz:.1f} s. Cut it to {MAX_BURST_S:g} s or less",
        )
    return unit_burst(ramped(wave, rate_hz, rise_s, fall_s), rate_hz)


def recorded_background(path: Path, rate_hz: int) -> Wave:
    """Return the file as a loop at 0 dB, its end faded into its start at constant power."""
    wave = _read_mono(path, rate_hz)
    if len(wave) < MIN_BACKGROUND_S * rate_hz:
        raise RecordingError(
            "too_short",
            f"it lasts {len(wave) / rate_hz:.2f} s. A background needs {MIN_BACKGROUND_S:g} s",
        )
    overlap = round(_CROSSFADE_S * rate_hz)
    angle = np.linspace(0, np.pi / 2, overlap)
    wave[:overlap] = wave[:overlap] * np.sin(angle) + wave[-overlap:] * np.cos(angle)
    return unit_steady(wave[:-overlap])


def _quiet_amplitude(wave: Wave, rate_hz: int) -> float:
    """Return an amplitude above the hiss of the quietest tenth, but well under the peak."""
    peaks = np.maximum.reduceat(np.abs(wave), np.arange(0, len(wave), round(0.005 * rate_hz)))
    lowest, highest = (peaks.max() * amplitude(level_db) for level_db in _TRIM_RANGE_DB)
    return float(np.clip(3 * np.quantile(peaks, 0.1), lowest, highest))


def _read_mono(path: Path, rate_hz: int) -> Wave:
    """Return the file as one channel at this rate, and refuse one that is unfit to play."""
    from scipy.signal import resample_poly  # Slow to import, and few studies need it.

    try:
        with soundfile.SoundFile(path) as file:
            if file.channels > 2:
                raise RecordingError(
                    "too_many_channels",
                    f"it has {file.channels} channels. Save it as mono or stereo",
                )
            if file.frames == _UNKNOWN_FRAMES:
                raise RecordingError(
                    "unknown_length", "it does not state its length. Export it again from an editor"
                )
            if file.frames > min(MAX_FILE_S * file.samplerate, MAX_SAMPLES / file.channels):
                raise RecordingError(
                    "too_long", f"it is too long. Cut it to {MAX_FILE_S:g} s or less"
                )
            channels, file_rate_hz = file.read(always_2d=True), file.samplerate
            step = 2.0**-7 if file.subtype.endswith("8") else 2.0**-15
    except soundfile.LibsndfileError as error:
        raise RecordingError(
            "unreadable",
            f"it cannot be read as sound ({error.error_string}). If it was cut short, copy it "
            "again; otherwise save it as WAV or FLAC",
        ) from error
    if not np.isfinite(channels).all():
        raise RecordingError("not_finite", "some of its samples are not numbers. Export it again")
    if len(channels) == 0 or np.max(np.ptp(channels, axis=0)) < amplitude(_SILENT_DB):
        raise RecordingError("silent", "it is silent. Choose another file")
    if any(_is_clipped(side * channel, step) for channel in channels.T for side in (1, -1)):
        raise RecordingError(
            "clipped", "it is clipped (its peaks are cut flat). Record it at a lower gain"
        )
    channels -= channels.mean(axis=0)
    mono = channels.mean(axis=1)
    if not mono.any() or rms_db(mono) < rms_db(channels) - 10:
        raise RecordingError(
            "channels_cancel", "its two channels cancel each other. Save one of them as mono"
        )
    return np.asarray(resample_poly(mono, rate_hz, file_rate_hz))


def _is_clipped(wave: Wave, step: float) -> bool:
    """Return whether three samples running lie at the highest value, with a corner before them.

    Turning a file down does not hide that. A slow wave's top is also flat, once rounded to the
    format's `step`, but has no corner.
    """
    top = wave.max()
    is_flat = (wave[1:-2] == top) & (wave[2:-1] == top) & (wave[3:] == top)
    return bool(top > -wave.min() / 2 and np.any(is_flat & (wave[:-3] < top - 8 * step)))


def _missing_bytes(path: Path) -> int:
    """Return how much less sound a WAV file holds than its header promises, or 0 if unknown.

    libsndfile reads whatever is there, without complaint.
    """
    with path.open("rb") as file:
        order, long_size = _BYTE_ORDERS.get(file.read(12)[:4]), None
        while order and len(header := file.read(8)) == 8:
            name, size, start = header[:4], int.from_bytes(header[4:], order), file.tell()
            if name == b"ds64":  # RF64 states its sizes here: the file's, then the sound's.
                long_size = int.from_bytes(file.read(16)[8:], order)
            elif name == b"data":
                size, present = long_size or size, file.seek(0, io.SEEK_END) - start
                return max(size - present, 0) if size < _PLACEHOLDER_BYTES else 0
            file.seek(start + size + size % 2)
    return 0
