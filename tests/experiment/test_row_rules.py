"""Every row is checked, however like an earlier one it is, and so is its kind of trial."""

import pytest

from experiment.session.integrity import check_session
from experiment.session.reader import read_events, read_manifest, read_own_log
from experiment.tasks import TASKS
from tests.example_tasks import EXAMPLE_TASKS
from tests.experiment.support import new_session, short, sit
from tests.studies import refused


@pytest.fixture
def session(tmp_path, monkeypatch):
    """A same–different block that is long enough to repeat each pattern of row."""
    monkeypatch.setitem(TASKS, "same_different", EXAMPLE_TASKS["same_different"])
    conditions = [{"name": "even", "hit": 6, "correct_rejection": 6}]
    trials = {"scored_per_block": 40, "two_interval": 2}
    folder = new_session(
        tmp_path, short(task="same_different", conditions=conditions, trials=trials)
    )
    sit(folder, behaviour="one_key")
    return folder


def assert_flaw(folder, record, changes, **facts):
    manifest, records, events = read_manifest(folder), read_own_log(folder), read_events(folder)
    assert check_session(manifest, records, events, folder.trials) == ()
    records[record.trial - 1] = record.model_copy(update=changes)
    with refused("damaged_session", trial=record.trial, **facts):
        check_session(manifest, records, events, folder.trials)


def test_each_cell_of_a_row_like_earlier_ones(session):
    *earlier, last = (row for row in read_own_log(session) if row.kind == "signal-signal")
    assert len(earlier) > 5
    for column, value, cause in (
        ("kind", "noise-noise", "unlike_schedule"),
        ("kind", "loud-soft", "unknown_kind"),
        ("kind", None, "cell_empty"),
        ("level2_db", last.level2_db + 1, "unlike_schedule"),
        ("level2_db", None, "cell_empty"),
        ("rt_s", None, "cell_empty"),
        ("offset_db", 3.0, "cell_not_empty"),
        ("points", last.points + 1, "wrong_cell"),
        ("key", "q", "impossible_answer"),
    ):
        assert_flaw(session, last, {column: value}, cause=cause, column=column)
    assert_flaw(session, last, {"rt_s": 1234.0}, cause="lost_decimal_point")
    assert_flaw(session, last, {"onset2_s": last.onset_s - 2}, cause="wrong_second_onset")


def test_a_task_with_one_kind_of_signal_leaves_the_column_empty(session):
    pair = read_own_log(session)[-1]
    assert (pair.task, pair.kind) == ("two_interval", None)
    assert_flaw(session, pair, {"kind": pair.stimulus}, cause="cell_not_empty", column="kind")
