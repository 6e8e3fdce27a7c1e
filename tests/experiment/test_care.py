"""What the screens tell a participant, and how the loop looks after them."""

import re
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from experiment.booth.settings import load_booth
from experiment.protocol.loading import Materials
from experiment.protocol.presets import preset
from experiment.protocol.texts import english_yaml, load_texts
from experiment.rigs.base import EscapePressed
from experiment.run.screens import Screens
from experiment.session.reader import read_events
from experiment.sound.sound_set import SoundSet
from tests.experiment.support import WatchedRig, new_session, short, sit
from tests.studies import refused

ENGLISH = english_yaml()
QUIET = {"noise": {"mean_db": 30, "sd_db": 2}, "signal": {"mean_db": 36, "sd_db": 2}}


def screens_of(protocol):
    return Screens(protocol, Materials.of(protocol).texts, "right", 1)


@pytest.mark.parametrize(
    ("protocol", "loudest_db"),
    [(preset("default"), 72), (preset("tone"), 60), (short(loudness=QUIET), 55)],
    ids=["a snap", "the background", "the checks"],
)
def test_the_volume_steps_end_at_the_loudest_thing_to_come(protocol, loudest_db):
    sounds = SoundSet(protocol, {})
    waves = [sounds.render(page.cues, 1) for page in screens_of(protocol).volume_steps()]
    levels_db = [100 + 10 * np.log10(np.mean(np.square(wave, dtype=float))) for wave in waves]
    assert levels_db == pytest.approx(loudest_db + np.array([-32, -24, -16, -8, 0]), abs=0.5)


def test_three_timeouts_in_a_row_make_the_session_wait(tmp_path):
    class Unplugged(WatchedRig):
        def present(self, trial, answers, view):
            reply = super().present(trial, answers, view)
            silent = trial.number in (3, 4, 6, 7, 8, 9, 10, 11)
            return replace(reply, answer=None, rt_s=None) if silent else reply

    folder = new_session(tmp_path, short(trials={"scored_per_block": 12}))
    rig = sit(folder, Unplugged(folder))
    assert [event.after_trial for event in read_events(folder) if event.kind == "paused"] == [8, 11]
    assert sum(page.calls == "timeouts" for page in rig.pages) == 2


def test_escape_silences_the_background_until_they_carry_on(tmp_path):
    class Listening(WatchedRig):
        is_playing, has_escaped = False, False

        def set_background(self, playing):
            self.is_playing = playing

        def show(self, page):
            heard[page.title] = self.is_playing
            return super().show(page)

        def present(self, trial, answers, view):
            assert self.is_playing
            if not self.has_escaped:
                self.has_escaped = True
                raise EscapePressed
            return super().present(trial, answers, view)

    folder, heard = new_session(tmp_path, short()), {}
    sit(folder, Listening(folder))
    assert (heard["Practice"], heard["Stop the session?"]) == (True, False)


def test_the_instruction_states_the_time_limit_and_its_cost(tmp_path):
    losses = [{"name": "Jumpy", "hit": 1, "miss": -9, "correct_rejection": 1}]
    rig = sit(new_session(tmp_path, short(conditions=losses)))
    body = next(page.body for page in rig.pages if page.title == "Jumpy")
    assert body.startswith(load_texts(None, "loudness").condition_text("jumpy", "story"))
    assert re.findall(r"−?\d+", body)[-2:] == ["3", "−9"]


@pytest.mark.parametrize("points", range(4, 10))
def test_each_step_of_a_rating_scale_has_its_own_words(points):
    screens = screens_of(short(task="rating", rating_points=points))
    assert len({screens.texts(answer.label) for answer in screens.answers("rating")}) == points


@pytest.mark.parametrize(
    ("old", "new", "kind", "key"),
    [
        ("  practice:", "  Übung:", "missing_text", "conditions.practice.title"),
        ("A twig snaps.", "Ein Zweig knackt.", "story_text_unchanged", "stories.detection.story"),
    ],
)
def test_a_translation_that_would_not_be_shown_is_refused(tmp_path, old, new, kind, key):
    (tmp_path / "texts.yaml").write_text(ENGLISH.replace(old, new), "utf-8")
    with refused(kind, key=key):
        load_texts(tmp_path / "texts.yaml", "detection")


def test_a_calibration_that_contradicts_its_readings_is_refused(tmp_path):
    (tmp_path / "rig.yaml").write_text(
        "calibration: {device: a, full_scale_db: 80, date: 2026-01-01, headphones: b, meter: c, "
        "readings_db: [70, 60, 50]}"
    )
    with refused("calibration_edited", setting="full_scale_db", implied_db=100):
        load_booth(tmp_path / "rig.yaml")


def test_a_spread_can_be_given_alone_and_a_time_limit_cannot_end_the_listening():
    assert short(loudness={"signal": {"sd_db": 3}}).loudness.signal.mean_db == 60
    with pytest.raises(ValidationError) as caught:
        short(timing={"listen_s": 4})
    assert caught.value.errors()[0]["ctx"]["error"].kind == "answer_limit_too_short"
