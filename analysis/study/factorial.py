"""Each measure's ANOVA over the factors of the design, with its follow-ups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis import stats
from analysis.stats.factorial import MAX_FACTORS
from analysis.stats.result import OK
from analysis.study.contrasts import FollowUp, follow_ups, rank_test
from analysis.study.factors import Layout, layouts
from analysis.study.person import Person
from analysis.study.sensitivity import ALPHA, Sensitivity, judge_sensitivity, sigma_between_people


@dataclass(frozen=True)
class FactorEffect:
    test: stats.AnovaEffect
    ranks: stats.RankTest | None
    """For a single factor."""
    follow_ups: tuple[FollowUp, ...]
    sigma: float | None
    """For an effect on d' or AUC: the unequal variance that would make it, from one on c."""

    @property
    def contrasts(self) -> list[FollowUp]:
        return [each for each in self.follow_ups if not each.at]

    @property
    def p(self) -> float | None:
        """For a verdict. A single contrast gives Welch's, which allows for unequal variances."""
        own = self.contrasts[0].test.p if len(self.contrasts) == 1 else None
        return self.test.p if own is None else own


@dataclass(frozen=True)
class Factorial:
    layout: Layout
    anova: stats.FactorialAnova
    effects: dict[frozenset[str], FactorEffect]
    left_out: tuple[str, ...]
    """The labels of those who lack a value or a group."""

    def sensitivity(self, factor: str) -> Sensitivity | None:
        """Of d' or the AUC, over the levels of one factor."""
        effect = self.effects.get(frozenset([factor]))
        if effect is None or effect.p is None:
            return None
        intervals = [ends for each in effect.contrasts if (ends := each.test.difference_ci)]
        return judge_sensitivity(effect.p, intervals, [], effect.sigma)

    def depends_on(self, factor: str) -> list[str]:
        """The factors that change its effect, with Holm's adjustment over the interactions."""
        own = {key: each for key, each in self.effects.items() if {factor} < key}
        adjusted = stats.batch.holm([each.p for each in own.values()])
        clear = [k for k, p in zip(own, adjusted, strict=True) if p < ALPHA and not own[k].sigma]
        return [
            name for name in self.layout.levels if name != factor and any(name in e for e in clear)
        ]


def analyse_factors(people: Sequence[Person]) -> dict[str, Factorial]:
    """By measure."""
    every = layouts(people) if len(people) > 1 else {}
    return {measure: _factorial(people, measure, every) for measure in every}


def _factorial(people: Sequence[Person], measure: str, every: Mapping[str, Layout]) -> Factorial:
    layout = every[measure]
    if layout.status != OK:
        return Factorial(layout, stats.FactorialAnova(status=layout.status, n=0), {}, ())
    anova = stats.FactorialAnova(status=f"There are over {MAX_FACTORS} factors.", n=0)
    if len(layout.levels) <= MAX_FACTORS:
        anova = stats.factorial_anova(
            layout.values, layout.between, layout.within, drop_missing=True
        )
    may_follow_c = measure in ("d_prime", "auc") and not people[0].data.is_two_interval
    effects = {
        frozenset(each.factors): FactorEffect(
            each,
            rank_test(layout, each.factors[0]) if len(each.factors) == 1 else None,
            follow_ups(layout, each.factors),
            _sigma(every, each) if may_follow_c else None,
        )
        for each in anova.effects
    }
    pairs = zip(people, layout.is_whole, strict=True)
    return Factorial(layout, anova, effects, tuple(e.data.label for e, is_in in pairs if not is_in))


def _sigma(every: Mapping[str, Layout], effect: stats.AnovaEffect) -> float | None:
    if "c" not in every or effect.p is None:
        return None
    c, d_prime = every["c"], every["d_prime"]
    kept, cells = np.array(c.is_whole), np.zeros(sum(c.is_whole), np.intp)
    for name, own in c.between.items():
        places = [c.levels[name].index(str(level)) for level in np.array(own)[kept]]
        cells = cells * len(c.levels[name]) + places
    between, within = ({n: len(c.levels[n]) for n in own} for own in (c.between, c.within))
    if len(np.unique(cells)) < np.prod(list(between.values())):
        return None
    of_d_prime, of_c = (each.values[kept].reshape(len(cells), -1) for each in (d_prime, c))
    return sigma_between_people(of_d_prime, of_c, cells, between, within, effect.factors)
