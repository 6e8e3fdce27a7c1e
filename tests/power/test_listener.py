"""One listener: its answers trial by trial, block by block, and as probabilities."""

import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest
from scipy.stats import binomtest
from typer.main import get_command

from experiment.protocol.cells import all_cells
from experiment.protocol.presets import preset
from experiment.protocol.schedule import Interval, build_schedule
from experiment.rigs.simulated import SimulatedRig
from experiment.simulation.answers import decide, draw_lapses
from experiment.simulation.listeners import Listener, Population, hearing_of
from experiment.simulation.probabilities import p_correct_pair, p_response
from experiment.tasks import TASKS
from twigsnap.cli import app

TRIALS = 1500


def test_no_parameter_has_been_added_without_thought_for_power():
    known = {"internal_noise_db", "threshold_db", "shift_fraction", "bias", "lapse_rate"}
    assert {field.name for field in fields(Listener)} == known, (
        "A new parameter belongs in simulation/answers.py, for the rig and power alike. If it "
        "makes answers depend on time or on earlier trials, simulation/probabilities.py and the "
        "one order of trials in power/block_counts.py must allow for it, or refuse it."
    )


@pytest.mark.parametrize("field", fields(Listener), ids=lambda field: field.name)
@pytest.mark.parametrize(
    ("name", "task", "played"),
    [
        ("default", "yes_no", [("signal", 58.0)]),
        ("ratings", "rating", [("noise", 54.0)]),
        ("tone", "yes_no", [("noise", None)]),
        ("detection", "two_interval", [("signal", 36.0), ("noise", None)]),
    ],
)
def test_the_rig_and_the_blocks_answer_as_the_formulas_say(name, task, played, field):
    protocol = preset(name)
    hearing = hearing_of(Listener(**{field.name: field.default * 1.05 + 0.4}), protocol)
    lapse_rate, answers = hearing.listener.lapse_rate, TASKS[task].answers(protocol, "right")
    schedule = build_schedule(protocol, all_cells(protocol)[0], 1)
    like = next(t for block in schedule[::-1] for t in block if t.task == task)
    like = replace(like, intervals=tuple(Interval(*each) for each in played))
    trials = [replace(like, number=number) for number in range(1, TRIALS + 1)]
    levels_db = np.array([[level_db for _, level_db in played]] * TRIALS, float)
    if task == "two_interval":
        expected = p_correct_pair(hearing, levels_db[0, 0])
    else:
        c = hearing.criterion(like.condition) - hearing.d_prime / 2
        expected = p_response(hearing, levels_db[0, 0], True, answers, c, lapse_rate)

    rng, rig = np.random.default_rng(1), SimulatedRig(hearing, 1)
    chosen = np.array([decide(hearing, trials, levels_db, answers, rng).chosen])
    lapses = draw_lapses(lapse_rate, trials, answers, rng)
    chosen[lapses.is_lapse] = lapses.chosen
    replies = [rig.present(trial, answers, None).answer for trial in trials[::3]]
    for given in ([answers[place] for place in chosen[0]], list(filter(None, replies))):
        yes = sum(answer.response == "yes" for answer in given)
        assert binomtest(yes, len(given), float(expected)).pvalue > 1e-4


def test_the_formula_gives_the_textbook_accuracy_at_threshold():
    hearing = hearing_of(Listener(threshold_db=35, lapse_rate=0.1), preset("detection"))
    # 0.98 - 0.48 / e = 0.8034 when attending, and a half otherwise.
    assert p_correct_pair(hearing, np.array([35.0, -100])) == pytest.approx([0.7731, 0.5], abs=1e-4)


@pytest.mark.parametrize("command", ["simulate", "power"])
def test_the_flags_default_to_the_population_s_assumptions(command):
    flags = {each.name: each.default for each in get_command(app).commands[command].params}
    names = "internal_noise", "shift", "lapse_rate", "threshold", "variation"
    assert Population(*(flags[name] for name in names)) == Population(3, 0.3, 0.02, None, 1)
    assert Population() == Population(3, 0.3, 0.02, None, 1)


def test_showing_those_defaults_loads_no_heavy_library():
    code = "import sys, twigsnap.cli; print({'numpy', 'pandas', 'pydantic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
