"""Gaps in the sound call the experimenter in time, and a few by chance do not."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from analysis.importers.sessions.loading import load_session
from analysis.study.session_verdicts import judge
from experiment.protocol.cells import all_cells
from experiment.protocol.presets import preset
from experiment.protocol.schedule import build_schedule
from experiment.protocol.staircase import StaircaseError
from experiment.run.pauses import AudioFaultWatch
from experiment.session.reader import read_events
from tests.experiment.support import WatchedRig, new_session, short, sit

DEFAULT = preset("default")
PHASES = [
    trial.phase for block in build_schedule(DEFAULT, all_cells(DEFAULT)[0], 1) for trial in block
]


def faults_at_first_alarm(rate, rng, start=0):
    """Return the scored faults by the first alarm, of the 36 that the default protocol allows."""
    records = []
    watch = AudioFaultWatch(DEFAULT, records)
    for place, phase in enumerate(PHASES):
        underruns = place >= start and rng.random() < rate
        records.append(SimpleNamespace(phase=phase, underruns=underruns))
        if watch.alarm():
            return sum(record.underruns for record in records if record.phase == "main")
    return None


@pytest.mark.parametrize(("rate", "start"), [(0.56, 0), (0.2, 0), (0.56, 250), (1, 380)])
def test_a_rate_that_would_exclude_is_caught_while_the_session_can_be_saved(rate, start):
    rng = np.random.default_rng(1)
    faults = [faults_at_first_alarm(rate, rng, start) for _ in range(100)]
    assert None not in faults
    assert max(faults) < 30


def test_a_rate_well_within_the_limit_seldom_interrupts():
    rng = np.random.default_rng(1)
    assert sum(faults_at_first_alarm(0.02, rng) is not None for _ in range(200)) <= 4


@pytest.mark.parametrize(
    ("limit", "is_mended", "pauses", "excluded"),
    [(0.1, True, [6], False), (0.1, False, [6, 18, 42], True), (1, False, [], False)],
)
def test_the_session_pauses_for_the_experimenter(tmp_path, limit, is_mended, pauses, excluded):
    class Stuttering(WatchedRig):
        def present(self, trial, answers, view):
            was_called = any(page.calls == "audio_faults" for page in self.pages)
            is_faulty = trial.number % 2 == 0 and not (is_mended and was_called)
            return replace(super().present(trial, answers, view), underruns=int(is_faulty))

    protocol = short(
        trials={"scored_per_block": 20}, exclusions={"max_audio_fault_fraction": limit}
    )
    folder = new_session(tmp_path, protocol)
    rig = sit(folder, Stuttering(folder))
    calls = [page for page in rig.pages if page.calls == "audio_faults"]
    assert not pauses or re.search(r"\b3\b.*\b5\b", calls[0].body), "3 of the last 5 had gaps"
    assert [event.after_trial for event in read_events(folder) if event.kind == "paused"] == pauses
    assert ("audio" in [fault.kind for fault in judge(load_session(folder)).faults]) == excluded


@pytest.mark.slow
@pytest.mark.parametrize("skips_gaps", [True, False], ids=["today", "begun by release 2"])
def test_a_staircase_learns_nothing_from_a_trial_with_a_gap(tmp_path, skips_gaps):
    """On every sixth trial, the listener hears nothing and answers wrongly, or not at all."""

    def levels_db(name, times_out):
        class Gappy(WatchedRig):
            def present(self, trial, answers, view):
                reply = super().present(trial, answers, view)
                if trial.phase != "staircase" or trial.number % 6:
                    return reply
                wrong = answers[1] if trial.stimulus == "signal" else answers[0]
                lost = {"answer": None, "rt_s": None} if times_out else {"answer": wrong}
                return replace(reply, underruns=1, **lost)

        folder = new_session(tmp_path / name, short(design="detection"))
        stored = json.loads(folder.manifest.read_text())
        if not skips_gaps:
            del stored["staircase_skips_gaps"]
        folder.manifest.write_text(json.dumps(stored))
        with suppress(StaircaseError):
            sit(folder, Gappy(folder))
        records = load_session(folder).records
        return [record.signal_db for record in records if record.phase != "practice"]

    assert (levels_db("wrong", False) == levels_db("silent", True)) == skips_gaps
