"""The base class and the checked types from which every section of a settings file is built."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from experiment.errors import TwigsnapError

FROM_YAML = "yaml"
"""The validation context of a settings file. Rules that ask for it spare stored sessions."""
# No ratio or square of such numbers overflows, and a script's rounding error (1e-17) still passes.
_SMALLEST = 1e-30


class Section(BaseModel):
    """A group of settings. A field's docstring is its comment in a file, and its help text."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _plain_minus(value: Any) -> Any:
    return value.replace("−", "-") if isinstance(value, str) else value


def _clear_of_zero(value: float, info: ValidationInfo) -> float:
    if info.context == FROM_YAML and 0 < abs(value) < _SMALLEST:
        raise TwigsnapError(
            "too_near_zero", f"{value} is too near zero to calculate with. Check the number"
        )
    return value


def _label(name: str) -> str:
    # A spreadsheet would run any other start, and these marks part names on the command line.
    if not (name[0].isalnum() and name.isprintable()) or re.search("[,:=]", name):
        raise TwigsnapError(
            "bad_name",
            f"the name {name!r} must start with a letter or digit, and hold no comma, colon or =",
        )
    if name.casefold() in ("na", "n/a", "nan", "none", "null"):
        raise TwigsnapError(
            "name_reads_as_missing",
            f"statistics programs would read '{name}' as missing. Choose another name",
        )
    return name


def _column_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d_]\w*", name):
        raise TwigsnapError(
            "bad_column_name",
            f"'{name}' becomes a column's name, so start it with a letter, and use only letters, "
            "digits and _",
        )
    return name


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def require_distinct(names: Iterable[str]) -> None:
    """Refuse names that are the same but for letter case."""
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise TwigsnapError(
                "repeated_name", f"the name '{name}' is used twice. Give each its own"
            )
        seen.add(name.casefold())


def distinct_levels(levels: tuple[float, ...]) -> tuple[float, ...]:
    """Refuse a list that holds a level twice, as [2,5, 3,5] does."""
    if len(set(levels)) < len(levels):
        raise TwigsnapError(
            "repeated_level", "lists a level twice. Decimals take a point, as in 2.5"
        )
    return levels


AnyCase = BeforeValidator(_lower)
OneOrMore = BeforeValidator(_as_list)
Label = Annotated[str, Field(min_length=1, max_length=40), AfterValidator(_label)]
"""The name of a group, a visit or a factor's level."""
ColumnName = Annotated[str, Field(min_length=1, max_length=32), AfterValidator(_column_name)]
Number = Annotated[float, BeforeValidator(_plain_minus), AfterValidator(_clear_of_zero)]
Level = Annotated[Number, Field(ge=-20, le=120)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Payoff = Annotated[Number, Field(ge=-100_000, le=100_000)]
TrialCount = Annotated[int, Field(ge=0, le=5000)]
Spread = Annotated[Number, Field(gt=0, le=30)]
Offsets = Annotated[
    tuple[Annotated[Number, Field(ge=-30, le=30)], ...],
    Field(min_length=1, max_length=12),
    AfterValidator(distinct_levels),
]
FixedLevels = Annotated[tuple[Level, ...], Field(max_length=12), AfterValidator(distinct_levels)]
