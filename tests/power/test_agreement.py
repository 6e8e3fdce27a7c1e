"""The batches against whole sessions, which the one trial loop writes and `analyze` reads."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from questplus.psychometric_function import weibull

from analysis import analyze, stats
from analysis.importers.sessions.loading import load_session
from analysis.power.block_counts import BlockCounts, SimulatedCounts, simulate_counts
from analysis.power.estimates import PersonEstimates, estimate_people, estimate_studies
from analysis.power.pilot import estimate_pilot
from analysis.power.staircases import run_staircases
from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.presets import PRESETS, preset
from experiment.protocol.sections import Detection
from experiment.protocol.staircase import QuestModel, ThresholdTracker
from experiment.run.simulating import simulate_study
from experiment.simulation.listeners import Population
from experiment.tasks import TASKS
from tests.example_tasks import EXAMPLE_TASKS

pytestmark = pytest.mark.xdist_group("agreement")
PEOPLE = 6
# Far enough from the defaults that ignoring any one assumption would show.
LISTENERS = Population(4.5, 0.7, 0.06, 38.5, variation=0.4)
SHORT = {"practice": 0, "warmup_per_block": 0, "blocks_per_condition": 1, "scored_per_block": 64}
SHORT["two_interval"] = 32
SETTINGS = {
    "default": {"trials": SHORT},
    "ratings": PRESETS["ratings"] | {"trials": SHORT | {"scored_per_block": 96}},
    "tone": PRESETS["tone"] | {"trials": SHORT},
    # An odd scale, unequal priors, and a rule strict enough to exclude somebody.
    "mixed": {
        "conditions": PRESETS["priors"]["conditions"][::2],
        "task": "rating",
        "rating_points": 5,
        "trials": SHORT,
        "exclusions": {"min_d_prime": 1.25},
    },
    **{name: {"task": name, "trials": SHORT} for name in EXAMPLE_TASKS},
}


@pytest.fixture(scope="module", autouse=True)
def example_tasks():
    with patch.dict(TASKS, EXAMPLE_TASKS):
        yield


@pytest.fixture(scope="module", params=SETTINGS)
def study(request, tmp_path_factory):
    protocol = Protocol.model_validate(SETTINGS[request.param])
    data = tmp_path_factory.mktemp(request.param)
    folders = list(simulate_study(Materials.of(protocol), data, PEOPLE, 1, LISTENERS))
    return SimpleNamespace(
        name=request.param,
        protocol=protocol,
        data=data,
        sessions=[load_session(folder) for folder in folders],
    )


def as_counts(study):
    blocks = []
    for block in filter(lambda block: block.scored_trials, study.protocol.blocks()):
        name, answers = block.condition.name, TASKS[block.task].answers(study.protocol, "right")
        meanings = [(each.response, each.rating) for each in answers]
        counts = np.zeros((PEOPLE, 2, len(answers)), int)
        for own, session in zip(counts, study.sessions, strict=True):
            for r in session.records:
                if (r.phase, r.condition) == ("main", name) and r.outcome != "timeout":
                    own[int(r.stimulus == "signal"), meanings.index((r.response, r.rating))] += 1
        blocks.append(BlockCounts(block, answers, counts))
    return SimulatedCounts(tuple(blocks), np.zeros(PEOPLE, bool))


def test_batches_answer_as_whole_sessions_do(study):
    batched = simulate_counts(study.protocol, LISTENERS, 200, np.random.default_rng(1))
    by_name = {each.block.condition.name: each.counts for each in batched.blocks}
    scores = []
    for each in as_counts(study).blocks:
        expected = by_name[each.block.condition.name]
        error = expected.std(0) * np.sqrt(1 / PEOPLE + 1 / 200)
        scores += ((each.counts.mean(0) - expected.mean(0)) / error).ravel().tolist()
    assert np.abs(scores).max() < 3.5
    assert np.mean(np.square(scores)) < 2


def test_the_same_answers_give_what_analyze_gives(study):
    results = analyze(study.data).to_dict()
    people = estimate_people(as_counts(study), study.protocol)
    assert people.excluded.tolist() == [not each["in_sample"] for each in results["participants"]]
    assert people.excluded.any() == (study.name == "mixed")
    for place in np.flatnonzero(~people.excluded):
        person = results["participants"][place]
        fit = person["roc"]["equal_variance"]
        assert people.c[place] == pytest.approx([each["c"] for each in person["conditions"]])
        assert people.auc[place] == pytest.approx(fit["auc"])
        assert people.auc_se[place] == pytest.approx(fit["auc_se"], rel=1e-4)
        assert people.accuracy[place] == pytest.approx(person["two_interval"]["accuracy"])
    group, one_study = results["group"], PersonEstimates._make(each[None] for each in people)
    found = estimate_studies(one_study, study.protocol.equivalence_margin)
    low, high = group["means"]["auc"]["mean_ci"]
    assert found["group_auc_half_width"] == pytest.approx([(high - low) / 2])
    shifted = "c" in group["effects"] and group["effects"]["c"]["anova"]["p"] < 0.05
    assert found["shift_power"] == [shifted]
    narrowest = np.abs(group["area_theorem"]["tost_ci"]).max()
    assert estimate_studies(one_study, narrowest * 1.001)["area_power"] == [1]
    assert estimate_studies(one_study, narrowest * 0.999)["area_power"] == [0]


def test_a_pilot_recovers_its_listeners(study):
    pilot = estimate_pilot(study.data, study.protocol)
    found = dict(pilot.estimates)
    if study.name == "tone":
        assert found.pop("threshold_db") == pytest.approx(38.5, abs=0.7)
    elif study.name == "mixed":
        # Its rule keeps only the listeners who did best, and the estimate describes those.
        assert found.pop("internal_noise_db") < 4.5
    else:
        assert found.pop("internal_noise_db") == pytest.approx(4.5, abs=1)
    if study.name == "mixed":
        # The same luck that raised their d' shrinks the optimal shift that theirs is a share of.
        assert 0.5 < found.pop("shift_fraction") < 1.1
    elif study.name != "ratings":
        assert found.pop("shift_fraction") == pytest.approx(0.7, abs=0.2)
    assert found.pop("lapse_rate") < 0.16
    assert found.pop("variation") < 1
    assert not found
    assert pilot.simulated
    assert sum("left out" in each for each in pilot.warnings) == PEOPLE - pilot.people
    with pytest.raises(TwigsnapError, match="design"):
        estimate_pilot(study.data, preset("default" if study.name == "tone" else "tone"))


def test_rating_fits_collapse_unused_ratings_and_skip_separated_ones():
    counts = np.array(
        [
            [[20, 9, 4, 1], [2, 5, 9, 18]],
            [[20, 0, 4, 2], [3, 0, 9, 18]],
            [[0, 9, 4, 1], [0, 5, 9, 18]],
            [[20, 9, 0, 0], [0, 5, 9, 18]],
            [[0, 9, 0, 0], [0, 9, 0, 0]],
        ]
    )
    expected = np.array([stats.fit_rating_roc(*each).auc for each in counts], float)
    assert np.isnan(expected).sum() == 2
    assert stats.batch.fit_rating_roc(counts[:, 0], counts[:, 1]).auc == pytest.approx(
        expected, nan_ok=True
    )


def test_batched_staircases_play_the_levels_that_a_session_s_would():
    settings = Detection.model_validate({"staircase": {"trials": 20, "settled_sd_db": 5}})
    answers, played = iter(np.random.default_rng(2).random(20)), []
    tracker = ThresholdTracker(settings)
    model, outcomes = QuestModel(settings), []

    def is_right(places):
        """Beside a model listener sits one who is always wrong."""
        level_db = settings.staircase.min_db + places[0]
        played.append((level_db, tracker.next_level_db()))
        right = next(answers) < 0.5 + 0.5 / (1 + np.exp(33 - level_db))
        outcomes.append(right)
        tracker.update(level_db, right)
        return np.array([right, False])

    found, failed = run_staircases(model, 2, is_right)
    batched, alone = zip(*played, strict=True)
    assert batched == alone
    assert found == tracker.threshold().level_db
    assert np.isnan(failed)
    at_once = model.estimate(model.posterior(np.array(alone), np.array(outcomes)))
    assert at_once.rounded() == tracker.threshold()


def test_the_staircase_s_likelihood_is_that_of_questplus():
    model = QuestModel(Detection.model_validate({"staircase": {"min_db": 10.5}}))
    theirs = weibull(
        intensity=model.levels_db,
        threshold=model.thresholds_db,
        slope=[1.5, 2.5, 3.5],
        lower_asymptote=0.5,
        lapse_rate=0.02,
        scale="dB",
    )
    theirs = theirs.squeeze().transpose("intensity", "threshold", "slope").to_numpy()
    assert model.p_correct(model.levels_db) == pytest.approx(theirs, abs=1e-15)
