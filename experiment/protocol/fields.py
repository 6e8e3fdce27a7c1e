"""What every section of a settings file shares."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

FROM_YAML = "yaml"
"""The validation context of a settings file. Rules that ask for it spare stored sessions."""
# No ratio or square of such numbers overflows, and a script's rounding error (1e-17) still passes.
_SMALLEST = 1e-30


class Section(BaseModel):
    """A field's docstring becomes its comment in the file that `twigsnap init` writes."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _plain_minus(value: Any) -> Any:
    return value.replace("−", "-") if isinstance(value, str) else value


def _clear_of_zero(value: float, info: ValidationInfo) -> float:
    if info.context == FROM_YAML and 0 < abs(value) < _SMALLEST:
        raise ValueError(f"{value} is too near zero to calculate with. Check the number")
    return value


AnyCase = BeforeValidator(_lower)
Number = Annotated[float, BeforeValidator(_plain_minus), AfterValidator(_clear_of_zero)]
Level = Annotated[Number, Field(ge=-20, le=120)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Payoff = Annotated[Number, Field(ge=-100_000, le=100_000)]
TrialCount = Annotated[int, Field(ge=0, le=5000)]
