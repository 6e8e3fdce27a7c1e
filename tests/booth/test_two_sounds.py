"""Conditions whose trials have two sounds, with real keys and a real screen."""

import sys
from pathlib import Path

import pytest

from analysis.importers.sessions.loading import load_session
from experiment.session.layout import SessionFolder
from experiment.tasks import TASKS
from tests.booth.eye import Eye
from tests.booth.robot import mash
from tests.booth.virtual import JUMPY, finish
from tests.example_tasks import EXAMPLE_TASKS

pytestmark = pytest.mark.xdist_group("booth")


@pytest.mark.parametrize(
    ("task", "yes_key"), [(TASKS["two_interval"], "f"), (EXAMPLE_TASKS["same_different"], "j")]
)
def test_a_condition_with_two_sounds_is_sat_and_paid(booth, monkeypatch, task, yes_key):
    booth.configure(conditions=JUMPY, task=task.name, timing={"feedback_s": 0.6})
    command = sys.executable, "-m", "tests.example_tasks", "run", "007"
    process = booth.converse(*command, PYTHONPATH=str(Path(__file__).parents[2]))
    eye = Eye(booth, process)
    eye.pass_warnings()
    eye.answer("space", title="A crack in the grass")
    eye.pass_volume_steps()
    eye.answer("space", f"{task.name}-instruction", title="Jumpy")
    for _ in range(4):
        eye.answer(yes_key, f"{task.name}-question", caption=task.texts[task.question])
    mash(booth, process, [])
    finish(process)

    monkeypatch.setitem(TASKS, task.name, task)
    records = load_session(SessionFolder(booth.session())).records
    paid = sorted((record.stimulus, record.response, record.points) for record in records)
    assert paid == [("noise", "yes", 0)] * 2 + [("signal", "yes", 10)] * 2
    for record in records:
        assert record.onset2_s - record.onset_s == pytest.approx(0.45, abs=0.01)
