"""Tests across people. Each takes one value per person (and condition), never pooled trials.

None and NaN mark a missing value. That ends in a status, unless `drop_missing` leaves those people
out, which is then stated in `warnings`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from analysis.stats import batch, frames, inputs
from analysis.stats.inputs import Floats, Values
from analysis.stats.result import OK, Bounds, Result, bounds, frame

if TYPE_CHECKING:
    import pandas as pd


def _status_fields(table: Floats, ok: Any, drop_missing: bool, uniform: str) -> dict[str, Any]:
    """The status, warnings and n for a [person, condition] table."""
    missing = int(np.isnan(table).any(1).sum())
    n = len(table) - missing
    note = f"Values are missing for {missing} of {len(table)} people"
    if missing and not drop_missing:
        return {"status": f"{note}.", "n": n}
    too_few = f"{note}, and at least two with every value are needed."
    if not missing:
        too_few = "At least two people are needed."
    status = OK if ok else too_few if n < 2 else uniform
    warnings = (f"{note}, who were left out.",) if missing else ()
    return {"status": status, "n": n, "warnings": warnings}


def _pair(first: Values, second: Values) -> Floats:
    columns = [
        inputs.vector(first, "first", missing=True),
        inputs.vector(second, "second", missing=True),
    ]
    inputs.paired(first=first, second=second)
    return np.column_stack(columns)


def _table(values: Values, names: Sequence[str] | None = None) -> tuple[Floats, list[str]]:
    table = inputs.numbers(values, "values", missing=True)
    if names is None:
        frames.require_no_person_column(values)
    if table.shape == (0,):
        table = table.reshape(0, 0 if names is None else len(names))
    if table.ndim != 2:
        raise ValueError(f"values must be people by conditions, but has shape {table.shape}.")
    labels = getattr(values, "columns", range(1, table.shape[1] + 1)) if names is None else names
    if len(labels) != table.shape[1]:
        raise ValueError(f"There are {len(labels)} names for {table.shape[1]} conditions.")
    return table, [str(label) for label in labels]


_SAME_DIFFERENCE = "Everyone has the same difference, so there is no variance to test it against."


@dataclass(frozen=True, kw_only=True, repr=False)
class GroupMean(Result):
    n: int
    mean: float | None = None
    mean_ci: Bounds | None = None
    sd: float | None = None
    se: float | None = None


def group_mean(values: Values, *, drop_missing: bool = False) -> GroupMean:
    """The mean with its 95% interval, mean +- t(n - 1) SD / sqrt(n)."""
    array = inputs.vector(values, "values", missing=True)
    found = batch.mean(array)
    uniform = f"Everyone has the value {np.nanmax(array, initial=-np.inf):g}: there is no spread."
    result = GroupMean(**_status_fields(array[:, None], found.ok, drop_missing, uniform))
    if result.status != OK:
        return result
    return replace(
        result,
        mean=float(found.mean),
        mean_ci=bounds(found.low, found.high),
        sd=float(found.sd),
        se=float(found.se),
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Contrast(Result):
    """A paired t test of `first` minus `second`. dz is the mean difference over its SD."""

    first: str = "first"
    second: str = "second"
    n: int
    difference: float | None = None
    difference_ci: Bounds | None = None
    t: float | None = None
    df: int | None = None
    p: float | None = None
    p_holm: float | None = None
    dz: float | None = None


def paired_contrast(first: Values, second: Values, *, drop_missing: bool = False) -> Contrast:
    """The two-sided paired t test of `first - second`, with a 95% interval."""
    table = _pair(first, second)
    found = batch.mean(*table.T)
    result = Contrast(**_status_fields(table, found.ok, drop_missing, _SAME_DIFFERENCE))
    if result.status != OK:
        return result
    return replace(
        result,
        difference=float(found.mean),
        difference_ci=bounds(found.low, found.high),
        t=float(found.t),
        df=result.n - 1,
        p=float(found.p),
        p_holm=float(found.p),
        dz=float(found.mean / found.sd),
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class RepeatedAnova(Result):
    """F on (`df_effect`, `df_error`). For `p`, both are multiplied by `epsilon`."""

    n: int
    f: float | None = None
    df_effect: int | None = None
    df_error: int | None = None
    epsilon: float | None = None
    p: float | None = None
    p_uncorrected: float | None = None
    partial_eta_squared: float | None = None
    generalized_eta_squared: float | None = None


def repeated_anova(values: Values, *, drop_missing: bool = False) -> RepeatedAnova:
    """One-way ANOVA of people (rows) by conditions, corrected as in Greenhouse & Geisser (1959)."""
    table, _ = _table(values)
    found = batch.repeated_anova(table)
    df = table.shape[1] - 1
    uniform = _SAME_DIFFERENCE if df > 0 else "At least two conditions are needed."
    result = RepeatedAnova(**_status_fields(table, found.ok, drop_missing, uniform))
    if result.status != OK:
        return result
    return replace(
        result,
        f=float(found.f),
        df_effect=df,
        df_error=df * (result.n - 1),
        epsilon=float(found.epsilon),
        p=float(found.p),
        p_uncorrected=float(found.p_uncorrected),
        partial_eta_squared=float(found.partial_eta_squared),
        generalized_eta_squared=float(found.generalized_eta_squared),
    )


class Contrasts(tuple[Contrast, ...]):
    """One contrast per pair of conditions."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or "No contrasts"

    def to_frame(self) -> pd.DataFrame:
        return frame([contrast.to_frame().iloc[0].to_dict() for contrast in self])


def paired_contrasts(
    values: Values, names: Sequence[str] | None = None, *, drop_missing: bool = False
) -> Contrasts:
    """Every pair of columns, earlier minus later, with Holm's adjustment over the pairs."""
    table, labels = _table(values, names)
    contrasts = [
        replace(
            paired_contrast(table[:, first], table[:, second], drop_missing=drop_missing),
            first=labels[first],
            second=labels[second],
        )
        for first, second in combinations(range(len(labels)), 2)
    ]
    adjusted = batch.holm([contrast.p for contrast in contrasts])
    return Contrasts(
        contrast if contrast.p is None else replace(contrast, p_holm=float(p))
        for contrast, p in zip(contrasts, adjusted, strict=True)
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Equivalence(Result):
    """`difference_ci` is the 95% interval, and `tost_ci` the 90% one that must fit the margin."""

    verdict: Literal["equivalent", "different", "inconclusive"] | None = None
    n: int
    margin: float
    difference: float | None = None
    difference_ci: Bounds | None = None
    tost_ci: Bounds | None = None
    df: int | None = None
    p_equivalence: float | None = None
    p_difference: float | None = None


def equivalence(
    first: Values,
    second: Values,
    margin: float,
    *,
    drop_missing: bool = False,
    beyond_margin: bool = False,
) -> Equivalence:
    """Two one-sided paired t tests of `first - second` at 5% (Schuirmann, 1987).

    The verdict is "equivalent" if the 90% interval lies within +-margin; failing that,
    "different" if the whole 95% interval lies outside +-margin; and otherwise "inconclusive".
    """
    table, margin = _pair(first, second), inputs.positive(margin, "margin")
    found = batch.equivalence(table[:, 0], table[:, 1], margin)
    result = Equivalence(
        margin=margin, **_status_fields(table, found.ok, drop_missing, _SAME_DIFFERENCE)
    )
    if result.status != OK:
        return result
    differs = found.different
    return replace(
        result,
        verdict="equivalent" if found.equivalent else "different" if differs else "inconclusive",
        difference=float(found.means.mean),
        difference_ci=bounds(found.means.low, found.means.high),
        tost_ci=bounds(found.low_90, found.high_90),
        df=result.n - 1,
        p_equivalence=float(found.p),
        p_difference=float(found.means.p),
    )
