"""The methods text describes tasks of two sounds as they were run."""

import re
from unittest.mock import patch

import pytest

from analysis.importers.sessions.loading import load_session
from analysis.methods.design import counterbalancing
from analysis.methods.participants import listener_model
from analysis.methods.plain_words import plain_words
from analysis.methods.procedure import payoffs, trials
from analysis.methods.stimuli import stimuli
from experiment.tasks import TASKS
from tests.example_tasks import EXAMPLE_TASKS
from tests.power.protocols import NEW_KINDS
from tests.studies import BRIEF, add, protocol_of


@pytest.fixture(autouse=True)
def example_tasks():
    with patch.dict(TASKS, EXAMPLE_TASKS):
        yield


@pytest.mark.parametrize(
    ("name", "betas", "swaps_sides"),
    [("yes_no", 3, True), ("two_interval", 0, False), ("same_different", 0, True)],
)
def test_only_what_holds_for_the_task_is_said(tmp_path, name, betas, swaps_sides):
    protocol = protocol_of("tone", task=name, trials=BRIEF)
    sessions, wording = (
        [load_session(add(tmp_path, "a", protocol))],
        TASKS[name].methods_wording(protocol),
    )
    assert wording.action in trials(sessions)
    assert wording.trials in trials(sessions)
    assert payoffs(sessions).count("β") == betas
    assert (wording.signal_answer in counterbalancing(sessions)) == swaps_sides
    assert ("30.0%" in listener_model(sessions)) == (name != "two_interval")
    # Only with one sound on each trial is a noise trial one that has the background alone.
    for text in (stimuli(sessions), plain_words(protocol)["Sounds"]):
        assert bool(re.search(r"\btrials\b", text)) == (name == "yes_no")
    # Of the scored trials, only the 24 outside the conditions are called pairs.
    assert re.findall(r"\d+", plain_words(protocol)["Trials"])[-2:] == ["168", "24"]


def test_each_task_is_described_with_its_own_conditions(tmp_path):
    protocol = protocol_of(trials=BRIEF, **NEW_KINDS["own_tasks"])
    sessions = [load_session(add(tmp_path, "a", protocol))]
    of_pairs, of_one_sound = trials(sessions).split("“jumpy”")
    assert "“even”" in of_pairs
    assert TASKS["two_interval"].methods_wording(protocol).trials[1:] in of_pairs
    assert TASKS["yes_no"].methods_wording(protocol).action in of_one_sound
    assert re.findall(r"β = ([\d.]+)", payoffs(sessions)) == ["0.2", "5"]
