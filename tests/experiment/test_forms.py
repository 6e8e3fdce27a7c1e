"""Consent, intake and debrief."""

import pytest

from analysis.importers.sessions.answers import own_answers
from analysis.importers.sessions.loading import load_session
from experiment.protocol.forms import Item
from experiment.protocol.texts import english_yaml, load_texts
from experiment.rigs.base import KeyLabel, Question, Stopped
from experiment.rigs.lab.rig import OptionList
from experiment.run.forms import ask_consent, ask_item
from experiment.session.writer import SessionWriter
from tests.experiment.support import (
    SHORT,
    SHORT_TRIALS,
    WatchedRig,
    invalid,
    new_session,
    short,
    sit,
)
from tests.studies import documented, materials_from, refused

SAY = load_texts(None, "loudness")


@pytest.fixture
def folder(tmp_path):
    text = f"{documented('consent: |')}trials: {SHORT}"
    return new_session(tmp_path, materials_from(tmp_path, text).protocol)


def scripted(folder, *replies):
    rig = WatchedRig(folder)
    rig.script += replies
    return rig


def test_answers_are_stored_summed_and_reversed(folder):
    sit(folder, scripted(folder, "31", 0, 1, 3, 0, 10, " très dur "))
    assert own_answers(load_session(folder), with_withheld=True) == {
        **{"age": 31, "hand": "Left", "tinnitus": "Yes", "tense": 4, "calm": 1},
        **{"effort": 10, "remarks": "très dur", "tension": 4 + (1 + 4 - 1)},
    }
    assert own_answers(load_session(folder)).keys().isdisjoint({"tinnitus", "remarks"})


def test_a_stop_in_either_form_loses_no_answer_and_repeats_no_question(folder):
    with pytest.raises(Stopped):
        sit(folder, scripted(folder, "31", 0, Stopped("Escape")))
    rig = scripted(folder, 1, 3, 0, 10, Stopped("Escape"))
    with pytest.raises(Stopped):
        sit(folder, rig)
    assert (rig.questions[0].title, len(rig.trials)) == ("Question 3 of 5", SHORT_TRIALS)
    assert load_session(folder).is_finished
    with SessionWriter(folder) as writer:
        assert not writer.is_finished
    rig = sit(folder, scripted(folder, ""))
    assert [page.title for page in rig.pages] == ["Thank you!"]
    session = load_session(folder)
    assert [event.kind for event in session.events].count("finished") == 1
    assert list(own_answers(session, True).values()) == [31, "Left", "Yes", 4, 1, 10, None, 8]


def test_an_edited_answer_is_noticed(folder):
    sit(folder, scripted(folder, "31"))
    folder.events.write_text(folder.events.read_text().replace('"value":31', '"value":310'))
    with refused("damaged_session", cause="impossible_form_answer"):
        load_session(folder)


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("", SAY("form_needed")),
        ("twelve", SAY("form_number")),
        ("1,500", SAY("form_number")),
        ("1e3", SAY("form_number")),
        ("nan", SAY("form_number")),
        ("-1", SAY("form_min", min=0)),
        ("2001", SAY("form_max", max=2000)),
    ],
)
def test_a_number_that_does_not_fit_is_asked_again(folder, typed, told):
    item = Item(name="cups", type="number", question="How many?", min=0, max=2000)
    rig = scripted(folder, typed, " 2,5 ")
    assert ask_item(rig, SAY, item, "") == 2.5
    assert told in rig.questions[1].body


def test_a_scale_s_keys_are_its_own_numbers_or_there_are_none(folder):
    def shown(**keys):
        rig = scripted(folder, -1)
        value = ask_item(rig, SAY, Item(name="a", type="scale", question="?", **keys), "")
        return value, [(option.key, option.label) for option in rig.questions[0].options]

    assert shown(min=0, max=2, options=["lo", "hi"], optional=True) == (
        None,
        [("0", "lo"), ("1", "1"), ("2", "hi"), ("9", "I prefer not to answer")],
    )
    assert shown(min=9, max=10)[1] == [("", "9"), ("", "10")]


def test_no_option_is_chosen_until_a_key_picks_one():
    options = OptionList(Question("", "", "", tuple(KeyLabel(key, "") for key in ("1", "2", ""))))
    assert not options.press(["space", "return", "7", "f"])
    assert options.press(["2", "down", "space", "1"])
    assert options.chosen == 2


def test_consent_can_be_read_again_and_refused(folder):
    rig = scripted(folder, 2, 1)
    assert not ask_consent(rig, SAY, ["One", "Two"])
    assert [page.body for page in rig.pages][:4] == ["One", "Two", "One", "Two"]
    assert rig.pages[-1].body == SAY("declined")


def translated(tmp_path, lines):
    (tmp_path / "texts.yaml").write_text(english_yaml() + lines, encoding="utf-8")
    return materials_from(tmp_path, f"{documented('consent: |')}texts: texts.yaml")


def test_a_translation_is_shown_and_the_protocol_s_option_is_stored(tmp_path, folder):
    lines = "consent: Hallo\nforms:\n  hand: {question: Welche?, options: [Links, Rechts]}"
    materials, rig = translated(tmp_path, lines), scripted(folder, 1)
    assert ask_item(rig, materials.texts, materials.protocol.intake[1], "") == "Right"
    assert (rig.questions[0].body, rig.questions[0].options[1].label) == ("Welche?", "Rechts")
    assert materials.texts.consent(materials.protocol.consent) == ["Hallo"]


@pytest.mark.parametrize(
    ("lines", "kind", "key"),
    [
        ("forms: {hand: {options: [Links]}}", "options_unlike_protocol", "forms.hand.options"),
        ("forms: {hands: {question: Welche}}", "unknown_text", "forms.hands.question"),
    ],
)
def test_a_translation_must_fit_its_protocol(tmp_path, lines, kind, key):
    with refused(kind, key=key):
        translated(tmp_path, lines)


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({"type": "choice"}, "too_few_options"),
        ({"type": "choice", "options": ["a", "A"]}, "repeated_name"),
        ({"type": "choice", "options": ["a", "b"], "sum": "s"}, "key_unfit_for_item"),
        ({"type": "text", "min": 0}, "key_unfit_for_item"),
        ({"type": "scale"}, "scale_length"),
        ({"type": "scale", "max": 10**9}, "scale_length"),
        ({"type": "scale", "max": 5, "options": [*"abc"]}, "options_unlike_steps"),
        ({"type": "scale", "max": 5, "reversed": True}, "reversed_without_score"),
        ({"type": "scale", "max": 5, "sum": "item"}, "repeated_name"),
        ({"type": "number", "min": 5, "max": 1}, "limits_reversed"),
        ({"type": "number", "visits": "pre"}, "unknown_visit"),
        ({"type": "number", "name": "group"}, "reserved_item"),
    ],
)
def test_an_item_that_cannot_work_is_refused(keys, kind):
    with invalid(kind):
        short(intake=[{"name": "item", "question": "?"} | keys])
