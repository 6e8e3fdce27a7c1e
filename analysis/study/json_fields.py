"""Results' fields as plain values for `results.json`."""

from typing import Any

from analysis import stats

Json = dict[str, Any]


def fields(result: object, names: str) -> Json:
    """Null where there is no result. A field that a result lacks is an error, and never null."""
    if result is None:
        return dict.fromkeys(names.split())
    values = {name: getattr(result, name) for name in names.split()}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def result_fields(result: stats.Result | None, names: str) -> Json | None:
    return None if result is None else fields(result, f"status {names} warnings")


def if_any(**values: object) -> Json:
    """Keys that only some designs have."""
    return {name: value for name, value in values.items() if value}
