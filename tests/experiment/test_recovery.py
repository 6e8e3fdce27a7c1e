"""No mishap loses an answered trial, and a resumed session equals an unbroken one."""

import errno
import os
import resource
import shutil
import subprocess
import sys

import pytest

from analysis.importers.sessions.loading import load_session
from experiment.rigs.base import EscapePressed, SoundError, Stopped
from experiment.session.layout import SessionFolder, find_sessions
from experiment.session.reader import read_events, read_manifest
from experiment.session.writer import SessionWriter, create_session
from tests.experiment.support import (
    SHORT_TRIALS,
    WatchedRig,
    essence,
    new_session,
    raise_at,
    short,
    sit,
)
from tests.studies import refused, stop_after

STAIRCASE = {"design": "detection", "detection": {"staircase": {"trials": 10, "settled_sd_db": 20}}}


def copy_of(folder, path):
    """What a kill at this instant would leave."""
    return SessionFolder(shutil.copytree(folder.path, path))


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"task": "rating"}, STAIRCASE], ids=str)
def test_killed_at_every_trial_and_resumed(tmp_path, settings):
    whole, killed = new_session(tmp_path, short(**settings)), []
    sit(whole, on_feedback=lambda trial: killed.append(copy_of(whole, tmp_path / str(trial))))
    expected, score = essence(whole), read_events(whole)[-1].details["score"]
    assert len(killed) == len(expected) == read_manifest(whole).planned_trials
    assert score == sum(row["points"] for row in expected) > 0
    for done, copy in enumerate(killed, start=1):
        before = copy.trials.read_bytes()
        assert before.count(b"\n") == done + 1, "a trial is on disk before its feedback"
        sit(copy)
        session = load_session(copy)
        assert essence(copy) == expected
        assert copy.trials.read_bytes().startswith(before)
        assert [record.sitting for record in session.records] == [1] * done + [2] * (
            len(expected) - done
        )
        assert session.events[-1].details["score"] == score
        thresholds = [event for event in session.events if event.kind == "threshold"]
        assert len(thresholds) == (settings is STAIRCASE)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["human", "größe, 大"])
def test_the_log_cut_at_every_byte_of_its_last_row(tmp_path, name):
    conditions = [{"name": name, "hit": 3, "correct_rejection": 2}]
    whole = new_session(tmp_path, short(conditions=conditions, trials={"two_interval": 0}))
    sit(whole)
    expected, lines = essence(whole), whole.trials.read_bytes().splitlines(keepends=True)
    earlier, last = b"".join(lines[:-2]), lines[-2]
    for length in range(len(last) + 1):
        cut = stop_after(copy_of(whole, tmp_path / str(length)), len(expected) - 2)
        cut.trials.write_bytes(earlier + last[:length])
        is_whole = length >= len(last) - 1
        assert essence(cut) == expected[: -1 if is_whole else -2]
        sit(cut)
        assert essence(cut) == expected
        assert cut.trials.read_bytes().startswith(earlier + last if is_whole else earlier)
        if length and not is_whole:
            assert cut.set_aside(cut.trials).read_bytes() == last[:length] + b"\n"


def test_zeros_left_by_a_power_cut_are_set_aside(folder, unbroken):
    with pytest.raises(Stopped):
        sit(folder, on_trial=raise_at(9, Stopped("test")))
    for log in (folder.trials, folder.events):
        log.write_bytes(log.read_bytes() + bytes(90))
    assert essence(folder) == unbroken[:8]
    sit(folder)
    assert essence(folder) == unbroken


def test_a_crash_while_the_threshold_is_logged(tmp_path):
    folder = new_session(tmp_path, short(**STAIRCASE))
    with pytest.raises(Stopped):
        sit(folder, on_trial=raise_at(11, Stopped("test")))
    events = folder.events.read_bytes()
    folder.events.write_bytes(events[: events.index(b"threshold")])
    sit(folder)
    assert [event.kind for event in read_events(folder)].count("threshold") == 1


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (RuntimeError("test"), "error"),
        (KeyboardInterrupt(), "request"),
        (SoundError("sound_device_failed", "test"), "sound_device"),
        (Stopped("test"), "request"),
    ],
)
@pytest.mark.parametrize(("moment", "saved"), [("on_trial", 8), ("on_feedback", 9)])
def test_an_exception_loses_nothing(folder, unbroken, error, cause, moment, saved):
    with pytest.raises(type(error)):
        sit(folder, **{moment: raise_at(9, error)})
    assert essence(folder) == unbroken[:saved]
    assert read_events(folder)[-1].details["cause"] == cause
    rig = sit(folder)
    assert essence(folder) == unbroken
    titles = [page.title for page in rig.pages]
    assert titles[0] == "Welcome back"
    assert {"Examples: Tiger", rig.views[0].heading} <= set(titles)


def test_escape_that_is_not_confirmed_repeats_the_trial(folder, unbroken):
    presses = [9]

    def escape_once(trial):
        if trial in presses:
            raise EscapePressed(presses.pop())

    sit(folder, on_trial=escape_once)
    assert essence(folder) == unbroken
    assert [event.after_trial for event in read_events(folder) if event.kind == "paused"] == [8]


def test_the_trial_that_fills_the_disk_is_saved(folder, unbroken, monkeypatch):
    def full_until_the_reserve_goes(_descriptor):
        if folder.reserve.exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    def fill(trial):
        if trial == 9:
            monkeypatch.setattr(os, "fsync", full_until_the_reserve_goes)

    with refused("disk", errno=errno.ENOSPC, is_whole=True):
        sit(folder, on_trial=fill)
    assert essence(folder) == unbroken[:9]
    with refused("disk", errno=errno.ENOSPC, is_whole=True):
        sit(folder)
    monkeypatch.undo()
    sit(folder)
    assert essence(folder) == unbroken


def test_a_row_that_cannot_be_written_is_shown_and_leaves_no_stump(folder, unbroken):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit(trial):
        if trial == 9:
            resource.setrlimit(resource.RLIMIT_FSIZE, (folder.trials.stat().st_size + 9, limits[1]))

    try:
        with refused("disk", is_whole=False) as caught:
            sit(folder, on_trial=limit)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    _, row = caught.value.message.problem.splitlines()
    assert row.startswith("007,1,3,9,main")
    assert folder.trials.read_bytes().endswith(b"simulated\n")
    sit(folder)
    assert essence(folder) == unbroken


def test_a_session_that_cannot_be_created_leaves_nothing(folder, tmp_path):
    other = SessionFolder.of(tmp_path / "data", "008", 1)
    with refused("disk", errno=errno.ENOENT):
        create_session(other, read_manifest(folder), {"signal": tmp_path / "gone.wav"})
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["sub-007"]


def test_a_second_writer_is_refused_until_the_first_is_killed(folder, unbroken):
    hold = (
        "import sys, pathlib; from experiment.session import layout, writer;"
        "held = writer.SessionWriter(layout.SessionFolder(pathlib.Path(sys.argv[1])));"
        "print('held', flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, folder.path], **pipes) as first:
        assert first.stdout.readline().strip() == b"held"
        with refused("session_in_use"):
            SessionWriter(folder)
        first.kill()
    sit(folder)
    assert essence(folder) == unbroken


def test_an_existing_session_is_never_overwritten(tmp_path):
    first = new_session(tmp_path, short(), "Ann")
    sit(first)
    with refused("session_exists", participant="Ann", session=1) as caught:
        new_session(tmp_path, short(), "Ann")
    assert caught.value.message.actions == ["resume", "new_session"]
    with refused("session_exists" if (tmp_path / "sub-ann").exists() else "id_differs_in_case"):
        new_session(tmp_path, short(), "ann")
    assert find_sessions(tmp_path) == [first]
    assert len(essence(first)) == SHORT_TRIALS


@pytest.mark.parametrize(
    "name", ["", "..", "../7", "a/b", "a\\b", "a b", "7\n", "é", "-7", "x" * 41]
)
def test_unsafe_ids_are_refused(tmp_path, name):
    with refused("unsafe_id", participant=name):
        SessionFolder.of(tmp_path, name, 1)


@pytest.mark.parametrize(
    ("edit", "kind", "facts"),
    [
        (
            lambda lines: lines[:3] + lines[4:],
            "damaged_session",
            {"cause": "row_missing", "trial": 3},
        ),
        (lambda lines: [line.replace(b",", b";") for line in lines], "log_resaved", {}),
        (lambda lines: [*lines[:3], b"007,1,x\n", *lines[4:]], "damaged_row", {"line": 4}),
        (
            lambda lines: [*lines[:3], lines[3][:-1] + b",note\n", *lines[4:]],
            "damaged_row",
            {"line": 4},
        ),
    ],
)
def test_an_edited_log_is_not_added_to(folder, edit, kind, facts):
    with pytest.raises(Stopped):
        sit(folder, on_trial=raise_at(9, Stopped("test")))
    edited = b"".join(edit(folder.trials.read_bytes().splitlines(keepends=True)))
    folder.trials.write_bytes(edited)
    with refused(kind, **facts):
        sit(folder, WatchedRig(folder))
    assert folder.trials.read_bytes() == edited


def test_each_row_is_synced_before_its_feedback(folder, synced):
    def is_synced(_trial):
        status = folder.trials.stat()
        assert synced[-1] == (status.st_ino, status.st_size)

    assert len(sit(folder, on_feedback=is_synced).feedback) == SHORT_TRIALS
