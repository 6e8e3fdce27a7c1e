"""Flags that repeat, and those that must not."""

import numpy as np
import pytest

from analysis import analyze
from analysis.importers.tables.flags import Columns, FlagsNeededError
from analysis.importers.tables.reading import read_table, read_tables
from tests.studies import refused, twigsnap
from tests.tables.support import FILES, analysed, asked_for, counts, offered, refusal, simulated

MORPHS = FILES / "several-noise-values.csv"


@pytest.mark.parametrize(
    "flags",
    [
        "--noise 0 --noise 35 --noise 45",
        "--signal 55 --signal 65 --signal 100 --noise *",
        "--signal *00 --signal 55 --signal 65 --noise 0 --noise 35 --noise 45",
    ],
)
def test_every_value_of_the_stimulus_counts(tmp_path, flags):
    results = analysed(MORPHS, tmp_path, "--stimulus", "morph", *flags.split())
    assert counts(results) == [[101, 19, 14, 106]]


@pytest.mark.parametrize(
    ("flags", "asked"),
    [
        ({"noise": [0, 53, 45]}, ("noise",)),
        ({"signal": [55, 65, 100]}, ("noise",)),
        ({"signal": [55, 65], "noise": [0, 55]}, ("signal", "noise")),
        ({"noise": 0, "yes": [1], "no": [1, 0]}, ("yes", "no")),
        ({"noise": 0, "response": "Morph"}, ("stimulus", "response")),
    ],
)
def test_values_that_leave_a_doubt(flags, asked):
    assert asked_for(MORPHS, stimulus="morph", **flags) == asked


def test_a_value_need_not_be_in_every_file(tmp_path):
    (tmp_path / "a.csv").write_text("stim,resp\nold,1\nlure,0\n")
    (tmp_path / "b.csv").write_text("stim,resp\nold,1\nfoil,1\n")
    read = read_tables(sorted(tmp_path.iterdir()), Columns(noise=["lure", "foil"]))
    assert read.trials["is_signal"].tolist() == [True, False] * 2


def test_every_answer_counts():
    table = simulated()[["participant", "stimulus", "rating"]].rename(columns={"rating": "resp"})
    trials = read_table(table, Columns(yes=np.arange(4, 7), no=[1, 2, 3])).trials
    assert trials["said_yes"].tolist() == (table["resp"] > 3).tolist()
    assert asked_for(table, yes=[4, 5, 6]) == ("yes", "no")
    assert read_table(table, Columns(no=range(1, 6))).trials["said_yes"].sum() == sum(
        table["resp"] == 6
    )


def test_a_file_with_only_noes_that_are_coded_1(tmp_path):
    (tmp_path / "t.csv").write_text("stim,resp\n1,1\n0,1\n")
    assert counts(analyze(tmp_path / "t.csv", no=1).to_dict()) == [[0, 1, 0, 1]]


@pytest.mark.parametrize(
    "words",
    [
        ["analyze", MORPHS, "--condition", "a", "--condition=b"],
        ["analyze", MORPHS, "--out", "a", "--out", "b"],
        ["simulate", "--seed", "1", "--seed", "2"],
    ],
)
def test_any_other_flag_is_refused_when_given_twice(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, _, message = twigsnap(*words)
    assert (code, list(tmp_path.iterdir())) == (2, [])
    assert words[-3 if "=" in words[-1] else -2] in message


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("stim,resp\n1,space\n1,\n0,\n", {"yes": "space"}),
        ("stim,resp,n,m\n1,y,40,2\n1,n,10,7\n0,y,5,1\n0,n,45,3\n", {"ignore": "m"}),
        ("stim,resp,rt\n1,y,400\n0,n,500\n", {"rt": "rt"}),
        ("subject,stim,resp\na,1,1\na,0,0\n,0,0\n", {}),
        ("hit,miss,fa,cr,k\n8,2,3,7,1\n", {"count": "k"}),
    ],
)
def test_the_change_that_a_refusal_offers_makes_the_table_readable(tmp_path, text, flags):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(FlagsNeededError) as caught:
        read_table(path, Columns(**flags))
    (changes,) = offered(caught.value.message)
    assert len(read_table(path, Columns(**flags).changed(changes)).trials) > 1


def test_a_placeholder_is_never_taken_for_a_value(tmp_path):
    (tmp_path / "t.csv").write_text("stim,resp\n1,y\n1,\n0,y\n")
    assert "--no NO_VALUE" in refusal(tmp_path / "t.csv", tmp_path)
    with refused("unfilled_placeholder", placeholders=["NO_VALUE"]):
        analyze(tmp_path / "t.csv", no="NO_VALUE")


def test_a_mistyped_answer_is_not_left_to_mean_no(tmp_path):
    (tmp_path / "t.csv").write_text("stim,resp\n1,R\n1,K\n0,K\n")
    assert asked_for(tmp_path / "t.csv", yes=["R", "Kn"]) == ("yes",)
