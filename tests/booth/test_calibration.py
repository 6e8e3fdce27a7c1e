"""Calibration against a known gain, with the recording as the sound level meter."""

import json

import numpy as np
import pytest
import soundfile

from tests.booth.robot import assert_log_matches_recording, level_db, mash
from tests.booth.virtual import RATE_HZ, finish, wait_for

pytestmark = pytest.mark.xdist_group("booth")

# The imaginary headphones give this many dB SPL for a recorded RMS of 1.
HEADPHONES_DB = 112
VOLUME = 0.5
FULL_SCALE_DB = HEADPHONES_DB + 20 * np.log10(VOLUME)


def type_after(process, prompt, reply):
    printed = ""
    while not (prompt in printed and printed.endswith(":")):
        character = process.stdout.read(1)
        assert character, printed
        printed += character
    print(reply() if callable(reply) else reply, file=process.stdin, flush=True)


def meter(booth):
    """Read as a person would type it."""
    start = booth.samples_heard + RATE_HZ // 4
    wait_for(lambda: booth.samples_heard > start + RATE_HZ, "the meter")
    reading_db = level_db(booth.heard(start, start + RATE_HZ), HEADPHONES_DB)
    return f"{reading_db:.1f} dBA".replace(".", ",")


def knock(rate_hz):
    """A lab's own sound, 100 ms long."""
    time_s = np.arange(rate_hz // 10) / rate_hz
    return np.sin(2 * np.pi * (3000 + 10_000 * time_s) * time_s) * np.sin(10 * np.pi * time_s) ** 2


def test_after_calibration_a_labs_own_recording_plays_at_real_levels(booth):
    booth.call("pactl", "set-sink-volume", "booth", str(VOLUME))
    process = booth.twigsnap("calibrate", "--headphones", "none", "--meter", "the recording")
    type_after(process, "The sound device", "pulse")
    type_after(process, "Press Enter", "")
    for _ in range(3):
        type_after(process, "The meter's reading", lambda: meter(booth))
    assert "with the system's volume at 79%" in finish(process)
    # What follows is another study in the same booth.
    booth.folder = booth.folder / "second-study"
    booth.folder.mkdir()

    soundfile.write(booth.folder / "knock.flac", np.outer(knock(96_000), [0.2, 0.3]), 96_000)
    booth.configure(
        conditions=[{"name": "jumpy", "hit": 10, "correct_rejection": 2}],
        sounds={"signal": "knock.flac", "noise": "knock.flac"},
        safety={"require_calibration": True},
        checks={"keys": True},
        timing={"gap_s": 0.4},  # The default: without pairs, any other gap earns a warning.
    )
    report = finish(booth.twigsnap("check"))
    grades = {line[8:21].strip(): line[:8].strip() for line in report.splitlines()[:8]}
    # A busy machine may really underrun.
    assert grades.pop("underruns") in ("PASS", "WARNING")
    assert list(grades.values()) == ["WARNING"] + ["PASS"] * 6, report
    assert "knock.flac is in stereo, and is mixed to mono" in report
    assert f"'pulse' (ALSA) at {RATE_HZ} Hz" in report
    assert "72.0 dB SPL" in report

    refusal = finish(booth.twigsnap("run", "007", "--device", "default"), 2)
    assert "The calibration is for 'pulse', not 'default'" in refusal
    process = booth.twigsnap("run", "007")
    mash(booth, process, "fj")
    assert finish(process).count("Warning") == 1  # Of the stereo file.

    calibration = json.loads((booth.session() / "session.json").read_text())["calibration"]
    assert calibration["full_scale_db"] == pytest.approx(FULL_SCALE_DB, abs=0.2)
    template = knock(RATE_HZ) / np.sqrt(np.sum(knock(RATE_HZ) ** 2) / (0.15 * RATE_HZ))
    assert_log_matches_recording(booth, booth.trials(), template, offset_db=HEADPHONES_DB - 100)

    # The volume may have moved during a calibration that was given up.
    process = booth.twigsnap("calibrate", "--device", "pulse", "--headphones", "a", "--meter", "b")
    type_after(process, "Press Enter", "")
    for reading in ("70", "65", "60"):
        type_after(process, "The meter's reading", reading)
    assert "not linear" in finish(process, 2)
    assert "requires one" in finish(booth.twigsnap("run", "008", "--device", "pulse"), 2)
    booth.folder = booth.folder.parent
    booth.configure(safety={"require_calibration": True})
    assert "requires one" in finish(booth.twigsnap("run", "008"), 2)
