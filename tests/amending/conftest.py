import os
from pathlib import Path

import pytest

from experiment.booth import holds


@pytest.fixture(autouse=True)
def own_computer(tmp_path, tmp_path_factory, monkeypatch):
    """A home folder and a cache of its own, a study to work in, and no waiting for the disk."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(Path, "home", lambda: home)
    monkeypatch.setattr(holds, "user_cache_path", lambda *_, **__: home / "cache")
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("{}")
