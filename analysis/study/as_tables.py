"""`results.json` as flat tables, so that the two can never disagree."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from analysis.io.writing import unused_name
from analysis.study.history import PULLS
from analysis.study.json_fields import Json

_OWN_TABLES = (
    "conditions",
    "levels",
    "staircases",
    "true_parameters",
    "parts",
    "confidence",
    "auc_tests",
    "rating_names",  # trials.csv has these.
)
_PART = ("part", "visit", "task", "sounds")
# Keys that spread over several columns, and so have none where they are null.
_GROUPS = (
    *("roc", "ideal_observer", "psychometric", "other_cue", "criterion_shift"),
    *("criteria", "criteria_se", "c_over_block"),
    *("sensitivity", "metacognition", "reaction_times"),
)
_SENTENCES = ("warnings", "notes", "faults", "sessions")


def result_tables(results: Json) -> dict[str, pd.DataFrame]:
    """By name. A table with no rows is left out."""
    people, group = results["participants"], results["group"]

    def who(person: Json) -> Json:
        keys = ("id", "label", "group", "simulated", "calibrated", "in_sample")
        return {key: person[key] for key in keys if key in person}

    def of_each(key: str) -> list[Json]:
        return [who(person) | row for person in people for row in person.get(key, ())]

    def of_parts(key: str) -> list[Json]:
        return [
            who(person) | {name: part[name] for name in _PART if name in part} | row
            for person in people
            for part in person.get("parts", [person])
            for row in part.get(key, ())
        ]

    def of_strata(rows_of: Callable[[Json], list[Json]]) -> list[Json]:
        """The rows for everyone have no stratum."""
        return rows_of(group) + [
            {"stratum": each["name"], **{key: each[key] for key in ("group", *_PART)}, **row}
            for each in group.get("strata", ())
            for row in rows_of(each)
        ]

    rows = {
        "participants": [_without_tables(each) for each in people],
        "parts": [_without_tables(each) for each in of_each("parts")],
        "conditions": of_each("conditions"),
        "levels": of_parts("levels"),
        "staircases": of_each("staircases"),
        "confidence": of_parts("confidence"),
        "group_means": of_strata(_all_means),
        "group_tests": of_strata(_tests) + _further_tests(group),
        "auc_tests": of_parts("auc_tests"),
        **_factor_tables(group),
        "correlations": [
            {"test": "correlation", "status": "ok", **e} for e in group["correlations"]
        ],
    }
    study = {key: results[key] for key in ("simulated", "calibrated")}
    return {
        name: _frame(
            [row | {k: v for k, v in study.items() if row.get(k) is None} for row in table]
        )
        for name, table in rows.items()
        if table
    }


def _without_tables(row: Json) -> Json:
    return {key: value for key, value in row.items() if key not in _OWN_TABLES}


def _all_means(group: Json) -> list[Json]:
    rows = [
        *_means(group["means"]),
        *(row for e in group["conditions"] for row in _means(e, condition=e["name"])),
        *(row for e in group["levels"] for row in _means(e, level=e["place"])),
        *(
            row | {key: each[key] for key in ("confidence", "confidence_name") if key in each}
            for each in group.get("confidence", ())
            for row in _means(each)
        ),
    ]
    return [row | {"level_scale_name": group["level_scale"]["name"]} for row in rows]


def _frame(rows: list[Json]) -> pd.DataFrame:
    """Counts stay whole numbers beside a missing one."""
    frame = pd.DataFrame(map(_flat, rows), dtype=object)
    whole = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "integer"]
    return frame.astype(dict.fromkeys(whole, "Int64")).infer_objects()


def _means(holder: Json, condition: str | None = None, level: float | None = None) -> list[Json]:
    return [
        {"measure": name, "condition": condition, "level": level, **mean}
        for name, mean in holder.items()
        if isinstance(mean, dict)
    ]


def _tests(group: Json) -> list[Json]:
    tests = []
    for measure, effect in group["effects"].items():
        tests.append({"test": "repeated_anova", "measure": measure, **effect["anova"]})
        tests += [{"test": "paired_t", "measure": measure, **e} for e in effect["contrasts"]]
    for name in ("auc_minus_ideal", "area_theorem"):
        if group[name]:
            tests.append({"test": name, "measure": "auc", **group[name]})
    if group["hierarchical"]["n"]:
        tests.append({"test": "hierarchical", "measure": "auc", **group["hierarchical"]})
    return tests


def _further_tests(group: Json) -> list[Json]:
    history = group["history"] or {}
    return [
        {"test": "history", "measure": name, "status": history["status"], "n": history["n"]}
        | history[name]
        for name in PULLS
        if name in history
    ] + [
        {"test": "learning", "measure": measure} | {k: v for k, v in own.items() if k != "slopes"}
        for measure, own in group["learning"].items()
    ]


def _factor_tables(group: Json) -> dict[str, list[Json]]:
    effects, contrasts = [], []
    for measure, own in group["factorial"].items():
        for effect in own:
            row = {"measure": measure, "n": group["factors"][measure]["n"], **effect}
            named = {"test": "welch_t", "measure": measure, "effect": effect["effect"]}
            contrasts += [named | each for each in row.pop("contrasts")]
            effects.append({"test": "type_3_anova"} | row)
    return {"factorial": effects, "contrasts": contrasts}


def _flat(row: Json, prefix: str = "") -> Json:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        name = prefix + key
        if key in ("answers", "factors"):
            taken = [*flat, *row, "group", *_PART]
            flat |= {unused_name(own, taken, key[:-1]): each for own, each in value.items()}
        elif isinstance(value, dict):
            flat |= _flat(value, "" if key == "roc" else f"{name}_")
        elif key == "visits":
            flat[name] = ", ".join(value)
        elif key.endswith("_ci"):
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif key in _SENTENCES:
            flat[name] = " ".join(map(str, value or ()))
        elif isinstance(value, list):
            flat |= {f"{name}_{place}": item for place, item in enumerate(value, start=1)}
        elif key not in _GROUPS:
            flat[name] = value
    return flat
