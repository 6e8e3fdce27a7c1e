"""A file's own ratings: which steps they are, and that every result calls them as it does."""

import re

import pandas as pd
import pyreadstat
import pytest

from analysis import analyze
from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table
from analysis.topics.conditions import rating_tables
from analysis.topics.metacognition import confidence_table
from experiment.errors import TwigsnapError
from tests.studies import refused
from tests.tables.support import FILES, areas, asked_for, simulated

TABLE = simulated()
WORDS = ["sure new", "likely new", "maybe new", "maybe old", "likely old", "sure old"]
NOISE, SIGNAL = [28, 44, 16, 17, 12, 3], [1, 5, 22, 23, 37, 33]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "needs_scale"),
    [([6, 5, 4, 3, 2, 1], True), (WORDS, True), ([-2, -1, 0, 1, 2, 3], False)],
    ids=str,
)
def test_ratings_appear_as_the_file_has_them(tmp_path, names, needs_scale):
    ratings = TABLE["rating"].map(dict(enumerate(names, start=1)))
    table = TABLE[["participant", "stimulus"]].assign(rating=ratings)
    study = analyze(table, scale=names if needs_scale else ())
    (shown,) = rating_tables(study._results.people)
    signals = ratings[table["stimulus"] == 1].value_counts()
    assert [row[:2] for row in shown.rows] == [[str(name), str(signals[name])] for name in names]
    assert study.to_dict()["participants"][0]["rating_names"] == list(map(str, names))
    written = study.to_frame("trials")
    assert written["rating"].tolist() == ratings.tolist()
    assert written["rating_step"].tolist() == TABLE["rating"].tolist()
    written.to_csv(tmp_path / "trials.csv", index=False)
    again = analyze(tmp_path / "trials.csv")
    assert areas(again.to_dict()) == areas(analyze(TABLE[list(table)]).to_dict())
    assert again.to_frame("trials")["rating"].tolist() == ratings.tolist()


def test_people_who_use_part_of_a_scale_are_averaged_on_its_steps(tmp_path):
    used = {"a": (WORDS[:2], WORDS[1:3]), "b": (WORDS[2:4], WORDS[3:5])}
    for name, (noise, signal) in used.items():
        table = pd.DataFrame({"stimulus": [0, 0, 1, 1] * 5, "rating": (noise + signal) * 5})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    study = analyze(tmp_path, scale=WORDS)
    (shown,) = rating_tables(study._results.people)
    assert [row[0] for row in shown.rows] == WORDS
    assert [row[3] for row in shown.rows] == ["1.00", "1.00", "0.75", "0.50", "0.25", "0.00"]
    assert [row[4] for row in shown.rows] == ["1.00", "0.75", "0.50", "0.25", "0.00", "0.00"]


def test_the_report_names_boundaries_and_unused_ratings_as_the_file_does(tmp_path):
    table = TABLE[["stimulus"]].assign(rating=7 - TABLE["rating"].clip(2))
    analyze(table, scale="6,5,4,3,2,1").write(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.search(r"collapsed \(\S+?6\S+\)", page)
    assert "5 to 1" in page
    assert " and up" not in page


@pytest.mark.parametrize(
    ("names", "needs_scale"), [([4, 3, 2, 1], True), ([0.25, 0.5, 0.75, 1], False)]
)
def test_so_does_confidence(tmp_path, names, needs_scale):
    values = TABLE["confidence"].map(dict(enumerate(names, start=1)))
    table = TABLE[["participant", "stimulus", "response"]].assign(sure=values)
    study = analyze(table, confidence="sure", scale=names if needs_scale else ())
    (shown,) = confidence_table(study._results.group)
    assert [row[0] for row in shown.rows] == list(map(str, names))
    assert study.to_frame("confidence")["confidence_name"][:4].tolist() == list(map(str, names))
    written = study.to_frame("trials")
    assert written["confidence"].tolist() == values.tolist()
    written.to_csv(tmp_path / "trials.csv", index=False)
    again = read_table(tmp_path / "trials.csv")
    assert again.trials["confidence"].tolist() == TABLE["confidence"].tolist()
    assert again.participants[0].confidence_names[1] == str(names[0])


def test_spss_labels_are_kept_and_must_run_upward(tmp_path):
    table, labels = (
        pd.DataFrame({"stimulus": [1, 1, 0], "rating": [1, 2, 3]}),
        WORDS[:2:-2] + WORDS[:1],
    )
    named = {"rating": dict(enumerate(labels, start=1))}
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=named)
    assert asked_for(tmp_path / "t.sav") == ("scale",)
    read = read_table(tmp_path / "t.sav", Columns(scale="3,2,1"))
    assert read.participants[0].rating_names == tuple(labels[::-1])
    assert read.trials["rating"].tolist() == [3, 2, 1]


def wide(pattern, steps, classes=("OLD", "NEW")):
    counts = dict(zip(classes, (SIGNAL, NOISE), strict=True))
    return pd.DataFrame(
        {
            pattern.format(side, step): [counts[side][at]]
            for side in classes
            for at, step in enumerate(steps)
        }
    )


def by_rating(table, **flags):
    trials = read_table(table, Columns(**flags)).trials
    return trials.pivot_table("count", ["condition", "is_signal"], "rating").to_numpy().tolist()


def test_steps_that_hold_the_answer_are_one_scale():
    results = analyze(FILES / "side-in-step-name.csv").to_dict()
    assert areas(results) == [0.8448, 0.8593, 0.8348]


@pytest.mark.parametrize(
    ("pattern", "steps", "classes"),
    [
        ("{}_{}", "1new 2new 3new 4old 5old 6old", ("OLD", "NEW")),
        ("{}_{}", "new_3 new_2 new_1 old_1 old_2 old_3", ("old", "new")),
        ("{}.{}", "N3 N2 N1 O1 O2 O3", ("target", "lure")),
        ("n_{} ({})", "no3 no2 no1 yes1 yes2 yes3", ("signal", "noise")),
        ("{}{}", "SureNew ProbNew GuessNew GuessOld ProbOld SureOld", ("Targets", "Lures")),
    ],
)
def test_such_steps_under_other_names_and_from_either_end(pattern, steps, classes):
    table = wide(pattern, steps.split(), classes)
    assert by_rating(table) == by_rating(table.iloc[:, ::-1]) == [NOISE, SIGNAL]


def test_such_steps_in_two_conditions_or_about_a_middle():
    steps = ["3new", "2new", "1new", "1old", "2old", "3old"]
    both = pd.concat([wide(f"{name}_{{}}_{{}}", steps) for name in ("deep", "shallow")], axis=1)
    assert by_rating(both) == [NOISE, SIGNAL] * 2
    assert by_rating(wide("{}_{}", [*steps[1:3], "0", *steps[3:5]])) == [NOISE[:5], SIGNAL[:5]]


def test_such_steps_in_an_order_that_is_not_plain():
    steps = ["3new", "2new", "1new", "1old", "2old", "3old"]
    table = wide("{}_{}", steps).sort_index(axis=1)
    assert asked_for(table) == ("scale",)
    assert by_rating(table, scale=steps) == [NOISE, SIGNAL]


@pytest.mark.parametrize(
    ("steps", "classes"),
    [
        ("new3 new2 new1 old1 old2 old3", ("old", "new")),
        ("no no no yes yes yes", ("target", "lure")),
    ],
)
def test_names_that_start_with_the_answer_are_refused(steps, classes):
    numbers = ["", "", "", "", "", ""] if "3" in steps else ["_3", "_2", "_1", "_1", "_2", "_3"]
    names = [
        f"{step}_{side}{number}"
        for side in classes
        for step, number in zip(steps.split(), numbers, strict=True)
    ]
    with refused("steps_unclear"):
        read_table(pd.DataFrame([SIGNAL + NOISE], columns=names))


def test_outcomes_at_each_confidence_are_not_conditions():
    names = [f"{part}_{step}" for step in (1, 2, 3) for part in ("hit", "miss", "fa", "cr")]
    rated = [[22, 22, 17, 16, 37, 5, 12, 44, 33, 1, 3, 28]]
    with refused("conditions_or_confidence"):
        read_table(pd.DataFrame(rated, columns=names))
    people = [*rated, [20, 23, 19, 18, 38, 6, 10, 42, 32, 1, 3, 28]]
    with refused("conditions_or_confidence"):
        read_table(pd.DataFrame(people, columns=names).assign(subject=[1, 2]))
    even = pd.DataFrame([[40, 10, 20, 30, 30, 20, 10, 40, 20, 30, 5, 45]], columns=names)
    assert read_table(even).participants[0].conditions == ("1", "2", "3")


@pytest.mark.parametrize(("no", "yes"), [("unseen", "seen"), ("A", "P"), ("S1", "S2")])
@pytest.mark.parametrize("numbers", ["321123", "123321"])
def test_answers_in_words_that_are_not_plain_need_the_scale(no, yes, numbers):
    steps = [number + (no if at < 3 else yes) for at, number in enumerate(numbers)]
    table = wide("{}_{}", steps, ("present", "absent"))
    assert asked_for(table) == ("scale",)
    assert by_rating(table, scale=steps) == [NOISE, SIGNAL]
    with pytest.raises(TwigsnapError):
        read_table(table, Columns(scale=steps[1:]))


def test_a_condition_after_the_step_or_named_like_an_answer():
    steps = ["3new", "2new", "1new", "1old", "2old", "3old"]
    after = pd.concat([wide(f"{{}}_{{}}_{name}", steps) for name in ("weak", "strong")], axis=1)
    assert asked_for(after) == ("scale",)
    assert by_rating(after, scale=steps) == [NOISE, SIGNAL] * 2
    told = pd.concat([wide(f"fb_{name}_{{}}_{{}}", "123456") for name in ("yes", "no")], axis=1)
    assert by_rating(told) == [NOISE, SIGNAL] * 2


def test_a_rating_that_only_follows_a_yes_drops_no_noes():
    table = TABLE[["participant", "stimulus", "response"]]
    table = table.assign(rating=TABLE["confidence"].where(TABLE["response"] == 1))
    assert asked_for(table, yes=1, no=0) == ()
    assert len(read_table(table, Columns(confidence="rating")).trials) == len(table)


def test_an_answer_and_its_confidence_keep_their_words():
    words = ["guess", "low", "high", "sure"]
    table = TABLE[["participant", "stimulus", "response"]]
    table = table.assign(how=TABLE["confidence"].map(dict(enumerate(words, start=1))))
    read = read_table(table, Columns(confidence="how", scale=tuple(words)))
    names = read.participants[0].rating_names
    expected = table["response"].map({0: "no, ", 1: "yes, "}) + table["how"]
    assert [names[step - 1] for step in read.trials["rating"]] == expected.tolist()
