"""A lab's day on Windows' Python, from the first command to the report."""

import json
import re
import shutil
import time

import pytest

from analysis import analyze
from experiment.protocol.texts import english_yaml
from tests.booth.desk import OpenDesk
from tests.booth.robot import ListeningRobot, assert_log_matches_recording, mash
from tests.booth.virtual import JUMPY, checked, failure, finish, frozen, wait_for
from tests.windows import wine

RUN = ("run", "007", "--device", wine.DEVICE)
# As a spreadsheet opens a file: for writing and alone if it can, and otherwise read-only.
SPREADSHEET = """
import sys, _winapi
READ, WRITE, SHARE_READ, SHARE_WRITE, EXISTING = 0x80000000, 0x40000000, 1, 2, 3
try:
    _winapi.CreateFile(sys.argv[1], READ | WRITE, SHARE_READ, 0, EXISTING, 0, 0)
    print("editing", flush=True)
except PermissionError:
    _winapi.CreateFile(sys.argv[1], READ, SHARE_READ | SHARE_WRITE, 0, EXISTING, 0, 0)
    print("read-only", flush=True)
sys.stdin.read()
"""
FRONT_WINDOW = """
import ctypes
user32, title = ctypes.windll.user32, ctypes.create_unicode_buffer(99)
user32.GetWindowTextW(user32.GetForegroundWindow(), title, 99)
print(title.value)
"""
# As a scanner holds a file: for a moment, letting others read and write it but not rename it.
SCANNED = """
import threading
from pathlib import Path
from experiment.disk import replace
path = Path("scanned.txt")
path.write_text("old")
threading.Timer(1, path.open().close).start()
replace(path, b"new")
print(path.read_text())
"""
# Wine keeps a volume only for whoever set it, so the mixer must turn its own two.
VOLUME_TURNED = """
import sys
from experiment.rigs.lab.mixers.wasapi import WasapiMixer
mixer = WasapiMixer(sys.argv[1])
print(mixer.read().volume.left_db)
mixer._sessions[0].SetMasterVolume(0.1, None)
print(mixer.read().volume.left_db)
mixer._sliders[0].SetMasterVolumeLevel(-6, None)
print(mixer.read().volume.right_db)
"""


def open_in_spreadsheet(booth, path):
    process = booth.python("-c", SPREADSHEET, wine.windows_path(path))
    return process, process.stdout.readline().strip()


def put_notepad_in_front(booth):
    booth.start("wine", "notepad")
    wait_for(lambda: "Notepad" in finish(booth.python("-c", FRONT_WINDOW)), "Notepad")


def test_the_first_command_installs_and_gives_the_numbers_that_linux_gives(demo_output, tmp_path):
    assert "Using Python 3.11" in demo_output
    assert "d′" in demo_output
    assert "−0." in demo_output
    assert "?0." not in demo_output
    demo = wine.PROJECT / "twigsnap-demo"
    on_windows = json.loads((demo / "results.json").read_text("utf-8"))["participants"]
    on_linux = analyze(demo / "simulated-data").to_dict()["participants"]
    assert len(on_linux) == 24
    for theirs, ours in zip(on_windows, on_linux, strict=True):
        fits = (person["roc"]["equal_variance"]["auc"] for person in (theirs, ours))
        assert next(fits) == pytest.approx(next(fits), abs=1e-9)


def test_aliases_are_not_offered_and_do_not_pass(booth):
    report = finish(booth.twigsnap("check", "--device", wine.DEVICE))
    grade, finding = checked(report)["device"]
    assert (grade, f"'{wine.DEVICE}' (Windows WASAPI)" in finding) == ("PASS", True)
    assert "Mapper" not in report
    alias = "Wine Sound Mapper - Output"
    failure(booth.twigsnap("run", "007", "--device", alias), "sound_device_is_alias")
    assert checked(finish(booth.twigsnap("check", "--device", alias), 2))["device"][0] == "FAILURE"
    assert (
        checked(finish(booth.twigsnap("check", "--device", "PulseAudio")))["device"][0] == "WARNING"
    )
    failure(booth.twigsnap(*RUN, "--screen", "2"), "no_such_screen", screen=2)


def test_a_session_by_ear_is_killed_resumed_and_analysed(booth):
    booth.configure(trials={"scored_per_block": 16}, exclusions={"max_audio_fault_fraction": 1})
    log = booth.session() / "trials.csv"
    process = booth.twigsnap(*RUN, "--cell", "ABC-right")
    robot = ListeningRobot(booth)
    robot.sit(process, until=lambda: len(booth.trials()) >= 6, limit_s=400)
    spreadsheet, mode = open_in_spreadsheet(booth, log)
    assert mode == "read-only"
    robot.sit(process, until=lambda: len(booth.trials()) >= 20)
    finish(spreadsheet)
    booth.processes("--cell")[0].kill()
    process.communicate(timeout=60)
    wait_for(lambda: not booth.processes("spawn_main"), "the sound process to follow")
    saved, done = log.read_bytes(), len(booth.trials())

    spreadsheet, mode = open_in_spreadsheet(booth, log)
    assert mode == "editing"
    process = booth.twigsnap(*RUN, "--resume")
    mash(booth, process, [])
    assert failure(process, "disk", is_whole=True).actions == ["mend_disk"]
    finish(spreadsheet)

    process, robot = booth.twigsnap(*RUN, "--resume"), ListeningRobot(booth)
    robot.sit(process, limit_s=400)
    assert "48 of 48 trials" in finish(process)
    rows = booth.trials()
    assert log.read_bytes().startswith(saved)
    assert [row["sitting"] for row in rows] == ["1"] * done + ["2"] * (48 - done)
    assert_log_matches_recording(booth, rows[done:])
    clean = [row for row in rows if row["underruns"] == "0"]
    assert len(clean) >= 36
    mistakes = [row for row in clean if (float(row["level_db"]) > 56) != (row["key"] == "j")]
    assert all(abs(float(row["level_db"]) - 56) < 1 for row in mistakes)

    (person,) = json.loads(finish(booth.twigsnap("analyze", "data", "--json")))["participants"]
    hits = sum(row["outcome"] == "hit" for row in clean)
    assert (sum(condition["hits"] for condition in person["conditions"]), person["finished"]) == (
        hits,
        True,
    )
    assert 0.8 < person["roc"]["equal_variance"]["auc"] < 1

    results = {path: path.read_bytes() for path in (booth.folder / "results").glob("*.*")}
    spreadsheet, _ = open_in_spreadsheet(booth, booth.folder / "results/participants.csv")
    assert "participants.csv" in finish(booth.twigsnap("analyze", "data"), 2)
    assert {path: path.read_bytes() for path in results} == results


def test_no_key_counts_behind_another_window_and_gaps_are_counted(booth):
    booth.configure(conditions=JUMPY, trials={"scored_per_block": 40})
    process = booth.twigsnap(*RUN, "--windowed")
    robot = ListeningRobot(booth)
    robot.sit(process, until=lambda: len(booth.trials()) >= 2, limit_s=400)
    second = booth.twigsnap("run", "008", "--device", wine.DEVICE)
    assert "run 007" in failure(second, "device_in_use")
    put_notepad_in_front(booth)
    done = len(booth.trials())
    booth.call("xdotool", "type", "--delay", "150", "jeff just fell off a fjord")
    assert len(booth.trials()) == done
    assert booth.events("paused") == [{"during": "trial", "by": ["focus"]}]
    booth.call("xdotool", "mousemove", "900", "650", "click", "1")
    mash(booth, process, "j", until=lambda: len(booth.trials()) >= done + 3, limit_s=25)

    # With no key pressed, a trial waits for its answer.
    frozen_trials = []
    for _ in range(2):
        time.sleep(2)
        frozen_trials.append(done := len(booth.trials()))
        with frozen(booth.processes("spawn_main")[0].pid):
            time.sleep(0.4)
        time.sleep(1)
        mash(booth, process, "j", until=lambda done=done: len(booth.trials()) >= done + 6)
    put_notepad_in_front(booth)
    while process.poll() is None:
        booth.press("Escape")
        time.sleep(1.5)
    finish(process)
    assert booth.last_stop() == ("request", "Escape")
    rows = booth.trials()
    assert "timeout" not in [row["outcome"] for row in rows]
    assert all(rows[place]["underruns"] != "0" for place in frozen_trials)
    assert sum(row["underruns"] == "0" for row in rows) > len(rows) / 2


def test_right_to_left_texts_get_the_remedy_for_windows(booth):
    hebrew = english_yaml().replace("Thank you!", "תודה")
    (booth.folder / "texts.yaml").write_text(hebrew, "utf-8")
    booth.configure(texts="texts.yaml")
    report = finish(booth.twigsnap("check", "--device", wine.DEVICE), 2)
    assert (
        f"fribidi-0.dll from C:\\fribidi\\Library\\bin into {wine.windows_path(wine.PYTHON)}"
        in report
    )


def test_a_rename_waits_for_a_scanner(booth):
    assert finish(booth.python("-c", SCANNED)).strip() == "new"


def test_a_port_in_use_is_refused(booth):
    first = OpenDesk(booth, "study")
    port = re.search(r":(\d+)/", first.address)[1]
    assert port in failure(booth.twigsnap("desk", "study", "--port", port), "port_unavailable")


def test_a_calibration_records_the_volume_and_serves_another_study(booth):
    shared = wine.PREFIX / "drive_c/ProgramData/twigsnap"
    booth.callback(shutil.rmtree, shared, ignore_errors=True)
    flags = ("--device", wine.DEVICE, "--headphones", "a", "--meter", "b")
    process = booth.twigsnap("calibrate", *flags)
    assert "100%" in process.communicate("\n70\n60\n50\n", 300)[0]
    assert shared.is_dir()
    (booth.folder / "rig.yaml").unlink()
    assert checked(finish(booth.twigsnap("check")))["calibration"][0] == "PASS"
    turned = finish(booth.python("-c", VOLUME_TURNED, wine.DEVICE))
    assert turned.split() == ["0.0", "-20.0", "-26.0"]


def test_an_id_can_change_its_letter_case_alone(booth):
    finish(booth.twigsnap("simulate", "--participants", "1", "--preset", "quick"))
    finish(booth.twigsnap("rename", "sim001", "SIM001"))
    assert [person.name for person in (booth.folder / "data").glob("sub-*")] == ["sub-SIM001"]
    assert analyze(booth.folder / "data").to_dict()["participants"][0]["id"] == "SIM001"
    finish(booth.twigsnap("withdraw", "SIM001", "--yes"))
    assert not list((booth.folder / "data").glob("sub-*"))
