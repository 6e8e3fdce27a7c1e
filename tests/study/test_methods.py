"""The methods text says what ran, and marks what only the lab knows."""

import pytest

from analysis.importers.sessions.loading import load_session
from analysis.methods.text import methods_text
from experiment.protocol.presets import PRESETS
from experiment.session.writer import SessionWriter
from tests.studies import BRIEF, add, disguise_as_real, protocol_of


def text_of(sample, left_out=()):
    sections = methods_text([*map(load_session, sample)], [*map(load_session, left_out)])
    return dict(sections)


@pytest.mark.parametrize("preset", PRESETS)
def test_simulated_data_are_called_simulated(tmp_path, preset):
    text = text_of([add(tmp_path, "a", protocol_of(preset))])
    assert "no person took part" in text["Participants"]
    assert "ethics" not in text["Participants"]
    assert ("QUEST+" in " ".join(text.values())) == (preset == "detection")


def test_the_numbers_come_from_the_sessions(tmp_path):
    conditions = [{"name": "wary", "hit": 17, "miss": -3, "correct_rejection": 5}]
    loudness = {"noise": {"mean_db": 47.5, "sd_db": 3}, "signal": {"mean_db": 58, "sd_db": 5}}
    protocol = protocol_of(trials=BRIEF, conditions=conditions, loudness=loudness)
    device = {"name": "Booth card", "host_api": "ALSA", "rate_hz": 44100}
    kept, dropped = (
        disguise_as_real(add(tmp_path, name, protocol, behaviour=behaviour), device=device)
        for name, behaviour in (("007", "attentive"), ("008", "reversed"))
    )
    with SessionWriter(kept) as writer:
        writer.begin_sitting()
        writer.event("override", check="headphones")
    text = text_of([kept], [dropped])
    assert "1 session from 1 participant" in text["Participants"]
    assert "[TO FILL IN: ethics approval" in text["Participants"]
    assert all(fact in text["Apparatus"] for fact in ("device [TO FILL IN", "44.1 kHz", "nominal"))
    assert all(fact in text["Stimuli"] for fact in ("47.5", "58"))
    assert all(fact in text["Payoffs and priors"] for fact in ("wary", "17", "−3"))
    assert "For 008: Reversed keys" in text["Exclusions"]
    assert "headphone" in text["Deviations"]


def test_devices_are_counted_and_a_change_is_told_but_none_is_named(tmp_path):
    device = {"name": "Kim's buds", "host_api": "ALSA", "rate_hz": 44100, "output": "kim.sink"}
    folder = disguise_as_real(add(tmp_path, "007"), device=device)
    with SessionWriter(folder) as writer:
        writer.begin_sitting(device=device | {"name": "Kim's spare"})
    text = text_of([folder])
    assert "through 2 sound devices" in text["Apparatus"]
    assert "the sound device changed" in text["Deviations"]
    assert "kim" not in str(text).lower()


def test_a_lost_focus_is_not_called_the_experimenter_s_pause(tmp_path):
    folder = disguise_as_real(add(tmp_path, "007"))
    with SessionWriter(folder) as writer:
        writer.begin_sitting()
        writer.event("paused", during="page", by=["focus"])
    deviations = text_of([folder])["Deviations"]
    assert "another window had the keyboard (1 time)" in deviations
    assert "experimenter" not in deviations


@pytest.mark.parametrize(
    ("preset", "model"), [("ratings", "multinomial"), ("default", "binomials")]
)
def test_it_names_the_model_that_gave_the_headline_for_ratings(tmp_path, preset, model):
    text = text_of([add(tmp_path, "a", protocol_of(preset, task="rating", trials=BRIEF))])
    assert [each for each in ("multinomial", "binomials") if each in text["Analysis"]] == [model]
