"""A lab's day on Windows' Python, from the first command to the report."""

import json
import time

import pytest

from analysis import analyze
from experiment.protocol.english import english_yaml
from tests.booth.robot import ListeningRobot, assert_log_matches_recording, mash
from tests.booth.virtual import JUMPY, finish, frozen, wait_for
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


def open_in_spreadsheet(booth, path):
    process = booth.python("-c", SPREADSHEET, wine.windows_path(path))
    return process, process.stdout.readline().strip()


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
        fits = (each["roc"]["equal_variance"]["auc"] for each in (theirs, ours))
        assert next(fits) == pytest.approx(next(fits), abs=1e-9)


def test_aliases_are_not_offered_and_do_not_pass(booth):
    report = finish(booth.twigsnap("check", "--device", wine.DEVICE))
    assert f"PASS    device       '{wine.DEVICE}' (Windows WASAPI)" in report
    assert "Mapper" not in report
    refusal = finish(booth.twigsnap("check", "--device", "Wine Sound Mapper - Output"), 2)
    assert "FAILURE device       'Wine Sound Mapper - Output' is an alias" in refusal
    assert "WARNING device" in finish(booth.twigsnap("check", "--device", "PulseAudio"))
    assert "There is no screen 2" in finish(booth.twigsnap(*RUN, "--screen", "2"), 2)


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
    assert "close the program that has its files open" in finish(process, 2)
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
    hits = sum(row["outcome"] == "hit" for row in rows)
    assert (sum(each["hits"] for each in person["conditions"]), person["finished"]) == (hits, True)
    assert 0.8 < person["roc"]["equal_variance"]["auc"] < 1

    results = {path: path.read_bytes() for path in (booth.folder / "results").glob("*.*")}
    spreadsheet, _ = open_in_spreadsheet(booth, booth.folder / "results/participants.csv")
    assert "participants.csv" in finish(booth.twigsnap("analyze", "data"), 2)
    assert {path: path.read_bytes() for path in results} == results


def test_keys_count_behind_another_window_and_gaps_are_counted(booth):
    booth.configure(conditions=JUMPY, trials={"scored_per_block": 40})
    process = booth.twigsnap(*RUN, "--windowed")
    robot = ListeningRobot(booth)
    robot.sit(process, until=lambda: len(booth.trials()) >= 2, limit_s=400)
    booth.start("wine", "notepad")
    wait_for(lambda: "Notepad" in finish(booth.python("-c", FRONT_WINDOW)), "Notepad")
    done = len(booth.trials())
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
    while process.poll() is None:
        booth.press("Escape")
        time.sleep(1.5)
    assert "Stopped by Escape" in finish(process)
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
