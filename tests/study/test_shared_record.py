"""An export carries only what is listed, and nobody can add a field without deciding."""

from pathlib import Path

from analysis.data.sessions import load_session
from analysis.export.shared_record import KEPT_BACK_FIELDS, SHARED_FIELDS, SharedRecords
from experiment.session.layout import find_sessions
from experiment.session.record import Manifest


def test_each_field_of_the_manifest_is_either_shared_or_kept_back():
    decided = [*SHARED_FIELDS, *KEPT_BACK_FIELDS]
    assert [name for name in Manifest.model_fields if decided.count(name) != 1] == []


def test_an_old_session_s_stray_keys_are_not_exported():
    sessions = map(load_session, find_sessions(Path(__file__).parents[1] / "stored"))
    session = next(e for e in sessions if any("wrong_keys" in v.details for v in e.events))
    events = SharedRecords([session]).of(session)["events"]
    checks = [e["details"] for e in events if e["kind"] == "check"]
    assert checks[0] == {"check": "keys", "passed": True}
