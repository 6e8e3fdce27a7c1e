"""An export carries only what is listed, and nobody can add a field without deciding."""

from pathlib import Path

from analysis import analyze
from analysis.export import export_data
from analysis.export.shared_record import KEPT_BACK_FIELDS, SHARED_FIELDS, SharedRecords
from analysis.importers.sessions.loading import load_session
from experiment.session.layout import find_sessions
from experiment.session.record import Manifest
from tests.study.test_gaps import with_gaps
from tests.study.test_level_scales import NOMINAL, OTHER_CARD, sat


def test_each_field_of_the_manifest_is_either_shared_or_kept_back():
    decided = [*SHARED_FIELDS, *KEPT_BACK_FIELDS]
    assert [name for name in Manifest.model_fields if decided.count(name) != 1] == []


def test_an_old_session_s_stray_keys_are_not_exported():
    sessions = map(load_session, find_sessions(Path(__file__).parents[1] / "stored"))
    session = next(
        session
        for session in sessions
        if any("wrong_keys" in event.details for event in session.events)
    )
    events = SharedRecords([session]).of(session)["events"]
    checks = [event["details"] for event in events if event["kind"] == "check"]
    assert checks[0] == {"check": "keys", "passed": True}


def test_devices_lose_their_names_and_their_levels_stay_apart(tmp_path):
    for name, setup in {"a": NOMINAL, "b": OTHER_CARD, "c": NOMINAL}.items():
        sat(tmp_path / "data", name, setup)
    for kind in ("bids", "csv"):
        export_data(tmp_path / "data", kind, tmp_path / kind)
    for source in ("bids", "csv/trials.csv"):
        trials = analyze(tmp_path / source).to_frame("trials")
        first, second, third = trials.groupby("participant")["level_scale"].first()
        assert first == third != second


def test_a_log_by_itself_also_leaves_out_a_trial_whose_sound_had_a_gap(tmp_path):
    folder = sat(tmp_path / "data", "a", NOMINAL)
    with_gaps(folder, lambda _, trial: trial <= 3)
    log = folder.trials.rename(tmp_path / "log.csv")
    assert analyze(log).to_dict()["rows_left_out"]["a gap in the sound"] == 3
