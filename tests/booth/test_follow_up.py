"""An answer and then a follow-up question, with real keys."""

import signal
import sys
import time
from pathlib import Path

import pytest

from tests.booth.eye import QUESTION, Eye, answer_until
from tests.booth.robot import mash
from tests.booth.virtual import JUMPY, finish

pytestmark = pytest.mark.xdist_group("booth")

HOW_SURE = {"caption": "How sure are you?"}


def run(booth, *flags):
    command = sys.executable, "-m", "tests.example_tasks", "run", "007", *flags
    return booth.converse(*command, PYTHONPATH=str(Path(__file__).parents[2]))


def answer_follow_up(eye, key, *keys_before):
    """The question comes after `keys_before`. Returns the least and most that the RT can be."""
    began_s = time.monotonic()
    eye.booth.press(*keys_before)
    eye.wait("follow-up", **HOW_SURE)
    seen_s = time.monotonic()
    time.sleep(0.5)
    least_s = time.monotonic() - seen_s
    eye.booth.press(key)
    return least_s, time.monotonic() - began_s


def test_a_follow_up_is_timed_and_no_mishap_costs_the_first_answer(booth):
    booth.configure(conditions=JUMPY, task="then_sure", timing={"answer_limit_s": 5})
    process = run(booth)
    eye = Eye(booth, process)
    answer_until(booth, process, 0)
    # The 1 is pressed before the question is there.
    bounds_s = [answer_follow_up(eye, "2", "j", "1")]

    eye.answer("f", caption=QUESTION)
    eye.answer("Escape", **HOW_SURE)
    eye.wait(title="Stop the session?")
    bounds_s.append(answer_follow_up(eye, "1", "space"))

    eye.answer("j", caption=QUESTION)
    eye.wait(**HOW_SURE)  # Left to time out.

    eye.answer("f", caption=QUESTION)
    eye.wait(**HOW_SURE)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert len(booth.trials()) == 3

    # Only the space bar is pressed, so a trial that was played again would be a timeout.
    process = run(booth, "--resume")
    mash(booth, process, [])
    assert "trial 4 of 4" in finish(process)

    rows = booth.trials()
    assert [(row["key"], row["confidence_key"], row["confidence"]) for row in rows] == [
        ("j", "2", "2"),
        ("f", "1", "1"),
        ("j", "", ""),
        ("f", "", ""),
    ]
    for row, (least_s, most_s) in zip(rows, bounds_s, strict=False):
        assert least_s - 0.05 < float(row["confidence_rt_s"]) < most_s
    assert [row["confidence_rt_s"] for row in rows[2:]] == ["", ""]
    assert [row["sitting"] for row in rows] == ["1"] * 4
    assert booth.events("paused") == [{"during": "follow_up"}]
