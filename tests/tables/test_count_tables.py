"""Tables of counts, by outcome or by rating."""

import pandas as pd
import pytest

from analysis import analyze
from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table
from tests.studies import refused
from tests.tables.support import FILES, simulated


@pytest.fixture
def read(tmp_path):
    def read_text(text, **flags):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.csv", Columns(**flags)).trials

    return read_text


def by_condition(trials):
    """Hits, misses, false alarms and correct rejections."""
    sums = trials.groupby(["condition", "is_signal", "said_yes"])["count"].sum()
    return {name: sums[name].tolist()[::-1] for name in trials["condition"].unique()}


@pytest.mark.parametrize(
    "text",
    [
        "condition,hit,miss,fa,cr\na,40,10,0,1990\nb,30,20,6,45\n",
        "Table 1\n\nCR;False alarms;Misses;Hits;Cond\n1 990;0;10;40,0;a\n45;6;20;30;b\n",
        "condition,hit,miss,fa,cr\na,40,10,0,1990\nb,30,20,6,45\nTotal,70,30,6,2035\n* a note\n",
        "condition,hit,miss,fa,cr\na,40,10,0,1990\nb,30,20,6,45\nMean,35,15,3,1017.5\n",
    ],
)
def test_outcome_counts(read, text):
    assert by_condition(read(text)) == {"a": [40, 10, 0, 1990], "b": [30, 20, 6, 45]}


def test_a_condition_may_be_called_average(read):
    trials = read("cond,hit,miss,fa,cr\neasy,45,5,5,45\nhard,30,20,20,30\naverage,41,9,9,41\n")
    assert by_condition(trials)["average"] == [41, 9, 9, 41]


def test_unnamed_rows_are_conditions(read):
    assert by_condition(read("hit,miss,fa,cr\n1,2,3,4\n5,6,7,8\n")) == {
        "1": [1, 2, 3, 4],
        "2": [5, 6, 7, 8],
    }


def test_a_row_for_each_trial_is_summed(read):
    trials = read("trial,hit,miss,fa,cr\n1,1,0,0,0\n2,1,0,0,0\n3,0,0,0,1\n")
    assert by_condition(trials) == {"all": [2, 0, 0, 1]}


def test_rating_counts(read):
    trials = read("Rating\tSignal\tNoise\n2\t9\t0\n0\t1\t7\n1\t4\t3\nSum\t14\t10\n")
    counts = trials.pivot_table("count", "is_signal", "rating")
    assert counts.columns.tolist() == [1, 2, 3]
    assert counts.to_numpy().tolist() == [[7, 3, 0], [1, 4, 9]]


def test_rows_named_by_an_unknown_column_need_a_flag(read):
    text = "name,hit,miss,fa,cr\nAnn,1,2,3,4\nBob,5,6,7,8\n"
    with refused("unnamed_rows", columns=["name"]):
        read(text)
    assert set(read(text, participant="name")["participant"]) == {"Ann", "Bob"}


@pytest.mark.parametrize(
    ("text", "kind", "facts"),
    [
        (
            "hit,miss,fa,cr\n0.8,0.2,0.1,0.9\n",
            "not_whole",
            {"line": 2, "column": "hit", "value": "0.8"},
        ),
        ("hit,miss,fa,cr\n8,2,-1,9\n", "not_a_count", {"line": 2}),
        ("hit,miss,fa,cr\n8,2,,9\n", "not_a_count", {"line": 2}),
        ("hit,miss,fa,cr\n8,2,1,1.990\n", "thousands_or_decimals", {"column": "cr"}),
        ("Hit %,Miss %,FA %,CR %\n80,20,10,90\n", "percentages", {"column": "Hit %"}),
        ("rating,% noise,% signal\n1,80,20\n2,20,80\n", "percentages", {"column": "% noise"}),
        ("hit,miss,fa,cr\n0,0,0,0\n", "no_trials", {}),
        ("hit,miss,fa\n8,2,1\n", "counts_misnamed", {}),
        (
            "cond,hit,miss,fa,cr\na,8,2,1,9\nA,8,2,1,9\n",
            "repeated_row",
            {"line": 3, "part": "condition"},
        ),
        ("rating,noise,signal\n1,8,2\n1,1,9\n", "repeated_row", {"line": 3, "part": "rating"}),
        ("rating,noise,signal\n1,8,2\n500,1,9\n", "too_many_steps", {}),
    ],
)
def test_what_is_not_a_count_is_refused(read, text, kind, facts):
    with refused(kind, **facts):
        read(text)


@pytest.mark.parametrize("label", ["Overall", "All", "Summe", "sum"])
def test_a_total_is_known_by_its_numbers(read, label):
    trials = read(f"cond,hit,miss,fa,cr\na,44,4,20,28\nb,27,21,3,45\n{label},71,25,23,73\n")
    assert list(by_condition(trials)) == ["a", "b"]


def test_a_condition_may_be_called_sum(read):
    trials = read("cond,hit,miss,fa,cr\nsum,44,4,20,28\nproduct,38,10,10,38\n")
    assert list(by_condition(trials)) == ["sum", "product"]


@pytest.mark.parametrize(
    "text",
    [
        "hit,miss,fa,cr,label\n40,10,10,40,ann\n30,20,5,45,bob\n",
        "subject,label,hit,miss,fa,cr\n1,0.3,4,1,1,4\n1,0.7,3,2,1,4\n2,0.7,3,2,2,3\n2,0.3,5,0,1,4\n",
    ],
)
def test_rows_are_never_matched_by_order_beside_a_column_that_may_name_them(read, text):
    with refused("unnamed_rows", columns=["label"]):
        read(text)


def test_a_computed_column_names_nothing(read):
    assert list(by_condition(read("hit,miss,fa,cr,d\n8,2,2,8,1.68\n6,4,1,9,1.53\n"))) == ["1", "2"]


SHORT_NAMES = FILES / "counts-short-names.csv"


def test_short_names():
    study = analyze(SHORT_NAMES, participant="sub", condition="task", within="place")
    means = study.to_frame("conditions").groupby("condition")["d_prime"].mean()
    assert means[["tone", "light"]].tolist() == pytest.approx([0.622, 1.575], abs=0.001)
    flags = Columns(participant="sub", condition="task", ignore="place")
    sums = pd.read_csv(SHORT_NAMES).groupby("task")[["ht", "ms", "fa", "cr"]].sum()
    assert by_condition(read_table(SHORT_NAMES, flags).trials) == sums.T.to_dict("list")


@pytest.mark.parametrize("header", ["H,M,FA,CR", "nH,nM,nFA,nCR", "h,m,f,cr"])
def test_other_short_names(read, header):
    assert by_condition(read(f"{header}\n8,2,3,7\n")) == {"all": [8, 2, 3, 7]}


@pytest.mark.parametrize("flag", ["rating", "level", "response"])
def test_counts_are_never_read_as_trials(flag):
    flags = Columns(stimulus="task", signal="tone", participant="sub", **{flag: "ht"})
    with refused("flag_not_for_counts", flag="stimulus"):
        read_table(SHORT_NAMES, flags)


def test_counts_beside_a_stimulus_and_a_level_are_not_scores(read):
    text = "stimulus,level,hit,miss,fa,cr\nold,1,30,20,6,44\nnew,2,45,5,12,38\n"
    assert by_condition(read(text, condition="level"))["2"] == [45, 5, 12, 38]
    with refused("counts_misnamed"):
        read(text.replace("miss", "x").replace("cr", "y"))


def test_running_totals_beside_trials_are_not_counts():
    table = simulated()[["participant", "stimulus", "response"]]
    hits, alarms = ((table["response"] * (table["stimulus"] == side)).cumsum() for side in (1, 0))
    table = table.assign(hits=hits, fa=alarms, ms=300 + table.index * 37 % 500)
    assert len(read_table(table).trials) == 180


def test_a_condition_that_lacks_a_count_stops(read):
    text = "a_hit,a_miss,a_fa,a_cr,b_hit,b_miss,b_fa\n8,2,3,7,6,4,1\n"
    with refused("incomplete_counts", columns=["b_hit", "b_miss", "b_fa"]):
        read(text)
    assert list(by_condition(read(text, ignore=["b_hit", "b_miss", "b_fa"]))) == ["a"]


@pytest.mark.parametrize(
    ("text", "flags", "kind"),
    [
        (
            "stimulus,level,y,n\n0,1,10,30\n0,2,9,31\n1,1,22,18\n1,2,35,5\n",
            {"count": "n"},
            "answers_in_columns",
        ),
        ("H,M,FA,CR\n80,20,10,90\n", {}, "counts_misnamed"),
        ("H,FA,CR,M,SD\n30,8,32,512,40\n", {}, "counts_misnamed"),
        (
            "hit.sum,hit.n,miss.sum,miss.n,fa.sum,fa.n,cr.sum,cr.n\n9,40,11,40,5,40,15,40\n",
            {},
            "several_candidates",
        ),
    ],
)
def test_what_only_looks_like_the_counts_is_refused(read, text, flags, kind):
    with refused(kind):
        read(text, **flags)
