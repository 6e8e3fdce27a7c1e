"""Calibration against a known gain, with the recording as the sound level meter."""

import json
import re
import time

import numpy as np
import pytest
import soundfile

from tests.booth.robot import assert_log_matches_recording, level_db, mash
from tests.booth.virtual import RATE_HZ, finish, wait_for
from twigsnap.message_log import LOG_VARIABLE, read_messages

pytestmark = pytest.mark.xdist_group("booth")

# The imaginary headphones give this many dB SPL for a recorded RMS of 1.
HEADPHONES_DB = 112
VOLUME = 0.5
FULL_SCALE_DB = HEADPHONES_DB + 20 * np.log10(VOLUME)


def await_prompt(process, prompt):
    printed = ""
    while not (prompt in printed and printed.endswith(":")):
        character = process.stdout.read(1)
        assert character, printed
        printed += character


def type_after(process, prompt, reply):
    await_prompt(process, prompt)
    print(reply() if callable(reply) else reply, file=process.stdin, flush=True)


def logging(booth, *words):
    log = booth.folder / f"messages-{time.monotonic_ns()}.jsonl"
    process = booth.twigsnap(*words, **{LOG_VARIABLE: str(log)})
    process.log = log
    return process


def error_of(process):
    finish(process, 2)
    return read_messages(process.log).error


def next_second(booth):
    start = booth.samples_heard + RATE_HZ // 4
    wait_for(lambda: booth.samples_heard > start + RATE_HZ, "the meter")
    return booth.heard(start, start + RATE_HZ)


def assert_sounding(booth, left, right):
    assert (np.abs(next_second(booth)[RATE_HZ // 2 :]).max(0) > 1e-4).tolist() == [left, right]


def meter(booth):
    """Read as a person would type it."""
    reading_db = level_db(next_second(booth), HEADPHONES_DB)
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
    assert "knock.flac" in report.splitlines()[0]
    assert f"'pulse' (ALSA) at {RATE_HZ} Hz" in report
    assert "72.0 dB SPL" in report

    refusal = error_of(logging(booth, "run", "007", "--device", "default"))
    assert (refusal.kind, "'pulse'" in refusal) == ("calibration_required", True)
    process = logging(booth, "run", "007")
    mash(booth, process, "fj")
    finish(process)
    (warning,) = read_messages(process.log).warnings
    assert "knock.flac" in warning

    calibration = json.loads((booth.session() / "session.json").read_text())["calibration"]
    assert calibration["full_scale_db"] == pytest.approx(FULL_SCALE_DB, abs=0.2)
    template = knock(RATE_HZ) / np.sqrt(np.sum(knock(RATE_HZ) ** 2) / (0.15 * RATE_HZ))
    assert_log_matches_recording(booth, booth.trials(), template, offset_db=HEADPHONES_DB - 100)

    # The volume may have moved during a calibration that was given up.
    process = logging(booth, "calibrate", "--device", "pulse", "--headphones", "a", "--meter", "b")
    type_after(process, "Press Enter", "")
    for reading in ("70", "65", "60"):
        type_after(process, "The meter's reading", reading)
    assert error_of(process).kind == "chain_not_linear"
    assert (
        error_of(logging(booth, "run", "008", "--device", "pulse")).kind == "calibration_required"
    )
    booth.folder = booth.folder.parent
    booth.configure(safety={"require_calibration": True})
    assert error_of(logging(booth, "run", "008")).kind == "calibration_required"


def test_each_earpiece_plays_alone_with_silence_between_and_has_its_own_scale(booth):
    process = booth.twigsnap(
        "calibrate", "--each-ear", "--device", "pulse", "--headphones", "a", "--meter", "b"
    )
    for ear, first_reading_db in {"left": 70, "right": 72}.items():
        await_prompt(process, "Press Enter")
        assert_sounding(booth, left=False, right=False)
        print(file=process.stdin, flush=True)
        for step_db in (0, 10, 20):
            await_prompt(process, "The meter's reading")
            assert_sounding(booth, left=ear == "left", right=ear == "right")
            print(first_reading_db - step_db, file=process.stdin, flush=True)
    assert re.findall(r"\d+\.\d\b", finish(process))[:2] == ["100.0", "102.0"]
