import os
from pathlib import Path

import pytest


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
