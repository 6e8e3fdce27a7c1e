"""Values computed in R (ordinal::clm, glm, pROC, t.test, anova.mlm) from public data."""

import json

import numpy as np
import pandas as pd
import pytest

from analysis import stats
from tests.reference import REFERENCE, needs_reference

pytestmark = needs_reference

FIELDS = {
    "mu": "mu",
    "sigma": "sigma",
    "Az": "auc",
    "loglik": "log_likelihood",
    "se_mu": "mu_se",
    "se_Az": "auc_se",
    "d_a": "d_a",
    "criteria": "criteria",
    "G2": "g2",
    "df": "df",
    "p": "p",
    "Az_profile_ci95": "auc_ci",
}
CELLS = ["hit", "miss", "fa", "cr"]


def close(value):
    return pytest.approx(value, abs=1e-4)


@pytest.fixture(scope="module")
def expected():
    return json.loads((REFERENCE / "expected.json").read_text())


def counts(name):
    return pd.read_csv(REFERENCE / "counts" / f"{name}.csv")


@pytest.fixture(scope="module")
def degee():
    trials = pd.read_csv(REFERENCE / "trials" / "degee2020_auditory_prior30_70.csv")
    cell = 2 * trials.stimulus + trials.response
    table = pd.crosstab([trials.subject, trials.signal_probability], cell)
    return table.set_axis(CELLS[::-1], axis=1).reset_index()


def check(table, wanted):
    rated = "rating" in table
    for model in ("equal_variance", "unequal_variance"):
        fitter = stats.fit_rating_roc if rated else stats.fit_roc
        fit = fitter(table, equal_variance=model == "equal_variance")
        if not wanted[model]["usable"]:
            assert fit.auc is None or any("barely constrain sigma" in w for w in fit.warnings)
            continue
        for key in FIELDS.keys() & wanted[model].keys():
            assert getattr(fit, FIELDS[key]) == close(wanted[model][key]), (model, key)
    area = stats.empirical_rating_roc(table).auc if rated else stats.trapezoid_auc(table)
    assert area == close(wanted["trapezoid_auc"])


@pytest.mark.parametrize(
    "name",
    ["wickens2002_t5_1", "hanley_mcneil1982", "barnes1989_chakraborty", "macmillan_creelman_odor"],
)
def test_published_ratings(name, expected):
    check(counts(name), expected[name])
    roc = stats.empirical_rating_roc(counts(name))
    assert roc.auc_se == pytest.approx(expected[name]["delong_se"], rel=1e-6)
    assert roc.auc_ci == close(expected[name]["delong_ci95"])


def test_pooled_conditions(expected):
    table, wanted = counts("broeder2009_exp3_pooled"), expected["broeder2009_exp3_pooled"]
    check(table, wanted)
    rows = [stats.rates(*row) for row in table[CELLS].to_numpy()]
    assert [row.d_prime for row in rows] == close(wanted["dprime_loglinear"])
    assert [row.c for row in rows] == close(wanted["c_loglinear"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "person"),
    [("broeder2009_exp3_individual", "subject"), ("klauer_kellen2015_ratings", "participant")],
)
def test_individuals(name, person, expected):
    people = counts(name).groupby(person)
    assert len(people) == len(expected[name])
    for who, table in people:
        check(table, expected[name][str(who)])


def test_a_batch_of_rated_individuals(expected):
    name = "klauer_kellen2015_ratings"
    table = counts(name).pivot(index="participant", columns="rating")
    fits = stats.batch.fit_rating_roc(table["noise"], table["signal"])
    wanted = [expected[name][str(who)]["equal_variance"] for who in table.index]
    for key in ("mu", "Az"):
        assert getattr(fits, FIELDS[key]) == close([fit[key] for fit in wanted])


def test_degee_listeners(degee, expected):
    for who, table in degee.groupby("subject"):
        check(table, expected["degee2020_individual"][str(who)])
    indices = stats.batch.rates(*degee[CELLS].to_numpy().T.reshape(4, 15, 2))
    for key, values in (("c", indices.c), ("dprime", indices.d_prime)):
        wanted, test = expected["degee2020_group"][key], stats.paired_contrast(*values.T)
        assert stats.group_mean(values[:, 0]).mean == close(wanted["mean_prior30"])
        assert (test.t, test.df, test.dz) == close((wanted["t"], wanted["df"], wanted["dz"]))
        assert test.difference_ci == close(wanted["ci95"])
        assert test.p == pytest.approx(wanted["p"], rel=1e-5)


def test_repeated_measures(expected):
    cells = counts("broeder2009_exp3_individual")[CELLS].to_numpy().T.reshape(4, 40, 5)
    test = stats.repeated_anova(stats.batch.rates(*cells).c)
    wanted = expected["broeder2009_exp3_group"]
    assert [test.f, test.df_effect, test.df_error] == close([wanted["F"], *wanted["df"]])
    assert np.log([test.p, test.p_uncorrected]) == close(np.log([wanted["p_GG"], wanted["p"]]))


def check_probit(fit, wanted):
    ours = fit.criteria[0], fit.spread, fit.deviance, fit.spread_se / fit.spread**2
    assert ours == close((wanted["x50"], wanted["spread"], wanted["deviance"], wanted["se"][1]))


def test_hecht(expected):
    table = pd.read_csv(REFERENCE / "trials" / "hecht1942_psychometric.csv")
    for name, wanted in expected["psychometric"]["hecht1942"].items():
        run = table[table.Obs + " " + table.Run == name]
        seen = (run.p * run.N / 100).round()
        fit = stats.fit_psychometric(np.log(run.Q), seen, n_trials=run.N, lapse_rate=0)
        check_probit(fit, wanted)


def test_adler(expected):
    table = pd.read_csv(REFERENCE / "trials" / "adler2018_taskA_external_noise.csv")
    for who, wanted in expected["psychometric"]["adler2018"].items():
        rows = table[(table.Subj_idx == int(who)) & (table.Difficulty == 1)]
        check_probit(
            stats.fit_psychometric(rows.Orientation, rows.Response == 2, lapse_rate=0), wanted
        )
        classes = (rows.Orientation[rows.Stimulus == kind] for kind in (1, 2))
        assert stats.auc(*classes) == close(wanted["stimulus_auc"])
