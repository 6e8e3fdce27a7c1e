"""A classroom session in a real browser's window, sat by a robot that knows only what it hears."""

import time

import numpy as np
import pytest

from tests.booth.browsers import open_in_booth
from tests.booth.robot import ListeningRobot, level_db
from tests.booth.virtual import JUMPY, RATE_HZ, wait_for
from tests.classroom.lesson import Classroom, configure

pytestmark = pytest.mark.xdist_group("classroom_booth")


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_what_is_heard_is_what_is_logged_through_a_hidden_tab_and_a_restart(booth, browser):
    flags = configure(
        booth.folder,
        conditions=JUMPY,
        trials={"scored_per_block": 12},
        sounds={"background_db": 10},
    )
    classroom = booth.enter_context(Classroom(booth.folder, *flags))
    process = open_in_booth(booth, browser, classroom.students)
    robot, answered = ListeningRobot(booth, patience_s=0.7), []

    def rows():
        return [row for name in classroom.names for row in classroom.trials(name)]

    def has_rows(count):
        # The sound last answered, each time that the log grows.
        answered.extend(robot.heard[-1:] * (len(rows()) - len(answered)))
        return len(answered) >= count

    def last_db():
        return level_db(booth.heard(booth.samples_heard - RATE_HZ // 4))

    robot.sit(process, lambda: has_rows(6))
    wait_for(lambda: 3 < last_db() < 17, "the wind alone")
    booth.press("ctrl+t")
    wait_for(lambda: last_db() < -40, "silence")
    booth.press("ctrl+w")
    time.sleep(1)
    booth.save(booth.look(), f"class-{browser}-paused")
    robot.skip_what_was_played()
    robot.sit(process, lambda: has_rows(9))
    with classroom.crashed():
        pass
    robot.sit(process, lambda: has_rows(12))

    logged = rows()
    assert [row["sitting"] for row in logged] == ["1"] * 9 + ["2"] * 3
    assert [row["key"] for row in logged] == [heard.key for heard in answered]
    errors_db = [
        heard.level_db - float(row["level_db"]) for heard, row in zip(answered, logged, strict=True)
    ]
    # A busy machine can starve the browser's sound or the recorder.
    assert np.sum(np.abs(errors_db) > 0.1) <= 2, errors_db
    # The robot's key takes a while to arrive, and longer on a busy machine.
    late_s = [float(row["rt_s"]) - heard.rt_s for heard, row in zip(answered, logged, strict=True)]
    assert -0.1 < np.median(late_s) < 0.25
