"""Visits, crossed factors and sounds, tested within each of a few observers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.stats.factorial import MAX_CELLS, MAX_FACTORS
from analysis.stats.wald import wald_test
from analysis.study.factors import criterion_factor, layout_of
from analysis.study.group import FEW_OBSERVERS
from analysis.study.person import Person


@dataclass(frozen=True)
class OwnEffect:
    label: str
    measure: str
    factors: tuple[str, ...]
    means: dict[str, float]
    """At each level of a single factor."""
    chi_square: float
    df: int
    p: float


def own_effects(people: Sequence[Person]) -> tuple[OwnEffect, ...]:
    """Against the chance in the counts alone. A person's good and bad days are not in that."""
    found = []
    for person in people if len(people) <= FEW_OBSERVERS else ():
        for measure in ("d_prime", "c", "threshold_db"):
            values, errors = (layout_of([person], name) for name in (measure, f"{measure}_se"))
            if (
                values is None
                or errors is None
                or not np.isfinite(values.values + errors.values).all()
            ):
                continue
            sizes = {name: len(values.levels[name]) for name in values.within}
            if values.values.size > MAX_CELLS or len(sizes) > MAX_FACTORS:
                continue
            for factors in (*combinations(sizes, 1), *combinations(sizes, 2)):
                if factors != (criterion_factor(values, [person]),):
                    cells = values.values.ravel(), errors.values.ravel()
                    chi_square, df, p = wald_test(*cells, sizes, factors)
                    label = person.data.label
                    means = values.means(factors[0]) if len(factors) == 1 else {}
                    found.append(
                        OwnEffect(label, measure, factors, means, float(chi_square), df, float(p))
                    )
    return tuple(found)
