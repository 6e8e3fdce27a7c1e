"""Files that earlier releases wrote still open. Add to tests/stored, and never rewrite it.

In each format, three sessions are simulated. In sub-007 a script pressed the keys of the virtual
booth: format 1's has a calibration and recordings, and format 2's was stopped and resumed. The
expected counts were tallied from the logs with awk.
"""

import shutil
from pathlib import Path

import pytest

from analysis import analyze
from analysis.importers.sessions.loading import load_session
from experiment.booth.settings import load_booth
from experiment.protocol.loading import load_materials, protocol_hash
from experiment.session.layout import SessionFolder, find_sessions
from tests.experiment.support import essence, sit
from tests.studies import add, stop_after

ROOT = Path(__file__).parents[2]
FORMATS = FORMAT_1, FORMAT_2 = ROOT / "tests/stored/format-1", ROOT / "tests/stored/format-2"
OUTCOMES = ("hits", "misses", "false_alarms", "correct_rejections")


def person_in(name, stored=FORMAT_1):
    (person,) = analyze(stored / f"sub-{name}").to_dict()["participants"]
    return person


@pytest.mark.parametrize(
    ("stored", "name", "counts", "points"),
    [
        (FORMAT_1, "yesno", [[7, 1, 3, 5], [6, 2, 2, 6], [6, 2, 0, 8]], 286),
        (FORMAT_1, "staircase", [[5, 1, 2, 4], [6, 0, 4, 2], [3, 3, 1, 5]], 162),
        (FORMAT_1, "rating", [[15, 5, 3, 17]], 192),
        (FORMAT_1, "007", [[0, 2, 2, 0]], 0),
        (FORMAT_2, "yesno", [[4, 2, 1, 5], [5, 1, 1, 5], [5, 1, 1, 5]], 206),
        (FORMAT_2, "staircase", [[6, 0, 2, 4], [5, 1, 4, 2], [4, 2, 1, 5]], 168),
        (FORMAT_2, "rating", [[10, 5, 3, 12]], 162),
        (FORMAT_2, "007", [[3, 1, 2, 2]], 34),
    ],
)
def test_each_stored_session_opens_whole(stored, name, counts, points):
    person = person_in(name, stored)
    assert [[condition[key] for key in OUTCOMES] for condition in person["conditions"]] == counts
    assert (person["points"], person["finished"]) == (points, True)


def test_pairs_ratings_thresholds_and_calibrations_are_kept():
    assert person_in("yesno")["two_interval"]["accuracy"] == 7 / 8
    assert len(person_in("rating")["roc"]["equal_variance"]["criteria"]) == 4
    assert person_in("staircase")["staircases"][0]["threshold_db"] == 34.6
    stored = load_session(SessionFolder.of(FORMAT_1, "007", 1)).manifest
    assert stored.calibration == load_booth(FORMAT_1 / "rig.yaml").calibration
    assert stored.calibration.full_scale_db == pytest.approx(106, abs=0.2)


@pytest.mark.parametrize("stored", FORMATS)
def test_stored_sessions_would_pool_with_new_ones_of_their_protocol(stored):
    manifests = [load_session(folder).manifest for folder in find_sessions(stored)]
    assert len(manifests) == 4
    for manifest in manifests:
        assert protocol_hash(manifest.protocol, manifest.recordings) == manifest.protocol_hash


@pytest.mark.parametrize("name", ["yesno", "rating", "staircase"])
@pytest.mark.parametrize("stored", FORMATS)
def test_a_stored_session_cut_short_resumes_on_its_schedule(tmp_path, stored, name):
    whole = SessionFolder.of(stored, name, 1)
    cut = SessionFolder(shutil.copytree(whole.path, tmp_path / "cut"))
    stop_after(cut, len(essence(whole)) - 8)
    sit(cut)
    # Their simulated RTs did not follow the evidence.
    assert essence(cut, "rt_s") == essence(whole, "rt_s")


def test_a_session_with_an_output_a_restored_log_and_a_pause_for_gaps_opens_whole():
    """A script pressed its keys, deleted its log, and froze its sound three times."""
    stored = ROOT / "tests/stored/format-1-mishaps"
    (person,) = analyze(stored).to_dict()["participants"]
    assert [[condition[key] for key in OUTCOMES] for condition in person["conditions"]] == [
        [4, 1, 2, 2]
    ]
    assert person["trials_with_gaps"] == 3
    session = load_session(SessionFolder.of(stored, "007", 1))
    assert [event.kind for event in session.events][1:3] == ["log_restored", "paused"]
    assert session.manifest.calibration == load_booth(stored / "rig.yaml").calibration
    assert session.manifest.device.output == session.manifest.calibration.output == "booth"


def test_a_study_folder_made_by_init_still_loads():
    materials = load_materials(FORMAT_1 / "config.yaml")
    assert (materials.protocol.scored_trials, materials.texts["signal"]) == (360, "Tiger")


def test_the_example_is_simulated_and_gives_way_to_any_other_session(tmp_path):
    shutil.copytree(ROOT / "data/example-simulated", tmp_path / "example-simulated")
    assert analyze(tmp_path).to_dict()["simulated"] is True
    add(tmp_path, "sim001")
    results = analyze(tmp_path).to_dict()
    assert ([person["id"] for person in results["participants"]], results["warnings"]) == (
        ["sim001"],
        [],
    )
