"""The one rule by which formats grow: a name that format 1 lacked has a default, and may be absent.

A file without such a name is read with its default, and a setting that has that default leaves the
protocol's hash as it was. So an addition's default must mean "as before", and may never change.
"""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from experiment.formats import format_1

_ORIGINAL = {"column": format_1.COLUMNS, "setting": format_1.SETTINGS, "text": format_1.TEXTS}


def is_addition(kind: str, path: Iterable[str | int]) -> bool:
    """Return whether format 1 lacked a name.

    `kind` is column, setting or text. `path` is its name, after those of its sections.
    """
    return ".".join(map(str, path)) not in _ORIGINAL[kind]


def without_idle_additions(value: Any, path: tuple[str, ...] = ()) -> Any:
    """Return settings as JSON values, less each added one that has its default."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {
            name: without_idle_additions(inner, (*path, name))
            for name, inner in value
            if not is_addition("setting", (*path, name))
            or inner != fields[name].get_default(call_default_factory=True)
        }
    if isinstance(value, tuple | list):
        return [without_idle_additions(item, path) for item in value]
    if isinstance(value, dict):
        return {key: without_idle_additions(item, path) for key, item in value.items()}
    return to_jsonable_python(value)
