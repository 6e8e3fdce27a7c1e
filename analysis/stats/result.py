"""What every result shares: a status, warnings, a readable form and a table."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy.special import chdtrc, ndtri

from analysis.formatting import compact, fixed

if TYPE_CHECKING:
    import pandas as pd

Bounds: TypeAlias = tuple[float, float]

OK = "ok"
Z_95 = float(ndtri(0.975))


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """An estimate or a test. `status` is "ok", or a sentence that says why the values are None."""

    status: str = OK
    warnings: tuple[str, ...] = ()

    def _shown(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.repr}

    def __repr__(self) -> str:
        shown = self._shown()
        del shown["warnings"]
        width = max(map(len, shown))
        lines = [
            f"{name:<{width}}  {_text(value)}" for name, value in shown.items() if value is not None
        ]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n  ".join([type(self).__name__, *lines])

    def to_frame(self) -> pd.DataFrame:
        """Return one row. Intervals become `_low` and `_high`, and other lists are numbered."""
        row: dict[str, Any] = {}
        for name, value in self._shown().items():
            if name == "warnings":
                continue
            if name.endswith("_ci"):
                row[f"{name}_low"], row[f"{name}_high"] = value or (None, None)
            elif isinstance(value, tuple):
                row |= {f"{name}_{place}": item for place, item in enumerate(value, 1)}
            else:
                row[name] = value
        return frame([row | {"warnings": " ".join(self.warnings)}])


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_text, value)) + ")"
    return compact(value, 4) if isinstance(value, float) else str(value)


def frame(data: Any) -> pd.DataFrame:
    import pandas as pd  # Slow to import, and most callers never ask for a table.

    return pd.DataFrame(data)


def bounds(low: Any, high: Any) -> Bounds:
    return float(low), float(high)


def optional(values: Any) -> tuple[float | None, ...]:
    """Return the values as floats, with None for any that is not finite."""
    return tuple(float(value) if np.isfinite(value) else None for value in values)


def read_only(values: Any) -> Any:
    """Return a copy that cannot be changed, as befits a frozen result."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array


def chi_square_p(statistic: float, df: int) -> float:
    return float(chdtrc(df, max(statistic, 0.0)))


def reversal_warnings(auc: float, name: str = "AUC") -> tuple[str, ...]:
    """Warn of an area below chance, which is reported as it is and never flipped."""
    if auc >= 0.5 - 1e-9:
        return ()
    return (
        f"The {name} of {fixed(auc, 3)} is below chance. If the keys or labels were reversed, "
        f"it would be {fixed(1 - auc, 3)}.",
    )
