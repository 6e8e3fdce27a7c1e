"""Markers, as a real LSL inlet and a pseudo-terminal receive them."""

import json

import numpy as np
import pytest

from analysis import analyze
from tests.booth.eye import QUESTION, Eye, answer_until
from tests.booth.robot import mash
from tests.booth.virtual import JUMPY, finish, wait_for
from tests.booth.wires import Recorder, SerialBox

pytestmark = pytest.mark.xdist_group("equipment")

CALL = "Please call the experimenter"


def test_both_routes_tell_the_story_of_the_log(booth):
    booth.configure(conditions=JUMPY, trials={"two_interval": 2})
    box = SerialBox(booth, "trigger")
    booth.equip(markers={"port": box.port, "codes": {"block": 99}})
    process, recorder = booth.twigsnap("run", "007", "--lsl"), Recorder(booth)
    assert recorder.wait() == "Markers"
    mash(booth, process, "fj")
    assert "Trial 1 of 6, in part 1 of 2 (jumpy)" in finish(process)

    rows, wanted = booth.trials(), []
    for row in rows:
        is_signal, is_right = row["stimulus"] == "signal", float(row["points"]) > 0
        wanted += [99] * (row["trial"] in "15") + [20 + is_signal]
        wanted += [23 - is_signal] * bool(row["onset2_s"])
        wanted += [30 + (row["response"] == "yes"), 40 + is_right]
    assert box.codes() == wanted
    # A zero comes first, and after every code.
    assert [byte for byte, _ in box.received()][::2] == [0] * (len(wanted) + 1)
    assert [each["code"] for each in recorder.markers()] == wanted

    onsets, answers = recorder.markers("onset"), recorder.markers("response")
    logged = [(row, place) for row in rows for place in ("", "2") if row[f"onset{place}_s"]]
    assert [(each["trial"], each["level_db"]) for each in onsets] == [
        (int(row["trial"]), float(row[f"level{place}_db"])) for row, place in logged
    ]
    stamps_s = np.array([each["stamp_s"] for each in onsets])
    assert np.ptp(stamps_s - [float(row[f"onset{place}_s"]) for row, place in logged]) < 0.0002
    first_s = [each["stamp_s"] for each in onsets if each["interval"] == 1]
    assert np.subtract([each["stamp_s"] for each in answers], first_s) == pytest.approx(
        [float(row["rt_s"]) for row in rows], abs=0.0002
    )
    # The benchmark says how close. A byte sent as its sound is queued would be 0.3 s early.
    sent_s = [time_s for byte, time_s in box.received() if 20 <= byte <= 23]
    assert np.median(np.subtract(sent_s, [each["wall_s"] for each in onsets])) > -0.01

    stored = json.loads((booth.session() / "session.json").read_text())["equipment"]["markers"]
    assert (stored["lsl"], stored["codes"]["block"], stored["codes"]["timeout"]) == (True, 99, 33)
    assert {row["device_fault"] for row in rows} == {""}


def test_a_missing_box_is_refused_and_check_tests_each_device(booth):
    booth.configure()
    booth.equip(markers={"port": "COM77", "lsl": True})
    refusal = finish(booth.twigsnap("run", "007"), exit_code=2)
    assert (
        "The trigger box cannot be opened at COM77 (No such file or directory). Plug it" in refusal
    )
    assert not (booth.folder / "data").exists()

    box = SerialBox(booth, "both")
    buttons = {"port": box.port, "bytes": [49, 50]}
    booth.equip(markers={"port": box.port, "lsl": True}, response_box=buttons)
    process = booth.twigsnap("check")
    Eye(booth, process).wait("box-check", title="Response box")
    box.send(49)
    wait_for(lambda: box.send(50) or box.codes(), "the test codes")
    output = finish(process)
    assert "PASS    response box All 2 buttons work" in output
    assert "PASS    LSL          A test marker was read back" in output
    assert box.codes() == [1, 2, 20, 21, 22, 23, 30, 31, 32, 33, 34, 40, 41, 42]


def test_a_lost_device_pauses_the_session_and_marks_its_trials(booth):
    booth.configure(conditions=JUMPY, trials={"scored_per_block": 8})
    box = SerialBox(booth, "trigger")
    booth.equip(markers={"port": box.port, "lsl": True})
    process, recorder = booth.twigsnap("run", "007"), Recorder(booth)
    eye = Eye(booth, process)
    recorder.wait()
    answer_until(booth, process, 1)
    box.unplug()
    eye.answer("j", caption=QUESTION)
    eye.answer("space", "device-lost", title=CALL)
    eye.wait("device-still-lost", title=CALL)
    box.plug_in()
    before = len(box.codes())
    eye.answer("space", title=CALL)
    answer_until(booth, process, 3)
    assert box.codes()[before] in (20, 21)

    recorder.process.kill()
    mash(booth, process, "fj")
    assert "It paused after trial 2, on losing the trigger box" in finish(process)
    marks = [row["device_fault"] for row in booth.trials()]
    assert (marks[:3], marks[-2:]) == (["", "trigger box", ""], ["LSL recorder"] * 2)
    assert [each["by"] for each in booth.events("paused")] == [["trigger box"], ["LSL recorder"]]
    analyze(booth.folder / "data").write(booth.folder / "results")
    methods = (booth.folder / "results" / "methods.txt").read_text()
    assert "the trigger box was away on 1 trial" in methods
