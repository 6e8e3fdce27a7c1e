"""The two distributions and each condition's criterion, averaged over people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from analysis.study.group import Group
from analysis.study.levels import Spread
from analysis.study.means import mean_of


@dataclass(frozen=True)
class EvidenceModel:
    noise: Spread
    signal: Spread
    criteria: dict[str, float]
    on_levels: bool


def evidence_model(group: Group) -> EvidenceModel | None:
    """On the levels played where both classes vary in level; otherwise as the fits imply."""
    if uses := [each.level_use for each in group.people if each.level_use]:
        noise, signal = _mean([e.noise for e in uses]), _mean([e.signal for e in uses])
        levels = {n: mean_of([use.criterion(n) for use in uses]).mean for n in group.conditions}
        criteria = {name: level for name, level in levels.items() if level is not None}
        return EvidenceModel(noise, signal, criteria, on_levels=True)
    if auc := mean_of([each.roc.equal_variance.auc for each in group.people]).mean:
        mu = math.sqrt(2) * NormalDist().inv_cdf(min(auc, 1 - 1e-12))
        known = {name: means["c"].mean for name, means in group.conditions.items() if "c" in means}
        criteria = {name: mu / 2 + (c or 0) for name, c in known.items()}
        return EvidenceModel(Spread(0, 1), Spread(mu, 1), criteria, on_levels=False)
    return None


def _mean(spreads: Sequence[Spread]) -> Spread:
    return Spread(fmean(each.mean for each in spreads), fmean(each.sd for each in spreads))
