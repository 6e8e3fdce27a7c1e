"""The typical listener, from one hierarchical model of everyone's answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from analysis import stats
from analysis.stats.result import Bounds, bounds
from analysis.study.counts import Counts
from analysis.study.mixed_model import fit_counts
from analysis.study.person import Person
from analysis.study.two_interval import NO_ROC

SPLIT_RATINGS = "The ratings were split into no and yes, where that made the two most nearly equal."


@dataclass(frozen=True, kw_only=True, repr=False)
class TypicalListener(stats.Result):
    """`auc` is Phi(d' / sqrt 2), and `d_prime_sd` the spread between people."""

    n: int = 0
    d_prime: float | None = None
    d_prime_ci: Bounds | None = None
    d_prime_sd: float | None = None
    auc: float | None = None
    auc_ci: Bounds | None = None
    log_likelihood: float | None = None
    singular: bool | None = None


def typical_listener(people: Sequence[Person]) -> TypicalListener:
    """The equal-variance ROC of everyone at once, in which those without a fit count too."""
    if len(people) < 2:
        return TypicalListener(status="At least two people are needed.")
    if people[0].data.is_two_interval:
        return TypicalListener(status=NO_ROC)
    if any(len({part.data.part.sounds for part in each.parts}) > 1 for each in people):
        return TypicalListener(status="The conditions differ in their sounds.")
    tables = _tables(people)
    if not tables:
        return TypicalListener(status="These are scores, with no answers to fit.")
    person, names, counts = zip(*tables, strict=True)
    condition = np.unique(names, return_inverse=True)[1]
    signal = np.tile([-0.5, 0.5], len(tables))
    answers = np.concatenate(counts).T.astype(float)
    fit = fit_counts(np.repeat(person, 2), np.repeat(condition, 2), {"signal": signal}, answers)
    if fit.random_covariance is None:
        return TypicalListener(status=fit.status, n=fit.n)
    d_primes = fit.to_frame().loc[["signal"], ["estimate", "ci_low", "ci_high"]].to_numpy()[0]
    aucs = ndtr(d_primes / math.sqrt(2))
    is_split = any(each.rates is None for person in people for each in person.conditions)
    return TypicalListener(
        n=fit.n,
        d_prime=float(d_primes[0]),
        d_prime_ci=bounds(*d_primes[1:]),
        d_prime_sd=math.sqrt(fit.random_covariance.to_numpy()[0, 0]),
        auc=float(aucs[0]),
        auc_ci=bounds(*aucs[1:]),
        log_likelihood=fit.log_likelihood,
        singular=fit.singular,
        warnings=(SPLIT_RATINGS,) if is_split else (),
    )


def _tables(people: Sequence[Person]) -> list[tuple[int, str, Counts]]:
    """For each person and condition: [noise or signal, no or yes]."""
    answered, rated = [], []
    for place, person in enumerate(people):
        for part in person.parts_or_whole:
            for each in part.conditions:
                name, roc = part.data.whole_names.get(each.name, each.name), each.roc or part.roc
                if own := each.rates:
                    counts = [[own.correct_rejections, own.false_alarms], [own.misses, own.hits]]
                    answered.append((place, name, np.array(counts)))
                elif roc.source == "ratings":
                    rated.append((place, name, roc.counts))
    if not rated:
        return answered
    below = np.sum([counts.sum(0) for *_, counts in rated], 0).cumsum()
    cut = 1 + int(np.abs(below[:-1] - below[-1] / 2).argmin())
    return answered + [(*key, np.add.reduceat(counts, [0, cut], 1)) for *key, counts in rated]  # type: ignore[misc]
