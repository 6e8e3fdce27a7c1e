"""A robot that knows only what it hears sits a session of the installed command."""

import pytest

from analysis import analyze
from analysis.export import export_data
from tests.booth.desktop import OtherWindow, focus, window_of
from tests.booth.robot import ListeningRobot, assert_log_matches_recording, level_db
from tests.booth.virtual import RATE_HZ, finish, wait_for
from tests.leaks import leaks

pytestmark = pytest.mark.xdist_group("booth")

PRIVATE = "hunter2password"
OUTCOMES = {
    ("signal", "f"): "hit",
    ("signal", "j"): "miss",
    ("noise", "f"): "false_alarm",
    ("noise", "j"): "correct_rejection",
}


def test_a_listening_robot_sits_the_three_conditions_while_someone_types_elsewhere(booth):
    booth.folder /= PRIVATE
    booth.folder.mkdir()
    booth.configure(trials={"scored_per_block": 8})
    process = booth.twigsnap("run", "007", "--cell", "BCA-left")
    robot = ListeningRobot(booth, criterion_db=56, yes="f", no="j")
    robot.sit(process, until=lambda: len(booth.trials()) == 11)
    broke_off = booth.samples_heard
    window, other = window_of(booth), OtherWindow(booth)
    booth.call("xdotool", "type", "--delay", "60", f"jeff fell off {PRIVATE} just off a fjord")
    assert PRIVATE in other.typed()
    assert len(booth.trials()) == 11
    focus(booth, window)
    robot.skip_what_was_played()
    robot.sit(process, until=lambda: len(booth.trials()) == 24)
    ended = booth.samples_heard
    wait_for(lambda: booth.samples_heard > ended + RATE_HZ, "a second of wind")
    assert level_db(booth.heard(ended, ended + RATE_HZ)) == pytest.approx(35, abs=3)
    robot.sit(process)
    assert "24 of 24 trials" in finish(process)

    rows = booth.trials()
    assert [row["condition"] for row in rows[::8]] == ["even-keeled", "hungry", "jumpy"]
    onsets_s = [
        *assert_log_matches_recording(booth, rows[:11], end=broke_off),
        *assert_log_matches_recording(booth, rows[11:]),
    ]
    volume_steps_db = [heard.level_db for heard in robot.heard[:5]]
    assert volume_steps_db == sorted(volume_steps_db)
    assert max(float(row["level_db"]) for row in rows) <= 72
    keys = [
        next(heard.key for heard in robot.heard if heard.sample > (onset_s - 0.1) * RATE_HZ)
        for onset_s in onsets_s
    ]
    assert [row["key"] for row in rows] == keys
    outcomes = [OUTCOMES[row["stimulus"], key] for row, key in zip(rows, keys, strict=True)]
    assert [row["outcome"] for row in rows] == outcomes
    # The robot hears each snap out before it answers, so a shorter time has the wrong zero.
    assert all(float(row["rt_s"]) > 0.1 for row in rows)

    data, shared = booth.folder / "data", booth.folder.parent / "shared"
    assert leaks(data, PRIVATE) == {}
    analyze(data).write(shared / "results")
    for name in ("csv", "bids", "psych-ds"):
        export_data(data, name, shared / name)
    assert leaks(shared, PRIVATE, "pulse") == {}
