"""The two distributions that give listeners' own ROC, and where they put their criteria."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from analysis import stats
from analysis.study.conditions import ConditionResult, with_both_rates
from analysis.study.counts import Counts
from analysis.study.group import Group
from analysis.study.means import mean_of
from analysis.study.person import Person
from analysis.study.person_data import PersonData
from analysis.study.ratings import counts_by_rating, free_variance, rates_by_rating
from analysis.study.roc import FullRoc

MAX_BOUNDARIES = 12


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float


@dataclass(frozen=True)
class Criterion:
    """A condition's, or a boundary between ratings. The figures are means, as in the tables."""

    name: str
    c: float
    d_prime: float
    hit_rate: float
    false_alarm_rate: float


@dataclass(frozen=True)
class EvidenceModel:
    """Noise N(0, 1) and signal N(mu, sigma), moved onto the scale of c.

    A cut at k has c = -(z(H) + z(F)) / 2 = k (1 + 1/sigma) / 2 - mu / (2 sigma), so each
    criterion lies at the c that the tables give it (Macmillan & Creelman, 2005).
    """

    auc: float
    sigma: float
    criteria: Sequence[Criterion]
    is_rated: bool = False
    """Whether the criteria are boundaries between ratings."""
    condition: str = ""
    """Empty for the model of all conditions."""
    is_fitted: bool = True
    """If not, the AUC is Phi(d' / sqrt 2), from corrected rates."""

    @property
    def mu(self) -> float:
        area = min(max(self.auc, 1e-12), 1 - 1e-12)
        return NormalDist().inv_cdf(area) * math.hypot(1, self.sigma)

    @property
    def noise(self) -> Spread:
        return Spread(-self.mu / (2 * self.sigma), (1 + 1 / self.sigma) / 2)

    @property
    def signal(self) -> Spread:
        return Spread(self.mu / 2, (self.sigma + 1) / 2)


def group_models(group: Group) -> list[EvidenceModel]:
    return _models(group.people, group.headline.auc if group.headline else None)


def person_models(person: Person) -> list[EvidenceModel]:
    return _models([person], None if person.needs_auc_each else person.roc.headline.auc)


def _models(people: Sequence[Person], auc: float | None) -> list[EvidenceModel]:
    """One with the headline AUC. Without one, or where each was rated, one for each condition."""
    if all(each.data.is_two_interval or each.roc.source == "scores" for each in people):
        return []
    answered, data = answer_criteria(people), people[0].data
    if auc is not None and not any(each.roc for person in people for each in person.conditions):
        rocs = [each.roc for each in people]
        return [_model(auc, rocs, people[0].speaks_of_sigma, answered, data)]
    models = []
    for name, own in by_condition(people).items():
        if (area := mean_of([each.auc for each, _ in own]).mean) is not None:
            rocs = [roc for _, roc in own if roc.source == "ratings"]
            criteria = [each for each in answered if each.name == name]
            model = _model(area, rocs, bool(rocs), criteria, data)
            is_fitted = any(each.headline.auc is not None for each in rocs)
            models.append(replace(model, condition=name, is_fitted=is_fitted))
    return models


def by_condition(people: Sequence[Person]) -> dict[str, list[tuple[ConditionResult, FullRoc]]]:
    """Each one's results, with the condition's own ROC or else the person's."""
    found: dict[str, list[tuple[ConditionResult, FullRoc]]] = {}
    for person in people:
        for each in person.conditions:
            found.setdefault(each.name, []).append((each, each.roc or person.roc))
    return found


def _model(
    auc: float,
    rocs: Sequence[FullRoc],
    may_free: bool,
    answered: list[Criterion],
    data: PersonData,
) -> EvidenceModel:
    sigma, counts = 1.0, counts_by_rating(rocs)
    if may_free and (free := free_variance(rocs)) and free.rejects_equal_variance:
        auc, sigma = free.auc, free.sigma
    criteria = answered if counts is None else boundaries(counts, data)
    return EvidenceModel(auc, sigma, criteria, counts is not None)


def answer_criteria(people: Sequence[Person]) -> list[Criterion]:
    """One for each condition that has yes and no answers to both kinds of trial."""
    criteria, fields = [], ("c", "d_prime", "hit_rate", "false_alarm_rate")
    for name, own in by_condition(people).items():
        rates = [each.rates for each in with_both_rates([each for each, _ in own])]
        means = [mean_of([getattr(each, field) for each in rates]).mean for field in fields]
        if (known := [each for each in means if each is not None]) == means:
            criteria.append(Criterion(name, *known))
    return criteria


def boundaries(counts: Counts, data: PersonData) -> list[Criterion]:
    """Each boundary taken as a yes/no criterion. A long scale gives an even spread of them."""
    counts = counts[counts.sum(2).all(1)]
    if not len(counts):
        return []
    totals, no = counts.sum(2, keepdims=True), counts.cumsum(2)[..., :-1]
    yes = totals - no
    indices = stats.batch.rates(yes[:, 1], no[:, 1], yes[:, 0], no[:, 0])
    false_alarm_rates, hit_rates = rates_by_rating(counts)[:, 1:]
    means = np.array([indices.c.mean(0), indices.d_prime.mean(0), hit_rates, false_alarm_rates])
    steps = means.shape[1]
    shown = np.linspace(0, steps - 1, min(steps, MAX_BOUNDARIES)).round().astype(int)
    *names, top = (data.rating_name(step) for step in range(2, steps + 2))
    # Words have no "up", and a file's own numbers may run downward.
    first = data.rating_name(1)
    is_upward = re.fullmatch(r"-?\d+ -?\d+", f"{first} {top}") and int(first) < int(top)
    names = (
        [f"{e} and up" for e in (*names, top)]
        if is_upward
        else [*(f"{e} to {top}" for e in names), top]
    )
    return [Criterion(names[at], *means[:, at].tolist()) for at in shown]
