"""Markers, as a real LSL inlet and a pseudo-terminal receive them."""

import json
import re

import numpy as np
import pytest

from analysis import analyze
from tests.booth.eye import QUESTION, Eye, answer_until
from tests.booth.robot import mash
from tests.booth.virtual import JUMPY, checked, failure, finish, wait_for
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
    output = finish(process)
    assert all(progress in output for progress in ("1 of 6", "1 of 2 (jumpy)"))

    rows, wanted = booth.trials(), []
    for row in rows:
        is_signal, is_right = row["stimulus"] == "signal", float(row["points"]) > 0
        if row["trial"] in ("1", "5"):
            wanted.append(99)
        wanted.append(21 if is_signal else 20)
        if row["onset2_s"]:
            wanted.append(22 if is_signal else 23)
        wanted += [31 if row["response"] == "yes" else 30, 41 if is_right else 40]
    assert box.codes() == wanted
    # A zero comes first, and after every code.
    assert [byte for byte, _ in box.received()][::2] == [0] * (len(wanted) + 1)
    assert [marker["code"] for marker in recorder.markers()] == wanted

    onsets, answers = recorder.markers("onset"), recorder.markers("response")
    logged = [(row, place) for row in rows for place in ("", "2") if row[f"onset{place}_s"]]
    assert [(marker["trial"], marker["level_db"]) for marker in onsets] == [
        (int(row["trial"]), float(row[f"level{place}_db"])) for row, place in logged
    ]
    stamps_s = np.array([marker["stamp_s"] for marker in onsets])
    assert np.ptp(stamps_s - [float(row[f"onset{place}_s"]) for row, place in logged]) < 0.0002
    first_s = [marker["stamp_s"] for marker in onsets if marker["interval"] == 1]
    assert np.subtract([marker["stamp_s"] for marker in answers], first_s) == pytest.approx(
        [float(row["rt_s"]) for row in rows], abs=0.0002
    )
    # The benchmark says how close. A byte sent as its sound is queued would be 0.3 s early.
    sent_s = [time_s for byte, time_s in box.received() if 20 <= byte <= 23]
    assert np.median(np.subtract(sent_s, [marker["wall_s"] for marker in onsets])) > -0.01

    stored = json.loads((booth.session() / "session.json").read_text())["equipment"]["markers"]
    assert (stored["lsl"], stored["codes"]["block"], stored["codes"]["timeout"]) == (True, 99, 33)
    assert {row["device_fault"] for row in rows} == {""}


def test_a_missing_box_is_refused_and_check_tests_each_device(booth):
    booth.configure()
    booth.equip(markers={"port": "COM77", "lsl": True})
    failure(
        booth.twigsnap("run", "007"), "serial_port_unavailable", device="trigger box", port="COM77"
    )
    assert not (booth.folder / "data").exists()

    box = SerialBox(booth, "both")
    buttons = {"port": box.port, "bytes": [49, 50]}
    booth.equip(markers={"port": box.port, "lsl": True}, response_box=buttons)
    process = booth.twigsnap("check")
    Eye(booth, process).wait("box-check", title="Response box")
    box.send(49)
    wait_for(lambda: box.send(50) or box.codes(), "the test codes")
    results = checked(finish(process))
    assert [results[topic][0] for topic in ("response box", "trigger box", "LSL")] == ["PASS"] * 3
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
    assert re.search("trial 2.*trigger box", finish(process))
    marks = [row["device_fault"] for row in booth.trials()]
    assert (marks[:3], marks[-2:]) == (["", "trigger box", ""], ["LSL recorder"] * 2)
    assert [pause["by"] for pause in booth.events("paused")] == [["trigger box"], ["LSL recorder"]]
    analyze(booth.folder / "data").write(booth.folder / "results")
    methods = (booth.folder / "results" / "methods.txt").read_text()
    assert re.search("trigger box [^.]* 1 trial", methods)
