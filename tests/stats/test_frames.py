"""DataFrames: people are never taken for conditions, and one person's table is still read."""

import numpy as np
import pandas as pd
import pytest

from analysis import analyze, stats

COUNTS = {"hit": [44, 30], "miss": [4, 18], "fa": [19, 5], "cr": [29, 43]}
RATED = {"noise": [20, 8, 2], "signal": [3, 9, 18]}
READERS = [
    (stats.fit_roc, COUNTS),
    (stats.trapezoid_auc, COUNTS),
    (stats.fit_rating_roc, RATED),
    (stats.empirical_rating_roc, RATED),
]
PERSON_NAMES = [
    *("participant", "participant_id", "Subject", "Subject ID", "subject_nr", "subj", "SubjID"),
    *("Subj_idx", " observer ", "Participant #"),
]


@pytest.mark.parametrize("name", [*PERSON_NAMES, "ID", "person", "Listener", "pid", "sub_id"])
def test_several_people_are_refused_wherever_they_are_named(name):
    for read, counts in READERS:
        table = pd.DataFrame(counts)
        table[name] = ["ann", "bob", "bob"][: len(table)]
        for people in (table, table.set_index(name), table.set_index(name, append=True)):
            with pytest.raises(ValueError, match="names 2 people"):
                read(people)
        one = table.assign(**{name: "ann"})
        assert read(one) == read(one.set_index(name)) == read(*counts.values())


@pytest.mark.parametrize("name", PERSON_NAMES)
def test_the_importer_finds_the_same_people(name):
    table = pd.DataFrame(COUNTS | {name: ["ann", "bob"]})
    assert analyze(table).to_frame()["id"].tolist() == ["ann", "bob"]


def test_columns_taken_from_a_table_of_people_are_refused():
    for read, counts in READERS:
        table = pd.DataFrame(counts).rename_axis("participant_id")
        with pytest.raises(ValueError, match="people"):
            read(*(table[name] for name in counts))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COUNTS | {"Hit %": [92, 62], "miss*": [0, 1]}),
        pd.DataFrame(COUNTS | {"condition": ["jumpy", "hungry"]}).rename_axis("id"),
        pd.DataFrame(COUNTS | {"id": "ann", "name": ["jumpy", "hungry"]}),
        pd.DataFrame(COUNTS | {"subject": "ann"}).rename_axis("id"),
        pd.DataFrame(COUNTS).set_axis(["HITS", "misses", "false-alarms", "C.R."], axis=1),
    ],
)
def test_one_persons_table_is_read(table):
    assert stats.fit_roc(table) == stats.fit_roc(*COUNTS.values())


def test_percentages_are_not_counts():
    with pytest.raises(ValueError, match="one column for hits"):
        stats.fit_roc(pd.DataFrame(COUNTS).add_suffix(" %"))


def test_ratings_in_an_index_of_several_levels():
    wanted = stats.fit_rating_roc(*RATED.values())
    table = pd.DataFrame(RATED | {"subject": "ann", "rating": [1, 2, 3]})
    assert stats.fit_rating_roc(table[::-1].set_index(["subject", "rating"])) == wanted
    words = table.assign(rating=["no", "maybe", "yes"])
    assert stats.fit_rating_roc(words.set_index(["subject", "rating"])) == wanted
    twice = pd.concat({"jumpy": table, "hungry": table}).set_index("rating", append=True)
    with pytest.raises(ValueError, match="several rows"):
        stats.fit_rating_roc(twice)


@pytest.mark.parametrize("test", [stats.repeated_anova, stats.paired_contrasts])
def test_peoples_numbers_are_not_tested_as_a_condition(test):
    values = pd.DataFrame(np.random.default_rng(1).normal(size=(4, 2)), columns=["a", "b"])
    for name, codes in (("participant_id", [7, 3, 9, 1]), ("Subject", [1, 2, 4, 5])):
        table = values.assign(**{name: codes})
        with pytest.raises(ValueError, match="set_index"):
            test(table)
        assert test(table.set_index(name)) == test(values)
    clauses = pd.DataFrame({"subject": [512, 430, 611, 498], "object": [580, 471, 640, 590]})
    assert test(clauses).to_frame().p[0] == test(clauses.to_numpy()).to_frame().p[0]
