"""A resumed session plays as loud as it did before, or does not play."""

import datetime

import numpy as np
import pytest
import soundfile

from tests.booth.eye import answer_until
from tests.booth.robot import assert_log_matches_recording, mash
from tests.booth.virtual import JUMPY, checked, failure, finish
from tests.studies import kinds

pytestmark = pytest.mark.xdist_group("booth")


def calibrate(booth, full_scale_db, device="pulse", output="booth"):
    (booth.folder / "rig.yaml").write_text(
        f"device: {device}\ncalibration: {{device: {device}, output: {output}, headphones: a, "
        f"meter: b, full_scale_db: {full_scale_db}, date: {datetime.date.today()}}}"
    )


def begin(booth, **changes):
    booth.configure(conditions=JUMPY, trials={"scored_per_block": 6}, **changes)
    process = booth.twigsnap("run", "007")
    answer_until(booth, process, 1)
    process.terminate()
    finish(process, 130)


def assert_refused(booth, kind, *flags, **facts):
    """Expect that error from a resume, with nothing played or stored."""
    before, start = stored(booth), booth.samples_heard
    failure(booth.twigsnap("run", "007", "--resume", *flags), kind, **facts)
    assert stored(booth) == before
    assert not booth.heard(start + 20_000).any()


def stored(booth):
    return {path.name: path.read_bytes() for path in booth.session().glob("[!.]*")}


def resume_to_the_end(booth, full_scale_db):
    start = booth.samples_heard
    process = booth.twigsnap("run", "007", "--resume")
    mash(booth, process, "fj")
    output = finish(process)
    assert_log_matches_recording(booth, booth.trials()[1:], None, start, full_scale_db - 100)
    assert booth.events("sitting")[-1]["calibration"]["full_scale_db"] == full_scale_db
    return output


def test_a_calibrated_session_needs_a_calibration_that_still_holds(booth):
    calibrate(booth, 110)
    begin(booth)
    assert_refused(booth, "calibration_lost", "--device", "default")

    booth.add_sink("loudspeakers")
    booth.call("pactl", "set-default-sink", "loudspeakers")
    assert_refused(booth, "calibration_lost")
    grade, finding = checked(finish(booth.twigsnap("check")))["calibration"]
    assert (grade, "'loudspeakers'" in finding) == ("WARNING", True)
    booth.call("pactl", "set-default-sink", "booth")

    booth.set_volume(-6)
    assert_refused(booth, "volume_moved", above_db=pytest.approx(-6, abs=0.05), percent=100)
    booth.set_volume(0)

    calibrate(booth, 80, "default")
    assert_refused(booth, "would_clip")
    calibrate(booth, 104, "default")
    resume_to_the_end(booth, 104)


def test_without_rig_yaml_the_sessions_own_calibration_is_used_with_a_warning(booth):
    calibrate(booth, 110, output="null")
    begin(booth)
    (booth.folder / "rig.yaml").unlink()
    booth.add_sink("loudspeakers")
    booth.call("pactl", "set-default-sink", "loudspeakers")
    assert_refused(booth, "other_output", output="booth")
    booth.call("pactl", "set-default-sink", "booth")
    assert "stored_calibration" in kinds(resume_to_the_end(booth, 110).warnings)


def test_a_session_keeps_its_recordings(booth):
    hiss = np.random.default_rng(0).uniform(-0.5, 0.5, 4410)
    soundfile.write(booth.folder / "hiss.wav", hiss, 44_100)
    begin(booth, sounds={"signal": "hiss.wav", "noise": "hiss.wav"})
    copy = booth.session() / "noise.wav"
    soundfile.write(copy, hiss[::-1], 44_100)
    assert_refused(booth, "recording_changed", role="noise")
    copy.unlink()
    assert_refused(booth, "recording_changed", role="noise")

    # The study's own file is no longer needed, and a copy lost in mid-session comes back.
    original = (booth.folder / "hiss.wav").rename(copy).read_bytes()
    process = booth.twigsnap("run", "007", "--resume")
    answer_until(booth, process, 2)
    copy.unlink()
    mash(booth, process, "fj")
    assert "6 of 6 trials" in finish(process)
    assert copy.read_bytes() == original
