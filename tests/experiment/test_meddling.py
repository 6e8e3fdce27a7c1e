"""Other programs replace, move and delete a running session's files, and it loses nothing."""

import errno
import fcntl
import os
import shutil
import sys
import tempfile

import pytest
from filelock import FileLock

from analysis.importers.sessions.loading import load_session
from analysis.study.session_verdicts import judge
from experiment.protocol.staircase import StaircaseError
from experiment.rigs.base import SoundError, Stopped
from experiment.session import kept_file
from experiment.session.layout import SessionFolder
from experiment.session.reader import read_events
from experiment.session.writer import ALL_SAVED, SessionWriter
from tests.experiment.support import SHORT_TRIALS, WatchedRig, essence, new_session, short, sit
from tests.studies import refused

EVERYTHING = ["session.json", "trials.csv", "events.jsonl"]


def at(number, act):
    return lambda trial: trial == number and act()


def older_copy(folder):
    (copy := folder.path / "copy").write_bytes(b"".join(lines_of(folder)[:3]))
    copy.replace(folder.trials)


def lines_of(folder):
    return folder.trials.read_bytes().splitlines(keepends=True)


def drive_gone(folder):
    """A file now stands where the data folder must be made."""
    shutil.rmtree(data := folder.path.parents[1])
    data.touch()


MISHAPS = {
    "an older copy": (older_copy, ["trials.csv"]),
    "moved": (lambda folder: folder.trials.rename(folder.path / "moved.csv"), ["trials.csv"]),
    "emptied": (lambda folder: folder.trials.write_bytes(b""), ["trials.csv"]),
    "events deleted": (lambda folder: folder.events.unlink(), ["events.jsonl"]),
    "manifest edited": (lambda folder: folder.manifest.write_text("{}"), ["session.json"]),
    "data deleted": (lambda folder: shutil.rmtree(folder.path.parents[1]), EVERYTHING),
    "data renamed": (
        lambda folder: folder.path.parents[1].rename(folder.path.parents[2] / "old"),
        EVERYTHING,
    ),
}


@pytest.mark.parametrize(("mishap", "files"), MISHAPS.values(), ids=list(MISHAPS))
def test_it_is_put_right_at_the_next_trial_and_logged(folder, unbroken, mishap, files):
    def is_whole_and_held():
        assert essence(folder) == unbroken[:7]
        with refused("session_in_use"):
            SessionWriter(folder)

    sit(folder, on_trial=at(7, lambda: mishap(folder)), on_feedback=at(7, is_whole_and_held))
    assert essence(folder) == unbroken
    logged = [
        (event.after_trial, event.details)
        for event in read_events(folder)
        if event.kind == "log_restored"
    ]
    assert logged == [(7, {"files": files})]
    assert "trial 7" in judge(load_session(folder)).notes[0]


def test_what_another_program_wrote_is_kept_aside(folder, unbroken):
    def resave():
        theirs.append(folder.trials.read_bytes().replace(b",", b";"))
        folder.trials.write_bytes(theirs[0])

    theirs = []
    sit(folder, on_trial=at(7, resave))
    assert essence(folder) == unbroken
    assert folder.replaced(folder.trials).read_bytes() == theirs[0]


def test_an_equal_copy_is_written_to_from_then_on_and_is_no_event(folder, unbroken):
    def swap():
        shutil.copy2(folder.trials, folder.path / "copy").replace(folder.trials)

    sit(folder, on_trial=at(7, swap))
    assert essence(folder) == unbroken
    assert "log_restored" not in [event.kind for event in read_events(folder)]


def test_a_change_while_the_last_screen_stands_is_put_right(folder, unbroken):
    class Lingering(WatchedRig):
        def show(self, page):
            if len(self.trials) == SHORT_TRIALS:
                older_copy(folder)
            return super().show(page)

    sit(folder, Lingering(folder))
    assert essence(folder) == unbroken


@pytest.mark.parametrize("error", [Stopped("test"), SoundError("sound_device_failed", "test")])
def test_a_stop_puts_the_files_right_before_it_calls_them_saved(folder, unbroken, error):
    def delete_and_stop():
        shutil.rmtree(folder.path)
        raise error

    with pytest.raises(type(error)):
        sit(folder, on_trial=at(7, delete_and_stop))
    assert essence(folder) == unbroken[:6]


@pytest.mark.parametrize("stops", [False, True])
def test_a_session_whose_drive_has_gone_is_rescued_and_resumes(folder, unbroken, home, stops):
    def unplug():
        drive_gone(folder)
        if stops:
            raise Stopped("test")

    with refused("disk", is_whole=False) as caught:
        sit(folder, on_trial=at(7, unplug))
    (rescued,) = home.iterdir()
    assert str(rescued) in caught.value.message.problem
    assert ALL_SAVED not in str(caught.value)
    assert essence(SessionFolder(rescued)) == unbroken[: 6 if stops else 7]
    folder.path.parents[1].unlink()
    shutil.copytree(rescued, folder.path)
    sit(folder)
    assert essence(folder) == unbroken


def test_with_nowhere_to_write_every_row_is_shown(folder, home):
    home.rmdir()
    with refused("disk", is_whole=False) as caught:
        sit(folder, on_trial=at(7, lambda: drive_gone(folder)))
    assert caught.value.message.problem.count("\n007,1,") == 7


def test_a_folder_that_another_sitting_has_taken_is_left_to_it(folder, unbroken, home):
    def take():
        shutil.rmtree(folder.path)
        new_session(folder.path.parents[1], short(), seed=6)
        theirs.acquire(blocking=False)

    theirs = FileLock(folder.lock)
    with refused("disk", errno=errno.EAGAIN):
        sit(folder, on_trial=at(7, take))
    assert essence(folder) == []
    assert essence(SessionFolder(next(home.iterdir()))) == unbroken[:7]


def test_a_folder_that_is_moved_away_and_back_is_carried_on_in(folder, unbroken, tmp_path):
    def move(trial):
        if trial == 3:
            (tmp_path / "data").rename(tmp_path / "away")
        if trial == 7:
            shutil.rmtree(tmp_path / "data")
            (tmp_path / "away").rename(tmp_path / "data")

    sit(folder, on_trial=move)
    assert essence(folder) == unbroken


def test_no_folder_is_made_under_the_mount_point_of_a_drive_that_has_gone(tmp_path, home, unbroken):
    """A link to another file system stands for the mount."""

    def unmount():
        mount.unlink()
        mount.mkdir()

    with tempfile.TemporaryDirectory(dir="/dev/shm") as drive:
        (mount := tmp_path / "mount").symlink_to(drive)
        with refused("disk", errno=errno.ENODEV):
            sit(new_session(mount / "data", short()), on_trial=at(7, unmount))
    assert list(mount.iterdir()) == []
    assert essence(SessionFolder(next(home.iterdir()))) == unbroken[:7]


def test_a_row_that_only_reached_the_cache_is_not_called_saved(folder, unbroken, home, monkeypatch):
    def failing_append(file, content, _durable):
        file.write(content)
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with refused("disk", errno=errno.EIO, is_whole=False):
        sit(
            folder, on_trial=at(7, lambda: monkeypatch.setattr(kept_file, "append", failing_append))
        )
    assert essence(SessionFolder(next(home.iterdir()))) == unbroken[:7]


def test_a_change_while_a_failed_staircase_waits_is_put_right(tmp_path):
    class Lingering(WatchedRig):
        def show(self, page):
            if page.title == "Please call the experimenter":
                older_copy(folder)
            return super().show(page)

    unsettled = {"staircase": {"trials": 10, "settled_sd_db": 0.1}}
    folder = new_session(tmp_path, short(design="detection", detection=unsettled))
    with pytest.raises(StaircaseError):
        sit(folder, Lingering(folder))
    assert len(essence(folder)) == 10


def test_on_macos_each_row_is_also_flushed_from_the_drives_cache(folder, monkeypatch):
    """Only the call can be checked here: 51 is F_FULLFSYNC in macOS's sys/fcntl.h."""

    def is_flushed(_trial):
        assert flushed[-1] == (51, folder.trials.stat().st_size)

    def record(descriptor, command):
        with open(descriptor, "ab", closefd=False) as file:
            flushed.append((command, file.tell()))

    def on_trial(_trial):
        monkeypatch.setattr(sys, "platform", "darwin")

    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", record)
    assert len(sit(folder, on_trial=on_trial, on_feedback=is_flushed).feedback) == SHORT_TRIALS
