"""`results.json`. Its keys are a promise: add to them, and never rename or remove one."""

import json
from collections.abc import Mapping, Sequence
from copy import deepcopy

from analysis import stats
from analysis.study.conditions import ConditionResult
from analysis.study.further_json import auc_tests_json, own_json, sensitivity_json
from analysis.study.group import Group
from analysis.study.json_fields import Json, fields, if_any, result_fields
from analysis.study.levels import LevelResult, LevelUse
from analysis.study.person import Person
from analysis.study.person_data import Part
from analysis.study.roc import FullRoc
from analysis.study.scales import LevelScale
from analysis.study.strata import Stratum

_FIT = (
    "mu mu_se sigma sigma_se sigma_ci d_a auc auc_se auc_ci criteria criteria_se log_likelihood "
    "aic g2 df p"
)
_RATES = (
    "hits misses false_alarms correct_rejections hit_rate false_alarm_rate d_prime d_prime_se c "
    "c_se beta"
)
_CONTRAST = "first second n difference difference_ci t df p p_holm dz"
_CONDITION_TEST = "chi_square df p lowest highest difference difference_ci"


def json_text(results: Json) -> str:
    return json.dumps(results, indent=1, allow_nan=False) + "\n"


def person_json(person: Person) -> Json:
    data, first = person.data, person.data.rows[0]
    estimates = _estimates(person)
    tests = estimates.pop("condition_tests")
    return {
        "id": data.id,
        "label": data.label,
        "sessions": data.sessions,
        **if_any(group=data.group, visits=data.visits),
        **fields(first, "simulated pilot cell"),
        "protocol_hash": data.protocol.hash if data.protocol else None,
        **fields(data, "finished calibrated in_sample left_out_because"),
        **if_any(in_browser=any(row.in_browser for row in data.rows)),
        "faults": [fault.kind for verdict in data.verdicts for fault in verdict.faults],
        "notes": list(person.notes),
        "points": data.points,
        "trials_with_gaps": len(data.spoilt_trials) if data.protocol else None,
        **estimates,
        "staircases": [
            fields(each, "session threshold_db threshold_sd_db")
            | if_any(visit=each.visit)
            | _scale(each.scale)
            for each in person.staircases
        ],
        "true_parameters": deepcopy(first.true_parameters),
        "condition_tests": tests,
        **if_any(
            answers=dict(first.answers),
            rating_names=list(data.rating_names),
            parts=[_part(each.data.part) | _estimates(each) for each in person.parts],
        ),
    }


def _part(part: Part) -> Json:
    return {"part": part.name} | {name: value or None for name, value in vars(part).items()}


def _scale(scale: LevelScale) -> Json:
    return {"level_scale": fields(scale, "status name")}


def _estimates(person: Person) -> Json:
    two_interval = person.two_interval or stats.TwoInterval(
        status="There are no two-interval trials.", n=0
    )
    places = _places(person)
    steps = [
        fields(each, "confidence trials share accuracy") | _named(each.confidence, person)
        for each in person.confidence
    ]
    return {
        "conditions": [_condition(e, person.level_use) | places[e.name] for e in person.conditions],
        "roc": _roc(person.roc),
        "two_interval": result_fields(two_interval, "accuracy accuracy_ci n d_prime"),
        "criterion_shift": result_fields(person.shift, "fraction bias"),
        **_level_use(person.level_use),
        "levels": [_level(each) for each in person.levels],
        "condition_tests": {
            name: fields(test, f"status {_CONDITION_TEST} warnings")
            | if_any(blocks=test.blocks and fields(test.blocks, "f df1 df2 p"))
            for name, test in person.condition_tests.items()
        },
        **if_any(confidence=steps, auc_tests=auc_tests_json(person.auc_tests)),
        "sensitivity": sensitivity_json(person.sensitivity),
        **own_json(person),
        **_scale(person.data.level_scale),
    }


def _named(confidence: int, person: Person) -> Json:
    """Return what the source calls a step of confidence, if it has names of its own for them."""
    has_names = person.data.rows[0].confidence_names
    return {"confidence_name": person.data.confidence_name(confidence)} if has_names else {}


def _places(person: Person) -> dict[str, Json]:
    """Where each condition stands in the design."""
    shown = person.data.presentations
    places = {
        name: if_any(factors=name in shown and dict(shown[name].factors))
        for name in person.data.conditions
    }
    for part in person.parts:
        for name, whole in part.data.whole_names.items():
            places[whole] |= {"condition": name, **_part(part.data.part)}
    return places


def _condition(condition: ConditionResult, levels: LevelUse | None) -> Json:
    return {
        "name": condition.name,
        **fields(condition.rates, _RATES),
        **fields(condition, "optimal_beta timeouts points"),
        "criterion_level": levels.fitted_criterion(condition.name) if levels else None,
        "c_over_block": fields(condition.course, "c")["c"],
        "roc": condition.roc and _roc(condition.roc),
        **fields(condition.rates, "status warnings"),
        **fields(condition, "auc auc_ci"),
        **(
            fields(condition.two_interval, "accuracy accuracy_ci") if condition.two_interval else {}
        ),
        **own_json(condition),
    }


def _fit(fit: stats.RocFit, resampled: stats.Bootstrap) -> Json:
    return fields(fit, f"status {_FIT}") | {
        "auc_bootstrap_ci": fields(resampled, "auc_ci")["auc_ci"],
        "warnings": list(fit.warnings),
    }


def _roc(roc: FullRoc) -> Json:
    return {
        "source": roc.source,
        "auc_empirical": roc.auc_empirical,
        "auc_empirical_ci": fields(roc.empirical, "auc_ci")["auc_ci"],
        "equal_variance": _fit(roc.equal_variance, roc.equal_variance_bootstrap),
        "unequal_variance": _fit(roc.unequal_variance, roc.unequal_variance_bootstrap),
        "variance_test": result_fields(roc.variance_test, "g2 df p"),
    }


def _level_use(levels: LevelUse | None) -> Json:
    if levels is None:
        return {"ideal_observer": None, "psychometric": None}
    fit = levels.psychometric
    return {
        "ideal_observer": result_fields(levels.ideal, "auc auc_ci"),
        "psychometric": {
            "status": fit.status,
            "internal_noise": fit.spread,
            "internal_noise_ci": fields(fit, "spread_ci")["spread_ci"],
            "lapse_rate": fit.lapse_rate,
            "efficiency": levels.efficiency,
            "other_cue": result_fields(fit.cue, "shift shift_ci g2 df p"),
            "warnings": list(fit.warnings),
        },
    }


def _level(level: LevelResult) -> Json:
    names = "level offset_db signal_trials d_prime e_over_n0_db ideal_d_prime efficiency"
    return fields(level, names) | {"roc": result_fields(level.roc.equal_variance, "mu auc auc_ci")}


def _means(means: Mapping[str, stats.GroupMean]) -> Json:
    return {name: result_fields(mean, "n mean mean_ci sd") for name, mean in means.items()}


def group_json(group: Group, strata: Sequence[Stratum] = ()) -> Json:
    anova = "n f df_effect df_error epsilon p partial_eta_squared generalized_eta_squared"
    return {
        "n": len(group.people),
        "means": _means(group.means),
        "conditions": [
            {"name": name, **_means(means), "c_over_block": [c.mean for c in group.courses[name]]}
            for name, means in group.conditions.items()
        ],
        "effects": {
            name: {
                "anova": result_fields(effect.anova, anova),
                "contrasts": [result_fields(each, _CONTRAST) for each in effect.contrasts],
            }
            for name, effect in group.effects.items()
        },
        "auc_minus_ideal": result_fields(group.against_ideal, "n difference difference_ci t df p"),
        "area_theorem": result_fields(
            group.area_theorem,
            "verdict n margin difference difference_ci tost_ci df p_equivalence p_difference",
        ),
        "levels": [{"place": place, **_means(means)} for place, means in group.levels.items()],
        "sensitivity": sensitivity_json(group.sensitivity),
        "hierarchical": result_fields(
            group.typical, "n d_prime d_prime_ci d_prime_sd auc auc_ci log_likelihood singular"
        ),
        "headline": {"source": group.headline_source, **fields(group.headline, "auc auc_ci")},
        **_scale(group.level_scale),
        **if_any(
            confidence=[
                {"confidence": step, **_named(step, group.people[0]), **_means(means)}
                for step, means in group.confidence.items()
            ],
            strata=[
                {"name": e.name, "group": e.group or None, **_part(e.part), **group_json(e.results)}
                for e in strata
            ],
        ),
    }
