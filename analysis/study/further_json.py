"""The keys of `results.json` for factors, metacognition, times, history, learning and scores."""

from collections.abc import Sequence

from analysis import stats
from analysis.study.auc_tests import AucTest
from analysis.study.conditions import ConditionResult
from analysis.study.factorial import FactorEffect, Factorial
from analysis.study.further import Further
from analysis.study.history import History
from analysis.study.json_fields import Json, fields, if_any, result_fields
from analysis.study.person import Person
from analysis.study.sensitivity import Sensitivity

_META = "d_prime meta_d_prime meta_d_prime_ci m_ratio m_ratio_ci type2_auc type2_auc_ci"
_EFFECT = "df1 df2 epsilon p p_uncorrected partial_eta_squared generalized_eta_squared status"
_AUC_TEST = "status paired first_auc second_auc difference difference_ci statistic df p"


def own_json(own: Person | ConditionResult) -> Json:
    times = own.times and {
        "median_s": own.times.median_s,
        **{f"{outcome}_s": time_s for outcome, time_s in own.times.by_outcome_s.items()},
        "log_error_ratio": own.times.log_error_ratio,
    }
    return {"metacognition": result_fields(own.metacognition, _META), "reaction_times": times}


def sensitivity_json(found: Sensitivity | None) -> Json | None:
    return None if found is None else fields(found, "verdict sigma ruled_out needs_auc_each")


def auc_tests_json(tests: Sequence[AucTest]) -> list[Json]:
    return [
        fields(each, "first second") | fields(each.test, _AUC_TEST) | fields(each, "p_holm")
        for each in tests
    ]


def further_json(further: Further) -> Json:
    return {
        "factorial": {
            measure: list(map(_effect, own.effects.values()))
            for measure, own in further.factorial.items()
        },
        "factors": {measure: _design(own) for measure, own in further.factorial.items()},
        "own_effects": [
            {"id": each.label, "measure": each.measure, "effect": ":".join(each.factors)}
            | fields(each, "chi_square df p")
            for each in further.own_effects
        ],
        "history": further.history and _history(further.history),
        "learning": {
            measure: result_fields(own, "n visits is_order_known slope slope_ci p slopes")
            for measure, own in further.learning.items()
        },
        "correlations": [
            fields(e, "score measure")
            | fields(e.test, "n r r_ci p rho p_rho")
            | fields(e, "p_holm")
            for e in further.correlations
        ],
    }


def _design(own: Factorial) -> Json:
    return fields(own.anova, "status n warnings") | {
        "between": list(own.layout.between),
        "within": own.layout.within,
        "left_out": list(own.left_out),
        "cells_left_out": list(own.layout.cells_left_out),
    }


def _ranks(test: stats.RankTest | None) -> Json:
    return if_any(ranks=test and fields(test, "status test statistic df p"))


def _effect(own: FactorEffect) -> Json:
    contrasts = [
        {"contrast": each.name, "at": each.at or None}
        | fields(each.test, "status n difference difference_ci t df p")
        | fields(each, "p_holm")
        | _ranks(each.ranks)
        for each in own.follow_ups
    ]
    test = {"effect": own.test.effect, "F": own.test.f, **fields(own.test, _EFFECT)}
    return test | _ranks(own.ranks) | {"contrasts": contrasts}


def _history(history: History) -> Json:
    pulls = {name: fields(each, "estimate estimate_ci p") for name, each in history.pulls.items()}
    return fields(history, "status n n_trials") | pulls
