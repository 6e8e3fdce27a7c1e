"""The same trials, laid out as other labs lay them out."""

import numpy as np
import pandas as pd
import pytest
from typer._click.utils import _expand_args

from analysis import analyze, fit_meta_d
from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table
from tests.studies import refused
from tests.tables.support import (
    analysed,
    asked_for,
    counts,
    filled_in,
    outcomes_of,
    refusal,
    simulated,
)
from twigsnap.cli import _with_values_attached

TABLE = simulated(people=4)
ANSWERS = TABLE[["participant", "stimulus", "response"]]
RIGHT = outcomes_of(TABLE)


def counted(table, **flags):
    return counts(analyze(table, **flags).to_dict())


def test_a_timeout_that_was_logged_as_wrong_is_left_out():
    table = pd.DataFrame(
        {
            "stimulus": [1, 1, 1, 0, 0],
            "key.keys": ["j", "f", None, "f", "j"],
            "key.corr": [1, 0, 0, 1, 0],
        }
    )
    assert counted(table, correct="key.corr") == [[1, 1, 1, 1]]
    go_no_go = table.assign(**{"key.keys": ["j", None, None, None, "j"]})
    assert counted(go_no_go, correct="key.corr") == [[1, 2, 1, 1]]
    with refused("not_right_or_wrong", values=["-1"]):
        analyze(table.assign(acc=[1, 0, -1, 1, 0]), correct="acc")


def test_the_signal_may_be_part_of_a_sound_file_s_name(tmp_path):
    kinds = ANSWERS["stimulus"].map({1: "Tone", 0: "hiss"})
    names = [f"snd\\[a]_{kind}_{row}.wav" for row, kind in enumerate(kinds)]
    table = ANSWERS.assign(stimulus=names)
    assert counted(table, signal="*[a]_tone*", noise="*") == RIGHT
    table.to_csv(tmp_path / "t.csv", index=False)
    assert counts(filled_in(refusal(tmp_path / "t.csv", tmp_path / "out"), "*tone*", "*")) == RIGHT
    for flags in ({"signal": "*beep*", "noise": "*"}, {"signal": "*", "noise": "*hiss*"}):
        with refused("value_unmatched"):
            analyze(table, **flags)


def test_a_third_class_is_left_out_only_by_name_and_is_counted():
    table = pd.DataFrame({"stimulus": ["old", "new", "similar"], "response": [1, 0, 1]})
    results = analyze(table, signal="old", noise="new").to_dict()
    assert counts(results) == [[1, 0, 0, 1]]
    assert results["rows_left_out"] == {"neither signal nor noise ('similar')": 1}


def test_a_note_is_no_trial_but_a_last_no_go_is(tmp_path):
    (tmp_path / "t.csv").write_text("stim,resp\nX,1\nK,1\nM,\nQ,\nEnd of run,\n\nChecked,\n")
    assert counted(tmp_path / "t.csv", signal="X", noise="*", no="") == [[1, 0, 1, 2]]


def test_windows_does_not_turn_a_wildcard_into_file_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").touch()
    words = _expand_args(_with_values_attached(["*.csv", "--noise", "*", "--signal", "a*"]))
    assert words == ["a.csv", "--noise=*", "--signal=a*"]


@pytest.mark.parametrize(
    "header",
    [
        "lax_hit,lax_miss,lax_fa,lax_cr,strict_hit,strict_miss,strict_fa,strict_cr",
        "Hit (lax),Miss (lax),FA (lax),CR (lax),Hit (strict),Miss (strict),FA (strict),CR (strict)",
        "laxHit,laxMiss,laxFalseAlarm,laxCR,strictHit,strictMiss,strictFalseAlarm,strictCR",
        "n_hit.lax,n_miss.lax,n_fa.lax,n_cr.lax,n_hit.strict,n_miss.strict,n_fa.strict,n_cr.strict",
    ],
)
def test_several_conditions_on_a_row(tmp_path, header):
    (tmp_path / "t.csv").write_text(
        f"subject,{header},hit_rt,miss_rt,fa_rt,cr_rt,all_hit,all_miss,all_fa,all_cr\n"
        "a,9,1,4,6,5,5,1,9,500,600,700,800,14,6,5,15\nb,8,2,3,7,,,,,510,610,710,810,8,2,3,7\n"
    )
    results = analyze(tmp_path / "t.csv").to_dict()
    assert counts(results) == [[9, 1, 4, 6], [5, 5, 1, 9], [8, 2, 3, 7]]
    assert [condition["name"] for condition in results["group"]["conditions"]] == ["lax", "strict"]
    assert len(results["unused_columns"]) == 8


def test_totals():
    table = pd.DataFrame({"hits": [8], "fa": [3], "n_old": [10], "new trials": [20]})
    assert counted(table) == [[8, 2, 3, 17]]
    with refused("more_than_total", line=1):
        analyze(table.assign(hits=80))
    with refused("counts_misnamed"):
        analyze(table.set_axis(["hits", "fa", "signal", "noise"], axis=1))


def test_the_counts_of_a_meta_d_toolbox():
    noise, signal = [50, 30, 20, 10, 6, 2], [3, 7, 12, 22, 31, 44]
    wide = {
        f"nR_S{side}_{at}": [count]
        for side, steps in ((1, noise), (2, signal))
        for at, count in enumerate(steps, 1)
    }
    for table in (wide, {"nR_S1": noise, "nR_S2": signal}):
        results = analyze(pd.DataFrame(table)).to_dict()
        assert counts(results) == [[97, 22, 18, 100]]
        meta_d = results["participants"][0]["metacognition"]["meta_d_prime"]
        assert meta_d == pytest.approx(fit_meta_d(noise, signal).meta_d_prime)


@pytest.mark.parametrize("highest", [1, 6])
def test_a_column_for_each_item_is_not_a_count_of_ratings(highest):
    names = [f"{side}_{item}" for side in ("old", "new") for item in range(1, 9)]
    answers = np.random.default_rng(0).integers(highest > 1, highest + 1, (10, 16))
    with refused("items_not_counts"):
        analyze(pd.DataFrame(answers, columns=names).assign(subject=range(10)))


def test_a_wide_table_that_lacks_a_rating_is_refused():
    names = ["old_1", "old_2", "old_3", "new_1", "new_2"]
    with refused("incomplete_ratings", lacking=["noise 3"]):
        analyze(pd.DataFrame([[1, 5, 20, 20, 5]], columns=names))


def test_pooled_counts_are_summed():
    table = pd.DataFrame({"subject": ["a", "b"], "hit": 2, "miss": 1, "fa": [0, 1], "cr": [3, 2]})
    for source in (table, table.drop(columns="subject")):
        assert counted(source, pool_people=True) == [[4, 2, 1, 5]]


def test_a_word_that_the_scale_lacks_is_refused():
    table = pd.DataFrame({"stimulus": [0, 0, 1, 1], "response": ["None", "some", "Lots", "lost"]})
    with refused("not_on_scale", values=["lost"]):
        analyze(table, scale="none,some,lots")
    read = read_table(table[:3], Columns(scale="none, some, lots"))
    assert read.trials["rating"].tolist() == [1, 2, 3]


def database(**changes):
    columns = {
        "Subj_idx": TABLE["participant"],
        "Stimulus": TABLE["stimulus"] + 1,
        "Response": TABLE["response"] + 1,
        "Confidence": TABLE["confidence"],
        "RT_dec": 0.75,
        "RT_conf": 0.25,
        "Group": TABLE["participant"] % 2,
    }
    return pd.DataFrame(columns | changes)


@pytest.mark.parametrize("scale", [1, 0.25])
def test_the_confidence_database_needs_no_flag(scale):
    results = analyze(database(Confidence=TABLE["confidence"] * scale)).to_dict()
    flagged = analyze(TABLE.drop(columns="rating"), confidence="confidence").to_dict()
    assert (counts(results), results["unused_columns"]) == (RIGHT, ["RT_conf"])
    for person, other in zip(results["participants"], flagged["participants"], strict=True):
        assert (person["roc"], person["metacognition"]) == (other["roc"], other["metacognition"])
        assert person["reaction_times"]["median_s"] == 0.75
    assert [person["group"] for person in results["participants"]] == ["1", "0", "1", "0"]


def test_a_slider_of_confidence_is_cut_into_steps_for_each_person():
    slider = np.random.default_rng(0).random(len(TABLE)) / 10 + TABLE["participant"] / 20
    trials = read_table(database(Confidence=slider)).trials
    assert set(trials.groupby(["participant", "confidence"]).size()) == {10}
    in_order = trials.assign(slider=slider).sort_values("slider").groupby("participant")
    assert in_order["confidence"].is_monotonic_increasing.all()


@pytest.fixture
def bids(tmp_path):
    """Each person has two sessions of the task, and a run of another."""
    for (person, half), rows in ANSWERS.groupby(["participant", ANSWERS.index % 2 + 1]):
        folder = tmp_path / f"bids/sub-{person}/ses-{half}/func"
        folder.mkdir(parents=True)
        name = f"sub-{person}_ses-{half}_task-{{}}_run-1_events.tsv"
        rows.iloc[:, 1:].to_csv(folder / name.format("tone"), sep="\t", index=False)
        (folder / name.format("rest")).write_text("onset\tduration\n")
    people = "".join(
        f"sub-{number}\t{'ab'[number % 2]}\t{number + 9}\n" for number in range(11, 15)
    )
    (tmp_path / "bids/participants.tsv").write_text(f"participant_id\tgroup\tage\n{people}")
    return tmp_path / "bids"


def test_a_bids_dataset(bids, tmp_path):
    assert refusal(bids, tmp_path / "out").error.facts["tasks"] == ["rest", "tone"]
    results = analyze(bids, where="task=tone").to_dict()
    assert counts(results) == RIGHT
    people = [(person["id"], person["group"]) for person in results["participants"]]
    assert people == [("sub-11", "b"), ("sub-12", "a"), ("sub-13", "b"), ("sub-14", "a")]
    apart = analyze(bids, where="task=tone", within="session", covariate="age").to_dict()
    assert counts(apart)[:2] == [outcomes_of(ANSWERS[half::2])[0] for half in (0, 1)]
    assert apart["participants"][0]["answers"] == {"age": 20}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("exp_p{0}_run{1}.csv", "file_2"),
        ("sub{0}run{1}.csv.gz", "file_1"),
        ("{1}x{0}.csv", "subno"),
    ],
)
def test_runs_under_other_names_are_not_people(tmp_path, name, column):
    for (person, half), rows in ANSWERS.groupby(["participant", ANSWERS.index % 2]):
        kept = rows.iloc[:, 1:] if "run" in name else rows.rename(columns={"participant": "subno"})
        kept.to_csv(tmp_path / name.format(person, half), index=False)
    assert counts(filled_in(refusal(tmp_path, tmp_path / "out"), column)) == RIGHT


def test_the_class_may_be_in_the_name_of_the_table(tmp_path):
    for (person, is_signal), rows in ANSWERS.groupby(["participant", "stimulus"]):
        name = f"{person}_{'tones' if is_signal else 'hiss'}.csv"
        rows[["participant", "response"]].to_csv(tmp_path / name, index=False)
    flags = "--stimulus", "file", "--signal", "*tones", "--noise", "*"
    assert counts(analysed(tmp_path, tmp_path / "out", *flags)) == RIGHT


def test_noes_that_were_not_asked_for_confidence_are_the_lowest_step():
    table = ANSWERS.assign(sure=TABLE["confidence"].where(TABLE["response"] == 1))
    ratings = read_table(table, Columns(confidence="sure")).trials["rating"]
    assert ratings.tolist() == (table["sure"].fillna(0) + 1).tolist()


def test_noise_alone_makes_all_else_the_signal():
    levels = ANSWERS["stimulus"] * (5 + ANSWERS.index % 3 * 5)
    assert counted(ANSWERS.assign(stimulus=levels), noise=0) == RIGHT


def test_a_condition_may_be_a_time_or_a_prior():
    names = [f"{part}_{name}" for name in ("100ms", "p25") for part in ("hit", "miss", "fa", "cr")]
    assert counted(pd.DataFrame([range(1, 9)], columns=names)) == [[1, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize(
    "words",
    [
        ["No, sure", "No, unsure", "Yes, unsure", "Yes, sure"],
        ["definitely not", "probably not", "probably yes", "definitely yes"],
    ],
)
def test_a_scale_of_words_is_asked_for_and_kept(tmp_path, words):
    rating = TABLE["confidence"].map(dict(enumerate(words, start=1)))
    TABLE[["participant", "stimulus"]].assign(rating=rating).to_csv(tmp_path / "t.csv", index=False)
    scale = ",".join(word.replace(",", "") for word in words)
    filled_in(refusal(tmp_path / "t.csv", tmp_path / "out"), scale)
    written = pd.read_csv(tmp_path / "out/trials.csv")
    assert written["rating"].tolist() == rating.tolist()
    assert written["rating_step"].equals(TABLE["confidence"])


def test_gorilla_s_answer_is_not_taken_for_the_response():
    table = ANSWERS.rename(columns={"stimulus": "ANSWER"})
    assert asked_for(table) == ("stimulus", "response")
    assert counted(table, stimulus="ANSWER") == RIGHT


def test_the_database_s_code_for_a_timeout_is_no_rating():
    table = pd.concat([database(), database()[:30].assign(Response=0)])
    with refused("many_answers", values=["1", "2", "0"]):
        analyze(table)
    assert counted(table, where="Response!=0") == RIGHT


def test_an_id_is_one_person_in_any_width_of_digit_and_a_missing_one_stops():
    table = pd.DataFrame({"subject": ["1", "１", "NA"], "stim": [1, 0, 1], "resp": 1})
    with refused("empty_cell", line=3, column="subject"):
        read_table(table)
    assert read_table(table[:2]).trials["participant"].tolist() == ["1", "1"]


@pytest.mark.parametrize(
    ("column", "names"),
    [("subject", ["JD", "NA"]), ("cond", ["none", "null"]), ("cond", ["+", "-"])],
)
def test_names_that_only_look_missing(column, names):
    table = pd.DataFrame({column: names * 2, "stim": [1, 1, 0, 0], "resp": 1})
    read = read_table(table).trials
    assert read["participant" if column == "subject" else "condition"].tolist() == names * 2


def test_a_table_whose_every_row_is_left_out_gets_a_message():
    with refused("no_trials", left_out={"no answer": 2}):
        read_table(pd.DataFrame({"stim": [1, 0], "rating": None}), Columns(scale="low,high"))
