"""A stored session with a held volume, a lost focus and answers given during their sounds."""

import shutil
from pathlib import Path

from analysis import analyze
from analysis.importers.sessions.loading import load_session
from experiment.booth.calibration import log_folder, standing_calibrations
from experiment.session.equipment import Volume
from experiment.session.events import starting_volume
from experiment.session.layout import SessionFolder

STORED = Path(__file__).parents[1] / "stored/format-2-volume"


def test_it_opens_whole_and_so_does_its_computers_calibration():
    session = load_session(SessionFolder.of(STORED, "007", 1))
    shutil.copytree(STORED / "calibrations", log_folder())
    assert standing_calibrations() == [session.manifest.calibration]
    volume = Volume(percent=79, left_db=-6, right_db=-6)
    assert session.manifest.calibration.volume == starting_volume(session.events) == volume
    assert [event.details["by"] for event in session.events if event.kind == "paused"] == [
        ["focus"]
    ]
    outcomes = ["hits", "misses", "false_alarms", "correct_rejections"]
    assert analyze(STORED).to_frame("conditions")[outcomes].to_numpy().tolist() == [[3, 1, 1, 3]]
