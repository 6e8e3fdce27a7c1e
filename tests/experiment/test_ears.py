"""Tones, ears and maskers as samples, and each ear's limits."""

import datetime

import numpy as np
import pytest
import soundfile

from experiment.booth.calibration import measured_right_full_scale_db
from experiment.booth.gain import one_ear_warning
from experiment.protocol.loading import Materials
from experiment.session.record import Calibration
from experiment.sound.audition import write_sounds
from experiment.sound.safety import ear_exposures, safe_sounds
from experiment.sound.sound_set import Cue, SoundSet
from tests.experiment.support import new_session, short, sit
from tests.studies import kinds, materials_from, refused

RATE_HZ = 48_000
EVEN = {"hit": 6, "correct_rejection": 6}
NO_CHECKS = {"listening": False, "headphones": False}


def tones(fixed_db=50, conditions=None, **sounds):
    return short(
        design="detection",
        sounds={"signal": "tone", "background": "white", "background_db": 60} | sounds,
        detection={"fixed_db": [fixed_db], "example_db": 40},
        checks=NO_CHECKS,
        **({"conditions": conditions} if conditions else {}),
    )


def level_db(samples):
    return 100 + 10 * np.log10(np.mean(np.square(samples, dtype=float), axis=0) + 1e-30)


@pytest.mark.parametrize(("hz", "seconds"), [(250, 0.02), (500, 0.1), (4000, 0.15), (12_500, 1)])
def test_a_tone_has_its_frequency_length_level_and_energy(hz, seconds):
    protocol = tones(tone_hz=hz, tone_s=seconds)
    wave = SoundSet(protocol, {}).render([Cue("signal", 50)], 0)[:, 0]
    assert len(wave) == round(seconds * RATE_HZ)
    assert np.abs(np.fft.rfft(wave, RATE_HZ)).argmax() == pytest.approx(hz, abs=2)
    assert wave[0] == wave[-1] == 0
    assert level_db(wave if seconds <= 0.15 else wave[4800:-4800]) == pytest.approx(50, abs=0.01)
    energy, density = np.sum(wave**2.0) / RATE_HZ, 10 ** ((60 - 100) / 10) / 7900
    assert protocol.sounds.e_over_n0_db(50) == pytest.approx(10 * np.log10(energy / density), 1e-4)


@pytest.mark.parametrize(
    ("sounds", "tone_gains", "noise_gains", "has_e_over_n0"),
    [
        ({"ears": "left"}, [1, 0], [1, 0], True),
        ({"ears": "right", "background_ears": "both"}, [0, 1], [1, 1], False),
        ({"ears": "antiphase"}, [1, -1], [1, 1], False),
        ({"background_ears": "antiphase"}, [1, 1], [1, -1], False),
        ({"masker": "absent"}, [1, 1], [0, 0], False),
    ],
)
def test_each_sound_goes_to_its_ears(sounds, tone_gains, noise_gains, has_e_over_n0):
    routed, usual = SoundSet(tones(**sounds), {}), SoundSet(tones(), {})
    cues = [Cue("signal", 50)]
    np.testing.assert_array_equal(routed.render(cues, 0), usual.render(cues, 0) * tone_gains)
    np.testing.assert_array_equal(routed.background(), usual.background() * noise_gains)
    assert routed.protocol.sounds.is_tone_in_white_noise == has_e_over_n0


def test_a_gated_masker_comes_with_every_interval_and_is_fresh_each_time():
    sounds = SoundSet(tones(masker="gated", tone_s=0.2), {})
    cues = [Cue("noise", None), Cue("signal", None)]
    first, again, other = (sounds.render(cues, 1, [seed])[:, 0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    bursts = first[480:9120], first[RATE_HZ + 480 : -480], other[480:9120]
    assert [level_db(burst) for burst in bursts] == pytest.approx([60] * 3, abs=0.4)
    assert np.abs(np.corrcoef(bursts) - np.eye(3)).max() < 0.1
    assert not first[9600:RATE_HZ].any()
    assert not sounds.render(cues, 1).any()


def test_each_ear_is_scaled_by_its_own_calibration():
    sounds = SoundSet(tones(), {}, RATE_HZ, 100, 104)
    assert level_db(sounds.render([Cue("signal", 50)], 0)) == pytest.approx([50, 46], abs=0.001)
    assert level_db(sounds.background()) == pytest.approx([60, 56], abs=0.001)


@pytest.mark.parametrize("masker", ["steady", "gated"])
@pytest.mark.parametrize("ears", ["both", "left", "antiphase"])
def test_nothing_played_passes_its_ear_s_stated_exposure(masker, ears):
    sounds = SoundSet(tones(62, masker=masker, ears=ears, background_ears="both"), {})
    stated, loop = ear_exposures(sounds), sounds.background()
    highest_db = np.full(2, -np.inf)
    for start in range(0, len(loop) - 7200, 1999):
        mixed = sounds.render([Cue("signal", 62)], 0, [start])
        if masker == "steady":
            mixed += loop[start : start + 7200]
        highest_db = np.maximum(highest_db, level_db(mixed))
        # The samples are single precision.
        peaks_db = 100 + 20 * np.log10(np.abs(mixed).max(0)) - 1e-4
        assert all(peaks_db <= [ear.peak_db for ear in stated])
    assert all(
        0 <= ear.rms_db - played_db < 0.7 for ear, played_db in zip(stated, highest_db, strict=True)
    )


def test_the_limit_is_each_ear_s_own_and_covers_every_condition():
    apart = {"ears": "right", "background_ears": "left", "background_db": 73}
    safe_sounds(Materials.of(tones(74, **apart)))
    together = [{"name": "a", **EVEN}, {"name": "b", "background_ears": "right", **EVEN}]
    with refused("too_loud", limit="max_rms_db", level_db=pytest.approx(77, abs=1), ear="right"):
        safe_sounds(Materials.of(tones(74, together, **apart)))


def test_the_weaker_earpiece_is_the_one_that_clips():
    materials = Materials.of(tones(74, masker="absent"))
    with refused("would_clip", ear="right", full_scale_db=76):
        safe_sounds(materials, RATE_HZ, 80, 76)


def test_a_device_too_slow_for_the_tone_is_refused():
    with refused("rate_too_low", rate_hz=22_050):
        safe_sounds(Materials.of(tones(tone_hz=12_000)), 22_050)


def test_one_earpiece_s_calibration_is_not_enough_where_the_ears_differ():
    one = Calibration(
        device="d", full_scale_db=100, date=datetime.date.today(), headphones="h", meter="m"
    )
    both, left = one.model_copy(update={"right_full_scale_db": 101}), tones(ears="left")
    assert one_ear_warning(one, tones()) is one_ear_warning(both, left) is None
    warning = one_ear_warning(one, left)
    assert (warning.kind, warning.remedies[0].details) == ("one_ear_calibrated", {"each_ear": True})
    strict = left.safety.model_copy(update={"require_calibration": True})
    with refused("calibration_required", cause="one_ear"):
        one_ear_warning(one, left.model_copy(update={"safety": strict}))
    with refused("earpieces_differ") as refusal:
        measured_right_full_scale_db([62, 52, 42], 100)
    assert "8.0 dB" in str(refusal.value)


@pytest.mark.parametrize(("right", "is_warned"), [(0.3, False), (0.2, True), (0, True)])
def test_mixing_a_stereo_file_to_mono_gets_a_warning(tmp_path, right, is_warned):
    hiss = np.random.default_rng(0).normal(0, 0.3, 3 * 8000)
    soundfile.write(tmp_path / "field.wav", np.outer(hiss, [0.3, right]), 8000)
    warnings = materials_from(tmp_path, "sounds: {background: field.wav}").warnings
    assert kinds(warnings) == (["mixed_to_mono"] if is_warned else [])


def test_a_condition_s_own_recording_is_played_and_can_be_auditioned(tmp_path):
    hum = 0.2 * np.sin(2 * np.pi * 440 * np.arange(3 * 8000) / 8000 + 1)
    soundfile.write(tmp_path / "hum.wav", hum, 8000, "FLOAT")
    humming = {"name": "b", "background": "hum.wav", "ears": "right", **EVEN}
    materials = materials_from(tmp_path, f"conditions: {[{'name': 'a', **EVEN}, humming]}")
    assert list(materials.recordings) == ["background_1"]
    write_sounds(materials, tmp_path / "out")
    scene, _ = soundfile.read(tmp_path / "out/twigsnap-scene-2.wav")
    assert not scene[:, 0].any()
    assert np.abs(np.fft.rfft(scene[:RATE_HZ, 1])).argmax() == 440


@pytest.mark.parametrize(("masker", "words"), [("gated", "short burst"), ("absent", "silence")])
def test_the_instructions_speak_of_the_masker_that_is_played(tmp_path, masker, words):
    pages = sit(new_session(tmp_path, tones(masker=masker, ears="left"))).pages
    shown = " ".join(page.body for page in pages)
    assert words in pages[0].body
    assert "hiss" not in shown
    assert "in your left ear" in shown
