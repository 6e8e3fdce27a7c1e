"""A session stores its schedule, and then needs no random stream."""

import json
import pickle

import numpy as np
import pytest

from analysis.importers.sessions.loading import load_session
from experiment.protocol.blocks import LoudnessDesign
from experiment.protocol.pooling import pooling_key, stored_pooling_key
from experiment.protocol.schedule import Draws
from experiment.rigs.base import Stopped
from experiment.session.reader import read_manifest
from experiment.session.stored_schedule import schedule_hash
from tests.experiment.support import essence, new_session, raise_at, short, sit
from tests.studies import edit_manifest, refused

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
    with refused("damaged_session", cause="unlike_schedule", trial=4):
        load_session(folder)


def assert_refused(folder, cause):
    for read in (load_session, sit):
        with refused("damaged_session", file="session.json", cause=cause):
            read(folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seed": 6}, "schedule_changed"),
        ({"cell": "BCA-right"}, "schedule_changed"),
        ({"schedule": []}, "schedule_changed"),
        ({"schedule": None}, "lost_schedule"),
        ({"columns": ["participant", "listener"]}, "columns_incomplete"),
    ],
)
def test_an_edited_manifest(folder, changes, cause):
    edit_manifest(folder, **changes)
    if "columns" in changes:
        folder.trials.write_text("participant,listener\n")
    assert_refused(folder, cause)


@pytest.mark.parametrize("settings", [{}, STAIRCASE])
def test_a_stored_level_beyond_the_protocol_s_is_never_played(tmp_path, settings):
    folder = new_session(tmp_path, short(**settings))
    stored = json.loads(folder.manifest.read_text())
    block = stored["schedule"][2]
    block["levels_db"][block["stimuli"].index("signal")] = [72.1]
    edit_manifest(folder, schedule=stored["schedule"])
    assert_refused(folder, "schedule_changed")
    draws = [Draws(**drawn) for drawn in stored["schedule"]]
    edit_manifest(folder, schedule_hash=schedule_hash(stored["cell"], stored["seed"], draws))
    assert_refused(folder, "schedule_not_allowed")


def test_a_studys_manifests_share_one_protocol_until_one_is_edited(tmp_path):
    first, second = (new_session(tmp_path, short(), name) for name in ("ann", "bob"))
    manifests = [read_manifest(first), read_manifest(second)]
    sent = [pickle.loads(pickle.dumps(manifest)) for manifest in manifests]
    assert sent == manifests
    assert manifests[0].protocol is manifests[1].protocol
    assert sent[0].protocol is sent[1].protocol
    assert load_session(second).caveats == ()
    stored = json.loads(second.manifest.read_text())["protocol"]
    stored["timing"]["feedback_s"] += 1
    edit_manifest(second, protocol=stored)
    assert_refused(second, "settings_changed")
    assert load_session(first).caveats == ()


def test_an_edited_session_does_not_change_the_pooling_key_of_its_neighbours(tmp_path):
    protocol = short(timing={"feedback_s": 0.123})
    edited, intact = (new_session(tmp_path, protocol, name) for name in "ab")
    edit_manifest(edited, protocol=short().model_dump(mode="json"))
    keys = [stored_pooling_key(read_manifest(folder)) for folder in (edited, intact)]
    assert keys == [pooling_key(short(), {}), pooling_key(protocol, {})]
