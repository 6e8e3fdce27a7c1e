"""The sound dies, freezes, stutters or is moved, in the middle of a session."""

import time

import numpy as np
import psutil
import pytest
import soundfile

from tests.booth.eye import QUESTION, Eye, answer_until
from tests.booth.robot import level_db, mash
from tests.booth.virtual import JUMPY, RATE_HZ, failure, finish, frozen, wait_for
from tests.studies import kinds

pytestmark = pytest.mark.xdist_group("booth")


def sound_process(process):
    children = psutil.Process(process.pid).children()
    return next(child.pid for child in children if "spawn_main" in " ".join(child.cmdline()))


def last_db(booth, seconds):
    return level_db(booth.heard(booth.samples_heard - round(seconds * RATE_HZ)))


def test_an_answer_given_before_the_sound_dies_is_kept_as_an_audio_fault(booth):
    hum = np.sin(2 * np.pi * 500 * np.arange(round(1.9 * RATE_HZ)) / RATE_HZ) / 2
    soundfile.write(booth.folder / "hum.wav", hum, RATE_HZ)
    sounds = {"signal": "hum.wav", "noise": "hum.wav", "background_db": 10}
    booth.configure(conditions=JUMPY, sounds=sounds)
    process = booth.twigsnap("run", "007")
    answer_until(booth, process, 0)
    booth.press("j")
    wait_for(lambda: booth.trials() and last_db(booth, 0.05) > 35, "the second sound")
    # The recording can show a sound just before its onset, when a key is still too early.
    time.sleep(0.3)
    booth.press("f")
    booth.sound_server.kill()
    failure(process, "sound_device_failed")
    _, row = booth.trials()
    assert (row["key"], row["underruns"]) == ("f", "1")
    assert 0 < float(row["rt_s"]) < 1.9


def test_a_key_pressed_for_a_sound_that_never_played_is_no_answer(booth):
    booth.configure(conditions=JUMPY, timing={"wait_min_s": 2, "wait_max_s": 2})
    process = booth.twigsnap("run", "007")
    answer_until(booth, process, 0)
    booth.press("j")
    wait_for(booth.trials, "the first row")
    booth.sound_server.kill()
    mash(booth, process, "j")
    failure(process, "sound_device_failed")
    assert len(booth.trials()) == 1


def test_a_sound_process_frozen_at_the_stop_question_gives_a_clear_stop(booth):
    booth.configure(conditions=JUMPY)
    process = booth.twigsnap("run", "007")
    saved, eye = answer_until(booth, process, 1), Eye(booth, process)
    eye.answer("Escape", caption=QUESTION)
    eye.wait(title="Stop the session?")
    with frozen(sound_process(process)):
        booth.press("space")
        failure(process, "sound_device_failed")
    assert (booth.session() / "trials.csv").read_bytes() == saved


def test_gaps_are_counted_on_their_trials_and_then_call_the_experimenter(booth):
    booth.configure(conditions=JUMPY, trials={"scored_per_block": 20})
    process = booth.twigsnap("run", "007")
    answer_until(booth, process, 0)
    eye, call = Eye(booth, process), {"title": "Please call the experimenter"}
    for done in range(1, 4):
        eye.wait(caption=QUESTION)
        with frozen(sound_process(process)):
            time.sleep(0.4)
        wait_for(lambda: last_db(booth, 0.05) > 20, "the wind to come back")
        time.sleep(0.3)
        booth.press("j")
        wait_for(lambda done=done: len(booth.trials()) == done, "the row")
    eye.answer("space", "audio-faults", **call)
    eye.wait(caption=QUESTION)
    assert [row["underruns"] != "0" for row in booth.trials()] == [True] * 3
    assert booth.events("paused") == [{"during": "audio_faults"}]


@pytest.mark.parametrize("mishap", ["unload-module 0", "set-default-sink loudspeakers"])
def test_sound_that_is_moved_to_another_sink_is_cut_off(booth, mishap):
    other = booth.add_sink("loudspeakers")
    booth.configure(conditions=JUMPY)
    process = booth.twigsnap("run", "007")
    answer_until(booth, process, 0)
    booth.call("pactl", *mishap.split())
    mash(booth, process, "j")
    failure(process, "output_moved")
    # A moment of wind at most, and never a snap.
    leaked = np.frombuffer(bytes(other[: len(other) // 8 * 8]), np.float32)
    assert np.abs(leaked).max() < 10 ** ((52 - 100) / 20)
    assert [row["underruns"] for row in booth.trials()] == ["1"]

    process = booth.twigsnap("run", "007", "--resume")
    Eye(booth, process).answer("Escape", title="For the experimenter")
    assert "other_output" in kinds(finish(process, 2).warnings)
