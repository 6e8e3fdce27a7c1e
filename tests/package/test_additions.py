"""Columns, settings, texts and a task are added to a copy of the source, which is then tested."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

from analysis.importers.sessions.loading import load_session
from experiment.formats import format_1
from experiment.formats.additions import is_addition
from experiment.protocol.model import Protocol
from experiment.session.layout import SessionFolder
from experiment.session.record import TrialRecord
from tests.studies import add, edit_manifest, refused, stop_after

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
# In which file, after which line, and what.
ADDITIONS = [
    ("session/record.py", '    """Who answered."""', "    frames: int | None = None"),
    ("session/record.py", '    """Who answered."""', '    room: str = "Booth A"'),
    ("protocol/sections.py", "class Timing(Section):", "    rest_s: Number = 20"),
    ("protocol/conditions.py", "    correct_rejection: Payoff", "    voices: tuple[str, ...] = ()"),
    (
        "protocol/settings.py",
        "    coaching: Coaching = Coaching()",
        "    spare_keys: Keys = Keys()",
    ),
    ("protocol/english.yaml", "font: auto", "well_done: Well done, {name}"),
    (
        "tasks/__init__.py",
        "from experiment.tasks.rating import RatingTask",
        "from experiment.tasks.same_different import SameDifferentTask",
    ),
    ("tasks/__init__.py", "    TwoIntervalTask(),", "    SameDifferentTask(),"),
]


def test_a_later_release_with_real_additions(tmp_path):
    for name in (
        "analysis",
        "experiment",
        "stimuli",
        "twigsnap",
        "tests",
        "data/example-simulated",
    ):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "tests/same_different.py", tmp_path / "experiment/tasks")
    for name, after, line in ADDITIONS:
        file = tmp_path / "experiment" / name
        source = file.read_text("utf-8")
        assert source.count(f"\n{after}\n") == 1
        file.write_text(source.replace(f"\n{after}\n", f"\n{after}\n{line}\n"), "utf-8")
    study = tmp_path / "study"
    add(study, "finished")
    stop_after(add(study, "stopped"), 100)
    checks = (f"tests/package/{n}.py" for n in ("after_additions", "test_stored"))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "--import-mode=importlib", *checks],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # What that release resumed is still this one's, and what it began is known to be later.
    assert load_session(SessionFolder.of(study, "stopped", 1)).is_finished
    with refused("unknown_to_this_release"):
        load_session(SessionFolder.of(study, "later", 1))


def test_a_later_column_or_format_is_not_called_damage(tmp_path):
    folder = add(tmp_path, "007")
    edit_manifest(folder, columns=["frames", *format_1.COLUMNS])
    with refused("unknown_to_this_release") as refusal:
        load_session(folder)
    assert "frames" in str(refusal.value)
    edit_manifest(folder, format=3)
    with refused("later_format"):
        load_session(folder)


def settings_of(section, path=()):
    for name, value in section:
        yield (*path, name), type(section).model_fields[name]
        for inner in value if isinstance(value, tuple) else [value]:
            if isinstance(inner, BaseModel):
                yield from settings_of(inner, (*path, name))


def test_no_name_is_lost_and_every_addition_has_a_default():
    settings = dict(settings_of(Protocol()))
    columns = {(name,): info for name, info in TrialRecord.model_fields.items()}
    for kind, fields, original in (
        ("setting", settings, format_1.SETTINGS),
        ("column", columns, format_1.COLUMNS),
    ):
        assert set(original) <= {".".join(path) for path in fields}
        assert not [p for p, info in fields.items() if is_addition(kind, p) and info.is_required()]
