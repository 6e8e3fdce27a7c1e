"""`crossed:` in a protocol's file, which stands for a condition in every cell of some factors."""

import math
from itertools import product
from typing import Any

from experiment.errors import TwigsnapError
from experiment.protocol.model import MAX_CONDITIONS
from experiment.protocol.yaml_file import KeyPath, YamlFile

_KEY = "crossed"


def expand_crossed(file: YamlFile) -> None:
    """Puts the conditions in its place. A mistake in one is reported where it was typed."""
    if _KEY not in file.values:
        return
    if "conditions" in file.values:
        raise TwigsnapError(
            "TODO",
            f"{file.where((_KEY,))}: this makes the conditions, so remove the conditions list.",
        )
    factors = _mapping(file, (_KEY,), file.values.pop(_KEY), "a factor's name")
    for factor, levels in factors.items():
        _mapping(file, (_KEY, factor), levels, "a level's name")
    if math.prod(map(len, factors.values())) > MAX_CONDITIONS:
        raise TwigsnapError(
            "TODO", f"{file.where((_KEY,))}: makes over {MAX_CONDITIONS} conditions."
        )
    cells = (dict(zip(factors, each, strict=True)) for each in product(*factors.values()))
    file.values["conditions"] = [_condition(file, factors, *each) for each in enumerate(cells)]
    file.typed_at["conditions",] = (_KEY,)


def _condition(
    file: YamlFile, factors: dict[str, Any], place: int, cell: dict[str, str]
) -> dict[str, Any]:
    condition: dict[str, Any] = {"name": " ".join(cell.values()), "factors": cell}
    file.typed_at["conditions", place] = (_KEY,)
    for factor, level in cell.items():
        keys, own = (_KEY, factor, level), factors[factor][level]
        file.typed_at["conditions", place, "factors", factor] = keys
        for key, value in (_mapping(file, keys, own, "a condition's key") if own else {}).items():
            if key in condition:
                cause = "is made from the levels" if key in ("name", "factors") else "is set twice"
                raise TwigsnapError(
                    "TODO",
                    f"{file.where((*keys, key))}: in '{condition['name']}' this {cause}. Remove it.",
                )
            condition[key] = value
            file.typed_at["conditions", place, key] = (*keys, key)
    return condition


def _mapping(file: YamlFile, keys: KeyPath, value: Any, each_is: str) -> dict[str, Any]:
    if not (isinstance(value, dict) and value):
        raise TwigsnapError(
            "TODO",
            f"{file.where(keys)}: should hold indented lines, each with {each_is} and a colon.",
        )
    return value
