"""A person's answers come from their real sessions, and each column holds one question."""

import json

import pandas as pd
import pytest

from analysis import analyze
from tests.studies import edit_manifest, twigsnap
from tests.study.forms import AGE, answers, asking, exported, sample_of, sat, warnings

MOOD = {"name": "mood", "type": "scale", "question": "I feel calm.", "min": 1, "max": 4}
MOOD |= {"sum": "total"}
OTHER = MOOD | {"name": "rest", "question": "I feel rested."}


@pytest.mark.slow
@pytest.mark.parametrize("real_session", [1, 2])
@pytest.mark.parametrize("why", ["pilot", "experimenter", "rules"])
def test_a_left_out_session_never_overwrites_the_real_intake_or_group(tmp_path, why, real_session):
    music = AGE | {"name": "music", "optional": True}
    data, protocol = tmp_path / "data", asking(AGE, music, groups=["old", "young"])
    sat(data, "a", protocol, {"age": 23, "music": None}, session=real_session, group="young")
    other = {"session": 3 - real_session, "group": "old", "pilot": why == "pilot"}
    other["behaviour"] = "absent" if why == "rules" else "attentive"
    sat(data, "a", protocol, {"age": 99, "music": 9}, **other)
    if why == "experimenter":
        twigsnap("exclude", "a", "--session", other["session"], "--reason", "x", "--data", data)
    tables = exported(data, tmp_path)
    for source in (data, tmp_path / "bids"):
        assert answers(source) == {"a": {"age": 23, "music": None}}
    tables["csv"] = tables["csv"].query("in_sample")
    for table in tables.values():
        assert table[["age", "group"]].to_numpy().tolist() == [[23, "young"]]
    assert twigsnap("status", "--data", data, "--answers", tmp_path / "own.csv")[0] == 0
    assert pd.read_csv(tmp_path / "own.csv").age.tolist() == [23]


def test_an_excluded_visit_gives_what_no_other_asked_and_a_lone_pilot_keeps_its_own(tmp_path):
    protocol = asking(AGE, visits=["pre", "post"])
    sat(tmp_path, "a", protocol, {"age": 23}, behaviour="absent")
    sat(tmp_path, "a", protocol, session=2)
    sat(tmp_path, "p", protocol, {"age": 50}, pilot=True)
    assert answers(tmp_path) == {"a": {"age": 23}, "p": {"age": 50}}


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ({"question": "I feel tense."}, "wording"),
        ({"options": ["Never", "Always"]}, "options"),
        ({"max": 7}, "range"),
        ({"reversed": True}, "scoring"),
    ],
)
def test_another_question_of_the_same_name_has_its_own_columns(tmp_path, change, aspect):
    data = tmp_path / "data"
    sat(data, "a", asking(MOOD | change, OTHER), {"mood": 1, "rest": 2})
    for name in "bc":
        sat(data, name, asking(MOOD, OTHER), {"mood": 3, "rest": 2})
    expected = {"mood_v2": 1, "rest": 2, "total_v2": 6 if "reversed" in change else 3}
    for pool in (False, True):
        given = answers(data, pool=pool)
        assert (given["a"], given["b"]) == (expected, {"mood": 3, "rest": 2, "total": 5})
    told = [warning for warning in sample_of(data).warnings if warning.kind == "question_differs"]
    assert told[0].facts == {"column": "mood_v2", "participants": ["a"], "aspects": [aspect]}
    assert "I feel tense." in told[0] or aspect != "wording"


def test_exports_describe_each_wording_and_the_list_corrects_the_one_that_was_asked(tmp_path):
    data = tmp_path / "data"
    for name in "ab":
        sat(data, name, asking(MOOD, OTHER), {"mood": 3, "rest": 2})
    sat(data, "c", asking(MOOD | {"question": "I feel tense.", "max": 7}, OTHER), {"rest": 2})
    (data / "participants.tsv").write_text("id\tmood\nb\t4\nc\t7\n")
    for table in exported(data, tmp_path).values():
        values = table[["mood", "mood_v2", "total", "total_v2"]].fillna(0).to_numpy().tolist()
        assert values == [[3, 0, 5, 0], [4, 0, 6, 0], [0, 7, 0, 9]]
    about = json.loads((tmp_path / "bids/participants.json").read_text("utf-8"))
    described = [about[name]["Description"] for name in ("mood", "mood_v2", "total_v2")]
    assert described[:2] == ["I feel calm.", "I feel tense."]
    assert described[2].startswith("The sum of mood_v2, rest.")
    assert answers(tmp_path / "psych-ds") == answers(data)


@pytest.mark.slow
def test_an_item_of_a_score_is_tested_alone_only_as_a_covariate(tmp_path):
    for number in range(4):
        sat(tmp_path, f"a{number}", asking(MOOD, OTHER), {"mood": number + 1, "rest": 1})
        reworded = asking(MOOD | {"question": "Calm?"}, OTHER)
        sat(tmp_path, f"b{number}", reworded, {"mood": number + 1, "rest": 1})

    def tested(**flags):
        return {
            test["score"] for test in analyze(tmp_path, **flags).to_dict()["group"]["correlations"]
        }

    assert tested() == {"total", "total_v2"}
    assert tested(covariate="mood_v2") == {"total", "total_v2", "mood_v2"}


def test_a_translation_is_the_same_question(tmp_path):
    sat(tmp_path, "a", asking(AGE), {"age": 20})
    folder = sat(tmp_path, "b", asking(AGE), {"age": 30})
    texts = json.loads(folder.manifest.read_text())["texts"]
    edit_manifest(folder, texts=texts | {"forms.age.question": "Wie alt sind Sie?"})
    assert answers(tmp_path) == {"a": {"age": 20}, "b": {"age": 30}}
    assert "question_differs" not in warnings(tmp_path)


def test_an_item_that_was_made_private_is_private_for_earlier_people_too(tmp_path):
    data, weight = tmp_path / "data", AGE | {"name": "weight"}
    sat(data, "a", asking(AGE, weight), {"age": 20, "weight": 77.123})
    sat(data, "b", asking(AGE, weight | {"private": True}), {"age": 30})
    assert answers(data) == {"a": {"age": 20}, "b": {"age": 30}}
    assert warnings(data)["private_for_all"].facts == {"item": "weight"}
    assert all("weight" not in table for table in exported(data, tmp_path / "out").values())
    assert not any(
        "77.123" in file.read_text("utf-8") for file in (tmp_path / "out").rglob("*.json")
    )
