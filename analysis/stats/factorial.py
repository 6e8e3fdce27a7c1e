"""Tests of factors: Type III ANOVA across people, as in R's afex and car, and Wald's in one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtrc

from analysis.stats import inputs
from analysis.stats.inputs import Floats, Values
from analysis.stats.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

MAX_FACTORS, MAX_CELLS = 6, 500
_ROUNDING = 1e-24  # A sum of squares this small, relative to the values', is none.


class Term(NamedTuple):
    """An effect, or with no factors the grand mean. F is NaN where there is no error to test by."""

    factors: tuple[str, ...]
    df1: int
    df2: int
    effect_squares: Floats
    error_squares: Floats
    f: Floats
    epsilon: Floats
    p: Floats


def _subsets(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return (subset for size in range(len(names) + 1) for subset in combinations(names, size))


def contrast_columns(sizes: Mapping[str, int], chosen: Sequence[str]) -> Floats:
    """Return orthonormal columns over the cells: differences in `chosen`, and means in the rest."""

    def of_factor(name: str) -> Floats:
        basis = np.linalg.qr(np.ones((sizes[name], 1)), mode="complete").Q
        return basis[:, 1:] if name in chosen else basis[:, :1]

    return np.asarray(reduce(np.kron, map(of_factor, sizes), np.ones((1, 1))), float)  # type: ignore[arg-type]


@np.errstate(all="ignore")  # Effects that cannot be tested are masked.
def terms(
    values: Floats, cells: NDArray[np.intp], between: Mapping[str, int], within: Mapping[str, int]
) -> list[Term]:
    """Test every effect on [..., person, within cell], given each person's between cell.

    Among the cells, the last factor changes fastest.
    With cell means M and sizes n, a between contrast L and a within contrast C, the effect's sum of
    squares is tr((L'MC)' (L' diag(1/n) L)^-1 L'MC). The error E is the scatter of the residuals
    times C, and epsilon = tr(E)^2 / (columns of C x tr(E^2)) (Greenhouse & Geisser, 1959).
    """
    members = np.eye(prod(between.values()))[cells]
    sizes = members.sum(0)
    means, df = (members / sizes).T @ values, len(cells) - len(sizes)
    residuals, floor = values - members @ means, _ROUNDING * (values**2).sum((-2, -1))
    tested = []
    for within_factors in _subsets(list(within)):
        contrast = contrast_columns(within, within_factors)
        errors, width = residuals @ contrast, contrast.shape[1]
        scatter = errors.mT @ errors
        error = np.trace(scatter, axis1=-2, axis2=-1)
        epsilon = np.minimum(error**2 / (width * (scatter**2).sum((-2, -1))), 1)
        for between_factors in _subsets(list(between)):
            weights = contrast_columns(between, between_factors).T
            estimates = weights @ means @ contrast
            weighted = np.linalg.solve(weights / sizes @ weights.T, estimates)
            effect = (estimates * weighted).sum((-2, -1))
            df1, df2 = len(weights) * width, df * width
            f = np.where(error > floor, effect / error * df2 / df1, np.nan)
            p = fdtrc(epsilon * df1, epsilon * df2, f)
            factors = (*between_factors, *within_factors)
            tested.append(Term(factors, df1, df2, effect, error, f, epsilon, p))
    return tested


@dataclass(frozen=True, kw_only=True, repr=False)
class AnovaEffect(Result):
    """One main effect or interaction: F on (`df1`, `df2`), each times `epsilon` for `p`."""

    effect: str
    factors: tuple[str, ...]
    df1: int
    df2: int
    f: float | None = None
    epsilon: float | None = None
    p: float | None = None
    p_uncorrected: float | None = None
    partial_eta_squared: float | None = None
    generalized_eta_squared: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class FactorialAnova(Result):
    """Every main effect and interaction, in the `n` people who have all values."""

    n: int
    effects: tuple[AnovaEffect, ...] = ()

    def __repr__(self) -> str:
        head = Result.__repr__(replace(self, effects=None))  # type: ignore[arg-type]
        return f"{head}\n{self.to_frame().to_string()}" if self.effects else head

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each effect."""
        if not self.effects:
            return super().to_frame()
        table = frame([vars(effect) for effect in self.effects])
        return table.drop(columns=["factors", "warnings"]).set_index("effect")


def factorial_anova(
    values: Values,
    between: Mapping[str, Any] | None = None,
    within: Sequence[str] = (),
    *,
    drop_missing: bool = False,
) -> FactorialAnova:
    """Test every main effect and interaction of factors between and within people.

    `values` has an axis of people, and then one for each factor that `within` names.
    `between` gives each person's level of each factor. Groups may be unequal: every cell weighs
    the same (Type III). Generalized eta squared follows Olejnik & Algina (2003).
    """
    import pandas as pd

    table, between = inputs.numbers(values, "values", missing=True), dict(between or {})
    names = [*between, *within]
    if isinstance(within, str) or table.ndim != 1 + len(within):
        raise ValueError(
            "within must be a list with a name for each axis of values after the first, but "
            f"values has shape {table.shape}."
        )
    if not 0 < len(set(names)) == len(names) <= MAX_FACTORS:
        raise ValueError(f"Give 1 to {MAX_FACTORS} factors, each with a name of its own.")
    inputs.paired(values=values, **{f"between {name}": levels for name, levels in between.items()})
    sizes = dict(zip(within, table.shape[1:], strict=True))
    table = table.reshape(len(table), prod(sizes.values()))
    labels = pd.DataFrame(
        {name: list(levels) for name, levels in between.items()}, range(len(table))
    )
    is_whole = ~np.isnan(table).any(1) & labels.notna().all(axis=1).to_numpy()
    blank = FactorialAnova(n=int(is_whole.sum()))
    if missing := len(table) - blank.n:
        note = f"Values are missing for {missing} of {len(table)} people"
        if not drop_missing:
            return replace(blank, status=f"{note}.")
        blank = replace(blank, warnings=(f"{note}, who were left out.",))
    codes = [labels[name].factorize()[0] for name in between]
    counts = {name: labels[name].nunique() for name in between}
    if few := [name for name, count in (counts | sizes).items() if count < 2]:
        return replace(blank, status=f"The factor {few[0]} needs at least two levels.")
    if max(prod(counts.values()), table.shape[1]) > MAX_CELLS:
        return replace(blank, status=f"There are over {MAX_CELLS} cells.")
    cells = np.zeros(blank.n, np.intp)
    for code, count in zip(codes, counts.values(), strict=True):
        cells = cells * count + code[is_whole]
    if blank.n and len(np.unique(cells)) < prod(counts.values()):
        why = "In some group, or combination of groups, nobody has every value."
        return replace(blank, status=why)
    if blank.n <= prod(counts.values()):
        return replace(blank, status="Too few people have a value in every cell of the design.")
    return replace(blank, effects=_effects(terms(table[is_whole], cells, counts, sizes), between))


def _effects(tested: Sequence[Term], between: Mapping[str, Any]) -> tuple[AnovaEffect, ...]:
    # Terms with the same factors within people share an error, which counts once.
    errors = {
        tuple(name for name in term.factors if name not in between): term.error_squares
        for term in tested
    }
    return tuple(_effect(term, float(sum(errors.values()))) for term in tested if term.factors)


def _effect(term: Term, total_error: float) -> AnovaEffect:
    blank = AnovaEffect(
        effect=":".join(term.factors), factors=term.factors, df1=term.df1, df2=term.df2
    )
    if np.isnan(term.f):
        return replace(blank, status="People do not vary in this, so there is nothing to test by.")
    squares = float(term.effect_squares)
    return replace(
        blank,
        f=float(term.f),
        epsilon=float(term.epsilon),
        p=float(term.p),
        p_uncorrected=float(fdtrc(term.df1, term.df2, term.f)),
        partial_eta_squared=squares / (squares + float(term.error_squares)),
        generalized_eta_squared=squares / (squares + total_error),
    )


def wald_test(
    values: Floats, errors: Floats, sizes: Mapping[str, int], factors: Sequence[str]
) -> tuple[Floats, int, Floats]:
    """Return chi-square, its df and p for one effect in one listener's estimates of [..., cell].

    The estimates are independent, and the last factor changes fastest. With contrasts C and
    variances V, chi-square = (C'x)' (C'VC)^-1 C'x (Marascuilo, 1970).
    """
    columns = contrast_columns(sizes, factors)
    estimates, covariance = values @ columns, columns.T * errors[..., None, :] ** 2 @ columns
    chi_square = (estimates * np.linalg.solve(covariance, estimates[..., None])[..., 0]).sum(-1)
    return chi_square, columns.shape[1], chdtrc(columns.shape[1], chi_square)
