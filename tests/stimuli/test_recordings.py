"""A lab's own sound files."""

import hashlib
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile

from experiment.protocol.cells import all_cells
from experiment.protocol.loading import load_materials, protocol_hash
from experiment.run.enrolment import Enrolment, new_manifest
from experiment.session.layout import SessionFolder
from experiment.session.reader import read_manifest
from experiment.session.writer import create_session
from stimuli.recordings import RecordingError, recorded_background, recorded_burst
from tests.studies import refused

RATE_HZ = 48_000


def beep(rate_hz=RATE_HZ, seconds=0.1, peak=0.5, frequency_hz=1230):
    return peak * np.sin(2 * np.pi * frequency_hz * np.arange(round(seconds * rate_hz)) / rate_hz)


@contextmanager
def unusable(cause):
    with pytest.raises(RecordingError) as caught:
        yield
    assert caught.value.cause == cause


def saved(path, wave, rate_hz=RATE_HZ, subtype=None):
    soundfile.write(path, wave, rate_hz, subtype)
    return path


@pytest.mark.parametrize(
    ("name", "rate_hz", "subtype", "channels", "peak"),
    [
        ("a.wav", 8000, "PCM_U8", [1], 0.5),
        ("a.WAV", 44_100, "PCM_16", [1, 1], 1.0),
        ("größe 大.flac", 96_000, "PCM_24", [1, 0], 0.01),
        ("a.wav", 22_051, "FLOAT", [1, 0.5], 3),
    ],
)
def test_any_file_gives_the_same_pitch_length_and_level(
    tmp_path, name, rate_hz, subtype, channels, peak
):
    padded = np.outer(np.pad(beep(rate_hz, peak=peak), rate_hz // 2), channels)
    wave = recorded_burst(saved(tmp_path / name, padded, rate_hz, subtype), RATE_HZ)
    assert np.argmax(np.abs(np.fft.rfft(wave, RATE_HZ))) == 1230
    assert np.sum(wave**2) / (0.15 * RATE_HZ) == pytest.approx(1)
    assert len(wave) / RATE_HZ == pytest.approx(0.11, abs=0.004)
    assert np.argmax(np.abs(wave) > 0.5) / RATE_HZ < 0.003
    assert wave[0] == wave[-1] == 0


@pytest.mark.parametrize("flaw", ["hiss", "offset"])
def test_the_sound_starts_at_once_in_an_imperfect_file(tmp_path, flaw):
    wave = np.pad(beep(), RATE_HZ // 2)
    if flaw == "hiss":
        wave += np.random.default_rng(1).normal(0, 0.003, len(wave))
    else:
        wave[RATE_HZ // 2 : -RATE_HZ // 2] += 0.1
    ready = recorded_burst(saved(tmp_path / "a.wav", wave), RATE_HZ)
    assert np.argmax(np.abs(ready) > 0.5) / RATE_HZ < 0.003


def test_a_background_loops_without_a_click(tmp_path):
    hum = beep(44_100, 3.001, frequency_hz=101.3) + 0.2
    loop = recorded_background(saved(tmp_path / "a.flac", hum, 44_100), RATE_HZ)
    assert np.mean(loop**2) == pytest.approx(1)
    assert abs(loop.mean()) < 0.01
    steepest_sine = 2 * 2 * np.pi * 101.3 / RATE_HZ
    assert np.abs(np.diff(np.tile(loop, 2))).max() < 1.1 * steepest_sine


@pytest.mark.parametrize(
    ("wave", "cause"),
    [
        (np.zeros(4800), "silent"),
        (np.zeros(0), "silent"),
        (np.full(4800, 0.3), "silent"),
        (np.clip(beep(peak=2), -1, 1), "clipped"),
        (np.clip(beep(peak=2), -1, 1) / 2, "clipped"),
        (np.outer(beep(), [1, -1]), "channels_cancel"),
        (np.outer(beep(), [1, 1, 1]), "too_many_channels"),
        (beep(seconds=2.5), "too_long"),
        (np.r_[beep(), np.nan], "not_finite"),
    ],
)
def test_unusable_sounds_are_refused_with_the_reason(tmp_path, wave, cause):
    with unusable(cause):
        recorded_burst(saved(tmp_path / "a.wav", wave, subtype="FLOAT"), RATE_HZ)


@pytest.mark.parametrize("peak", [0.003, 0.2, 1.0])
def test_the_round_top_of_a_low_hum_is_not_clipping(tmp_path, peak):
    hum = saved(tmp_path / "a.wav", beep(96_000, peak=peak, frequency_hz=50), 96_000)
    assert np.argmax(np.abs(np.fft.rfft(recorded_burst(hum, RATE_HZ), RATE_HZ))) in (49, 50, 51)


def test_unreadable_short_and_long_files(tmp_path):
    whole = saved(tmp_path / "a.flac", beep(seconds=1)).read_bytes()
    with unusable("too_short"):
        recorded_background(tmp_path / "a.flac", RATE_HZ)
    with unusable("too_long"):
        recorded_background(saved(tmp_path / "b.wav", beep(4000, 121), 4000), RATE_HZ)
    for content in (b"", b"not a sound", whole[: len(whole) // 2]):
        (tmp_path / "a.flac").write_bytes(content)
        with unusable("unreadable"):
            recorded_burst(tmp_path / "a.flac", RATE_HZ)


def study(folder, noise):
    (folder / "config.yaml").write_text(f"sounds:\n  signal: own\\twig.wav\n  noise: {noise}\n")
    return load_materials(folder / "config.yaml")


def test_recordings_are_hashed_and_copied_into_the_session(tmp_path):
    (tmp_path / "own").mkdir()
    content = saved(tmp_path / "own/twig.wav", beep()).read_bytes()
    materials = study(tmp_path, "own/twig.wav")
    enrolment = Enrolment("1", 1, all_cells(materials.protocol)[0], 1)
    folder = SessionFolder.of(tmp_path / "data", "1", 1)
    manifest = new_manifest(materials, enrolment, true_parameters={})
    create_session(folder, manifest, materials.recording_paths)
    digest = hashlib.sha256(content).hexdigest()
    assert read_manifest(folder).recordings == {"signal": digest, "noise": digest}
    assert (folder.path / "signal.wav").read_bytes() == content
    assert "sound is the same" in materials.texts["story"]
    assert "not sound quite alike" in study(tmp_path, "snap").texts["story"]

    saved(tmp_path / "own/twig.wav", beep(frequency_hz=900))
    changed = study(tmp_path, "own/twig.wav")
    assert protocol_hash(changed.protocol, changed.recording_hashes) != manifest.protocol_hash
    saved(tmp_path / "twig.wav", beep())
    with refused("sounds_share_name"):
        study(tmp_path, "twig.wav")
    saved(tmp_path / "twig.wav", np.zeros(99))
    with refused("unusable_recording", line=3, key="sounds.noise", cause="silent"):
        study(tmp_path, "twig.wav")
