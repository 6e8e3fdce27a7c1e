"""A session stores its schedule, and then needs no random stream."""

import json

import numpy as np
import pytest

from analysis.importers.sessions.loading import load_session
from experiment.errors import TwigsnapError
from experiment.protocol.designs import LoudnessDesign
from experiment.protocol.schedule import Draws
from experiment.rigs.base import Stopped
from experiment.session.stored_schedule import schedule_hash
from tests.experiment.support import essence, new_session, raise_at, short, sit
from tests.studies import edit_manifest

STAIRCASE = {"design": "detection", "detection": {"staircase": {"trials": 10, "settled_sd_db": 20}}}


def test_another_numpy_resumes_and_checks_it(folder, unbroken, monkeypatch):
    with pytest.raises(Stopped):
        sit(folder, on_trial=raise_at(9, Stopped("test")))
    monkeypatch.setattr(np, "__version__", "9.0.0")
    monkeypatch.setattr(np.random, "default_rng", lambda s: np.random.Generator(np.random.SFC64(s)))
    monkeypatch.setattr(LoudnessDesign, "draw", None)
    sit(folder)
    played = [
        [[row[name] for name in ("stimulus", "level_db", "level2_db")] for row in rows]
        for rows in (essence(folder), unbroken)
    ]
    assert played[0] == played[1]
    assert load_session(folder).caveats == ()
    level = str(unbroken[3]["level_db"])
    folder.trials.write_text(folder.trials.read_text().replace(level, "55.5"))
    with pytest.raises(TwigsnapError, match="departs from its schedule at trial 4"):
        load_session(folder)


def assert_refused(folder, message):
    for read in (load_session, sit):
        with pytest.raises(TwigsnapError, match=rf"session\.json cannot be trusted: .*{message}"):
            read(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 6}, "cell, seed or schedule is not"),
        ({"cell": "BCA-right"}, "cell, seed or schedule is not"),
        ({"schedule": []}, "cell, seed or schedule is not"),
        ({"schedule": None}, "lost its schedule"),
        ({"columns": ["participant", "listener"]}, "list of columns is incomplete"),
    ],
)
def test_an_edited_manifest(folder, changes, message):
    edit_manifest(folder, **changes)
    if "columns" in changes:
        folder.trials.write_text("participant,listener\n")
    assert_refused(folder, message)


@pytest.mark.parametrize("settings", [{}, STAIRCASE])
def test_a_stored_level_beyond_the_protocol_s_is_never_played(tmp_path, settings):
    folder = new_session(tmp_path, short(**settings))
    stored = json.loads(folder.manifest.read_text())
    block = stored["schedule"][2]
    block["levels_db"][block["stimuli"].index("signal")] = [72.1]
    edit_manifest(folder, schedule=stored["schedule"])
    assert_refused(folder, "schedule is not")
    draws = [Draws(**each) for each in stored["schedule"]]
    edit_manifest(folder, schedule_hash=schedule_hash(stored["cell"], stored["seed"], draws))
    assert_refused(folder, "levels that its protocol does not allow")
