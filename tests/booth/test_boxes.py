"""Whole sessions with a response box, and not one press of the keyboard."""

import time

import pytest

from tests.booth.eye import QUESTION, Eye
from tests.booth.virtual import JUMPY, failure, finish, wait_for
from tests.booth.wires import SerialBox

pytestmark = pytest.mark.xdist_group("equipment")

LEFT, RIGHT, RELEASE = 49, 50, 0
STEP = "Choose with the left button, then confirm with the right button"


def press_until(press, condition, limit_s=60):
    def tried():
        if not (is_met := condition()):
            press()
            time.sleep(0.2)
        return is_met

    wait_for(tried, "the screen that the box leads to", limit_s)


def test_two_serial_buttons_pass_consent_forms_checks_and_trials(booth):
    booth.configure(
        conditions=JUMPY,
        checks={"keys": True, "quiz": True},
        consent="You may stop at any time.",
        intake=[{"name": "age", "type": "number", "question": "Your age?"}],
        debrief=[{"name": "how", "type": "text", "question": "How?"}],
    )
    box = SerialBox(booth, "buttons")
    booth.equip(response_box={"port": box.port, "bytes": [LEFT, RIGHT]})
    process = booth.twigsnap("run", "007", "--cell", "A-right")
    eye = Eye(booth, process)

    def turn_to(**lines):
        press_until(lambda: box.send(RIGHT, RELEASE), lambda: eye.shows(**lines))

    def step(*buttons):
        for button in buttons:
            picture = booth.look()
            box.send(button, RELEASE)
            wait_for(lambda picture=picture: booth.look() != picture, "the screen to change")

    turn_to(title="Before you begin", footer=STEP)
    box.unplug()
    eye.wait(title="Please call the experimenter")
    box.plug_in()
    booth.press("space")
    turn_to(title="Before you begin", footer=STEP)
    step(LEFT, RIGHT)
    eye.wait(title="Question 1 of 1")
    step(*[LEFT] * 4, RIGHT, LEFT, LEFT)
    eye.wait("box-number", title="Question 1 of 1")
    step(RIGHT, LEFT, RIGHT)
    turn_to(title="Key check")
    step(LEFT, RIGHT)
    eye.wait(
        "box-replay", footer="Press the left button to hear it again, or the right button to go on"
    )
    turn_to(title="A quick question")
    step(LEFT, LEFT, LEFT)
    eye.wait("box-quiz", footer=STEP)
    step(RIGHT, LEFT, RIGHT)
    eye.wait("box-instruction", footer="Press any button to go on")
    # A new page ignores the buttons for half a second.
    time.sleep(0.6)
    box.send(RIGHT)
    eye.wait("box-trial", caption=QUESTION)

    # The keyboard answers nothing, so the log never takes a key for a button.
    booth.press("f", "j")
    box.unplug()
    eye.wait(title="Please call the experimenter")
    assert not booth.trials()
    box.plug_in()
    booth.press("space")
    for button in (LEFT, RIGHT, LEFT, RIGHT):
        eye.wait(caption=QUESTION)
        step(button)
    eye.wait(title="Question 1 of 1")
    step(LEFT, LEFT, LEFT, RIGHT, LEFT, RIGHT)
    press_until(lambda: box.send(RIGHT), lambda: process.poll() is not None)
    finish(process)

    rows = booth.trials()
    assert [(row["key"], row["response"]) for row in rows] == [("f", "no"), ("j", "yes")] * 2
    assert [row["device_fault"] for row in rows[:2]] == ["response box", ""]
    assert [answer["value"] for answer in booth.events("answer")] == [20, "b"]
    assert [
        (check["check"], check["passed"], check.get("wrong", 0)) for check in booth.events("check")
    ] == [
        ("keys", True, 0),
        ("quiz", True, 0),
    ]


def test_function_keys_and_the_numeric_pad_give_answers_and_confidence(booth):
    booth.configure("confidence", timing={"confidence_limit_s": 30})
    booth.equip(response_box={"keys": ["f1", "num_add", "num_1", "F4"]})
    sent = ["F1", "KP_Add", "KP_End", "F4"]
    process = booth.twigsnap("run", "007", "--cell", "A-left")
    eye = Eye(booth, process)
    press_until(lambda: booth.press("KP_Add"), lambda: eye.shows(title="Sound check 2 of 5"))
    press_until(lambda: booth.press("KP_End"), lambda: eye.shows(caption=QUESTION))
    for answer, sureness in zip(["F1", "F4"] * 2, sent, strict=True):
        eye.answer(answer, caption=QUESTION)
        eye.answer(sureness, "box-confidence", caption="How sure are you?")
    press_until(lambda: booth.press("F1"), lambda: process.poll() is not None)
    finish(process)
    assert [(row["response"], row["confidence"]) for row in booth.trials()] == [
        *(("yes", "1"), ("no", "2"), ("yes", "3"), ("no", "4"))
    ]


def test_a_box_that_cannot_serve_is_refused_before_anything_is_stored(booth):
    booth.configure("ratings")
    booth.equip(response_box={"keys": ["f1", "f2"]})
    failure(booth.twigsnap("run", "007"), "too_few_buttons", steps=6, buttons=2)
    booth.configure()
    booth.equip(response_box={"keys": ["num1", "f2"]})
    assert "'num_1'" in failure(booth.twigsnap("run", "7"), "no_such_key", key="num1")
    assert not (booth.folder / "data").exists()
