import os
from pathlib import Path

import pytest

from tests.experiment.support import essence, new_session, short, sit


@pytest.fixture(autouse=True)
def synced(monkeypatch):
    """The inode and size at each fsync. Waiting for the disk would double these tests' time."""
    calls = []

    def record(descriptor):
        status = os.fstat(descriptor)
        calls.append((status.st_ino, status.st_size))

    monkeypatch.setattr(os, "fsync", record)
    return calls


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A session that cannot be written is rescued into the home folder."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(Path, "home", lambda: folder)
    return folder


@pytest.fixture
def folder(tmp_path):
    return new_session(tmp_path / "data", short())


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    whole = new_session(tmp_path_factory.mktemp("unbroken"), short())
    sit(whole)
    return essence(whole)
