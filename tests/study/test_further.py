"""The analyses that run unasked, from a table to its findings, figures and files."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats as scipy_stats
from scipy.special import ndtr

from analysis import analyze
from experiment.protocol.loading import Materials
from experiment.run.simulating import simulate_study
from experiment.simulation.effects import parse_effect
from tests.simulated import EXPECTED, FROM_R, mixed_balanced
from tests.studies import BRIEF, protocol_of, simulate, twigsnap


def listeners(people, trials, seed=0, d_prime=1.5, pull=0.0, feedback=0.0, gain=0.0, visits=1):
    """Simulated trials. Errors take a fifth longer, and `gain` is added to d' at each visit."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(people):
        own = d_prime + rng.normal(0, 0.3)
        for visit in range(1, visits + 1):
            said = last = 0
            for trial, signal in enumerate(rng.integers(2, size=trials)):
                pulled = pull * (2 * said - 1) + feedback * (2 * last - 1)
                evidence = rng.normal((own + gain * visit) * (signal - 0.5) + pulled)
                said, last = int(evidence > 0), signal
                rt = rng.lognormal(np.log(0.5 if said == signal else 0.6), 0.1)
                sure = 1 + min(2, int(abs(evidence) / 0.6))
                rows.append((f"p{person}", visit, trial, signal, said, rt, sure, own))
    names = ["participant", "visit", "trial", "stimulus", "response", "time", "sure", "score"]
    return pd.DataFrame(rows, columns=names)


def counts(*rows):
    return pd.DataFrame(rows, columns=["hit", "miss", "fa", "cr"])


@pytest.fixture(scope="module")
def mixed():
    return analyze(mixed_balanced(), between="group", within="visit")


@pytest.mark.parametrize("measure", ["c", "d_prime"])
def test_a_table_s_factors_agree_with_afex(mixed, measure):
    found = {each["effect"]: each for each in mixed.to_dict()["group"]["factorial"][measure]}
    known = EXPECTED["mixed_balanced"]["anova"][measure]
    assert found.keys() == {each["effect"] for each in known}
    for each in known:
        own = [found[each["effect"]][key] for key in ("F", "df1", "df2", "p")]
        assert own == pytest.approx([each[key] for key in ("F", "df1", "df2", "p_gg")], abs=1e-8)


def test_the_design_s_questions_lead_and_the_rest_is_folded(mixed):
    questions = [line.partition("?")[0] for line in str(mixed).splitlines() if "?" in line]
    assert questions == [
        "Did the groups differ",
        "Did the results change between visits",
        "Did the groups change differently between visits",
        "Did the conditions move the criterion",
        "Did sensitivity hold",
        "What is the AUC",
    ]
    shown, _, folded = mixed._repr_html_().partition("<details>")
    assert "Did the groups differ?" in shown
    assert "typical listener" in folded


def test_a_group_difference_gets_welch_s_t_and_a_rank_test():
    rows = [(30, 10, 12, 28), (26, 14, 15, 25), (28, 12, 9, 31), (25, 15, 13, 27)]
    rows += [(36, 4, 5, 35), (38, 2, 2, 38), (33, 7, 6, 34), (37, 3, 7, 33), (35, 5, 3, 37)]
    table = counts(*rows).assign(participant=range(9), arm=[*"aaaabbbbb"])
    study = analyze(table, between="arm")
    d_primes = study.to_frame("conditions")["d_prime"]
    known = scipy_stats.ttest_ind(d_primes[:4], d_primes[4:], equal_var=False)
    row = study.to_frame("contrasts").query("measure == 'd_prime'").iloc[0]
    assert [row["t"], row["df"], row["p"]] == pytest.approx(
        [known.statistic, known.df, known.pvalue]
    )
    effect = study.to_dict()["group"]["factorial"]["d_prime"][0]
    assert effect["ranks"]["p"] == pytest.approx(2 / 126)
    assert str(study).startswith("Did the results differ by arm? Yes, in d′.")


def test_the_pull_of_the_last_trial_agrees_with_glmer():
    trials = mixed_balanced().query("visit == 1 and condition == 'even'")
    found = analyze(trials).to_dict()["group"]["history"]
    for name in ("last_answer", "last_source"):
        assert found[name]["estimate"] == pytest.approx(FROM_R["history"][name], abs=1e-3)


@pytest.fixture(scope="module")
def rich():
    trials = listeners(8, 300, pull=0.25, feedback=-0.15, gain=0.3, d_prime=0.8, visits=3)
    return analyze(trials, within="visit", rt="time", confidence="sure", covariate="score")


def test_known_truths_are_recovered(rich):
    group = rich.to_dict()["group"]
    assert group["history"]["last_answer"]["estimate"] == pytest.approx(0.25, abs=0.05)
    assert group["history"]["last_source"]["estimate"] == pytest.approx(-0.15, abs=0.05)
    assert group["learning"]["d_prime"]["slope"] == pytest.approx(0.3, abs=0.1)
    assert group["means"]["log_error_rt_ratio"]["mean"] == pytest.approx(np.log(1.2), abs=0.01)
    assert group["means"]["m_ratio"]["mean"] == pytest.approx(1, abs=0.15)
    times = rich.to_dict()["participants"][0]["reaction_times"]
    assert [times["hit_s"], times["miss_s"]] == pytest.approx([0.5, 0.6], abs=0.02)
    assert next(e["r"] for e in group["correlations"] if e["measure"] == "d_prime") > 0.85
    for answer in (
        "Did d′ improve from visit to visit? Yes.",
        "Did people's scores go with their results? Yes.",
        "can fake an effect on metacognition",
        "Wrong answers took 1.20 ",
    ):
        assert answer in str(rich)


def test_a_notebook_can_draw_every_figure(rich):
    wanted = "factors-c meta-d-prime type2-roc learning-d-prime correlation-1 history hierarchical"
    assert {*wanted.split(), "reaction-times"} <= {*rich.figures}
    for name in rich.figures:
        axes = Figure().subplots()
        assert rich.plot(name, axes) is axes
        assert axes.lines
    with pytest.raises(ValueError, match="history"):
        rich.plot("histry")


def test_names_stay_text_in_a_notebook():
    table = counts((40, 8, 20, 28), (27, 21, 3, 45)).assign(condition=["<b>$\\x$", "b"])
    study, figure = analyze(table), Figure()
    assert "<b>" not in study._repr_html_()
    study.plot(ax=figure.subplots())
    figure.draw_without_rendering()


def test_people_without_a_fit_count_in_the_headline(tmp_path):
    rng = np.random.default_rng(2)
    hits, alarms = (rng.binomial(5, ndtr(side * 0.9), 200) for side in (1, -1))
    table = counts(*zip(hits, 5 - hits, alarms, 5 - alarms, strict=True))
    study = analyze(table.assign(participant=range(200)))
    group, truth = study.to_dict()["group"], ndtr(1.8 / np.sqrt(2))
    assert group["headline"]["source"] == "hierarchical"
    assert (
        group["headline"]["auc"] == group["hierarchical"]["auc"] == pytest.approx(truth, abs=0.025)
    )
    assert group["means"]["auc"]["mean"] < truth - 0.08
    assert f"{group['hierarchical']['auc']:.3f} (95% CI" in str(study)
    assert "from a hierarchical model of 200 listeners" in str(study)
    study.write(tmp_path)
    methods = (tmp_path / "methods.txt").read_text("utf-8")
    left = re.findall(r"The mean AUC leaves out (\d+) listener", methods)
    assert sum(map(int, left)) == 200 - group["means"]["auc"]["n"]
    assert "listeners. Noise and signal do not overlap" in methods
    assert "gave the headline AUC" in methods


def test_plainly_different_conditions_get_an_auc_each():
    study = analyze(counts((180, 20, 20, 180), (120, 80, 80, 120)))
    assert "Each condition has its own." in str(study)
    assert "0.830" not in str(study)
    assert study.to_frame("conditions")["auc"].tolist() == pytest.approx([0.965, 0.64], abs=0.003)


def test_d_prime_that_follows_the_criterion_is_not_called_sensitivity():
    criteria, sigma = np.array([0, 0.8, 1.6]), 1.4
    hits, alarms = (np.round(3000 * ndtr(e)) for e in ((1.8 - criteria) / sigma, -criteria))
    study = analyze(counts(*zip(hits, 3000 - hits, alarms, 3000 - alarms, strict=True)))
    assert "Did sensitivity hold? d′ moved with the criterion." in str(study)
    assert study.to_dict()["participants"][0]["sensitivity"]["sigma"] == pytest.approx(
        sigma, abs=0.03
    )


def test_no_change_found_gives_its_limit_and_never_stands_beside_a_clear_difference():
    same = str(analyze(counts((80, 20, 20, 80), (80, 20, 20, 80))))
    # d' has a standard error of 0.201, so the difference's interval is ±0.558.
    assert "No change was found." in same
    assert "more than 0.56 is ruled out" in same
    rows = [(84, 16, 16, 84), (80, 20, 20, 80), (80, 20, 20, 80), (75, 25, 25, 75)]
    assert "Did sensitivity hold? Undecided." in str(analyze(counts(*rows)))


@pytest.mark.parametrize(
    ("yeses", "answer"),
    [
        ((70, 68, 71, 40, 42, 39), "Yes."),
        ((85, 40, 85, 50, 20, 50), "Perhaps."),
        ((55, 50, 60, 52, 58, 54), "Not clearly."),
    ],
)
def test_one_person_s_shift_is_judged_against_their_blocks(yeses, answer):
    rows = [
        (block, "ab"[block // 3], signal, int(trial < yes + (12 if signal else -18)))
        for block, yes in enumerate(yeses)
        for signal in (0, 1)
        for trial in range(100)
    ]
    table = pd.DataFrame(rows, columns=["block", "condition", "stimulus", "response"])
    assert f"move the criterion? {answer} " in str(analyze(table))
    unblocked = "Yes, if the criterion was otherwise steady." in str(analyze(table.iloc[:, 1:]))
    assert unblocked == (answer != "Not clearly.")


def test_one_person_s_visits_are_compared_with_a_caution():
    table = counts((30, 20, 20, 30), (47, 3, 4, 46)).assign(visit=["pre", "post"])
    said = str(analyze(table, within="visit"))
    assert "Did the results change between visits? Perhaps, in d′." in said
    assert "good or bad day" in said


def test_two_scores_for_the_same_cases_are_compared_from_the_command_line(tmp_path):
    known = FROM_R["aucs"]
    table = {"truth": known["signal"], "score": known["first"], "other": known["second"]}
    pd.DataFrame(table).to_csv(path := tmp_path / "scores.csv", index=False)
    code, out, _ = twigsnap("analyze", path, "--versus", "other", "--out", tmp_path / "out")
    assert code == 0
    assert "Did the AUCs of the scores and the other scores differ?" in out
    (test,) = json.loads((tmp_path / "out/results.json").read_text())["participants"][0][
        "auc_tests"
    ]
    assert test["p"] == pytest.approx(known["paired"]["p"], abs=1e-9)
    assert (tmp_path / "out/figures/auc-comparison.pdf").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"between": "visit"}, "one value for each person"),
        ({"covariate": "time"}, "one value for each person"),
        ({"rt": "trial"}, "milliseconds"),
        ({"versus": "score"}, "a first score"),
        ({"within": "vist"}, "visit"),
    ],
)
def test_a_column_that_cannot_play_its_part_is_refused(flags, message):
    with pytest.raises(ValueError, match=message):
        analyze(listeners(2, 200, visits=2), **flags)


def cells_of(people, cells):
    """`cells` gives each one's hits of 100. False alarms mirror them, with a little scatter."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"participant": person, "visit": visit, "condition": condition, "group": "ab"[person % 2]}
        | {"hit": hit, "miss": 100 - hit, "fa": 100 - cr, "cr": cr}
        for person in range(people)
        for (visit, condition), hits in cells.items()
        for hit, cr in [rng.binomial(100, hits / 100, 2)]
    )


def test_a_visit_with_fewer_conditions_does_not_turn_a_change_into_a_condition_effect():
    cells = {("pre", "x"): 85, ("pre", "y"): 85, ("post", "x"): 65, ("post", "y"): 65}
    said = str(analyze(cells_of(8, cells | {("later", "x"): 85}), within="visit"))
    assert "Did the results change between visits? Yes, in d′." in said
    assert "fully crossed: x, later." in said
    assert "No, it differed" not in said


def test_a_group_in_which_nobody_has_every_visit_says_so():
    table = cells_of(4, {("pre", "x"): 80, ("post", "x"): 80})
    said = str(analyze(table.query("visit == 'pre' or participant == 0"), within="visit"))
    assert "nobody has every value. Left out for lack of a value or a group: 1, 2, 3." in said


def test_conditions_with_their_own_sounds_keep_the_question_of_group_by_visit(tmp_path):
    paid = {"hit": 6, "correct_rejection": 6}
    conditions = [{"name": "calm"} | paid, {"name": "windy", "signal_mean_db": 58} | paid]
    settings = {"groups": ["a", "b"], "visits": ["pre", "post"], "coaching": {"stories": False}}
    simulate(tmp_path, protocol_of(trials=BRIEF, conditions=conditions, **settings), 4)
    said = str(analyze(tmp_path))
    assert "Did the groups change differently between visits?" in said
    assert "Effect of condition on d′: “calm” minus “windy” was" in said


def test_one_person_s_threshold_is_compared_between_visits(tmp_path):
    protocol = protocol_of("detection", trials=BRIEF, visits=["pre", "post"])
    effects = [parse_effect("post:threshold=30", protocol)]
    list(simulate_study(Materials.of(protocol), tmp_path, 1, effects=effects))
    assert "Did the results change between visits? Perhaps, in threshold." in str(analyze(tmp_path))


def test_opposite_changes_in_two_groups_are_not_called_no_change():
    first, second = (cells_of(8, {("1", "x"): a, ("1", "y"): b}) for a, b in ((88, 65), (65, 88)))
    table = pd.concat([first.query("group == 'a'"), second.query("group == 'b'")])
    said = str(analyze(table))
    assert "Did the groups differ? Yes, in the effect of condition on d′." in said
    assert "Did sensitivity hold? It may depend on group." in said


def test_learning_follows_the_visits_numbers_or_says_which_order_it_took():
    table = cells_of(4, {("day 10", "x"): 90, ("day 1", "x"): 60, ("day 2", "x"): 75})
    assert "from visit to visit? Yes. " in str(analyze(table, within="visit"))
    named = table.replace({"visit": {"day 10": "pre", "day 1": "mid", "day 2": "post"}})[1:]
    assert "The order is that of the rows: pre, mid, post." in str(analyze(named, within="visit"))


def test_every_figure_has_a_name_of_its_own_whatever_the_factors_are_called():
    table = listeners(4, 80).assign(condition=lambda t: t["trial"] // 40)
    table["visit"] = table["participant"].isin(["p0", "p1"])
    assert analyze(table, between="visit").figures
    figures = analyze(table, confidence="sure").figures
    assert len({*figures}) == len(figures)


@pytest.mark.parametrize(("code", "message"), [(99, "also has 99"), (-1, "never below 0")])
def test_a_code_for_missing_confidence_is_not_a_step(code, message):
    table = listeners(1, 100)
    table.loc[5, "sure"] = code
    with pytest.raises(ValueError, match=message):
        analyze(table, confidence="sure")
