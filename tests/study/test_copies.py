"""`status`, `analyze` and `export` agree on what is a copy of a session."""

import shutil

import pandas as pd
import pytest

from analysis import analyze
from analysis.progress.roster import Roster
from experiment.session.layout import SessionFolder
from tests.experiment.support import SHORT_TRIALS, new_session, short, sit
from tests.studies import edit_manifest, stop_after, twigsnap
from tests.study.forms import warnings


def copied(folder, data):
    return SessionFolder(shutil.copytree(folder.path, data / "b/sub-007/ses-01"))


def backup(folder, data):
    stop_after(copied(folder, data), 9)


def rounded_in_a_spreadsheet(folder, data):
    log = copied(folder, data).trials
    pd.read_csv(log).round({"rt_s": 2}).to_csv(log, index=False)


def simulated_again_later(folder, data):
    edit_manifest(copied(folder, data), started="2031-01-01T09:00:00+00:00")


def resumed_apart(folder, data):
    copy = stop_after(copied(folder, data), 9)
    sit(copy, behaviour="reversed")


def exported_beside_it(folder, data):
    assert twigsnap("export", folder.path, "--format", "bids", "--out", data / "0")[0] == 0


def other_answers(folder, data):
    other = new_session(data / "b", short())
    edit_manifest(other, started="2031-01-01T09:00:00+00:00")
    edit_manifest(folder, started="2031-01-01T09:00:00+00:00")
    sit(other, behaviour="reversed")


@pytest.mark.parametrize(
    ("make", "sessions"),
    [
        (backup, 1),
        (rounded_in_a_spreadsheet, 1),
        (simulated_again_later, 1),
        (resumed_apart, 1),
        (exported_beside_it, 1),
        (other_answers, 2),
    ],
)
def test_every_command_counts_the_same_sessions(tmp_path, make, sessions):
    data = tmp_path / "data"
    folder = new_session(data / "a", short())
    sit(folder)
    make(folder, data)
    roster, results = Roster.read(data), analyze(data).to_dict()
    assert roster.unread == ()
    assert roster.table()["trials"].tolist() == [SHORT_TRIALS] * sessions
    assert [person["points"] for person in results["participants"]] == pytest.approx(
        roster.table()["points"].tolist()
    )
    code, _, _ = twigsnap("export", data, "--format", "bids", "--out", tmp_path / "out")
    exported = list((tmp_path / "out").rglob("*_beh.tsv"))
    assert (code, len(exported)) == ((0, 1) if sessions == 1 else (2, 0))
    copy = warnings(data).get("session_copy")
    lost = copy.facts["own_trials"] if copy else None
    assert lost == (11 if make is resumed_apart else 0 if sessions == 1 else None)
    assert any("(11)" in problem for problem in roster.problems) == (make is resumed_apart)
