"""How well confidence tells right answers from wrong ones."""

from dataclasses import dataclass, field, replace

import numpy as np

from analysis.stats import batch, frames
from analysis.stats.empirical import EmpiricalRoc, empirical_rating_roc
from analysis.stats.inputs import Floats, Values
from analysis.stats.meta_d import MetaDs
from analysis.stats.result import Z_95, Bounds, Result, bounds

_FEW_ERRORS = 10


@dataclass(frozen=True, kw_only=True, repr=False)
class MetaD(Result):
    """`m_ratio` is meta-d' over d', and 1 for an ideal judge of their own answers.

    `type2_roc` has wrong answers as its noise, right ones as its signal, and confidence as its
    score. The interval of the ratio is None where that of d' reaches 0.
    """

    d_prime: float | None = None
    meta_d_prime: float | None = None
    meta_d_prime_ci: Bounds | None = None
    m_ratio: float | None = None
    m_ratio_ci: Bounds | None = None
    type2_auc: float | None = None
    type2_auc_ci: Bounds | None = None
    log_likelihood: float | None = None
    type2_roc: EmpiricalRoc = field(repr=False)


def fit_meta_d(noise: Values, signal: Values | None = None) -> MetaD:
    """Meta-d' (Maniscalco & Lau, 2012), from counts that run from sure no to sure yes.

    With K steps of confidence, each class has 2K counts, and 1/(2K) is added to each. Meta-d' has
    a Wald interval, the M-ratio Fieller's (1954), and the type-2 area DeLong's.
    """
    return of_conditions(frames.rating_counts(noise, signal)[None])


def of_conditions(counts: Floats) -> MetaD:
    """Of one listener's [condition, class, rating]: the mean of each condition's d' and meta-d'.

    Pooled counts would mix criteria, which lowers d'.
    """
    fits, steps = batch.fit_meta_d(counts[:, 0], counts[:, 1]), counts.shape[-1] // 2
    no, yes = counts.sum(0)[:, steps - 1 :: -1], counts.sum(0)[:, steps:]
    type2 = empirical_rating_roc(yes[0] + no[1], no[0] + yes[1])
    blank = MetaD(type2_auc=type2.auc, type2_auc_ci=type2.auc_ci, type2_roc=type2)
    if not fits.ok.any():
        return replace(blank, status=_why_not(no, yes))
    used = MetaDs(*(each[fits.ok] for each in fits))  # type: ignore[arg-type]
    d_prime, meta = float(used.d_prime.mean()), float(used.meta_d_prime.mean())
    errors = used.d_prime_se**2, used.meta_d_prime_se**2, used.covariance
    of_d, of_meta, of_both = Z_95**2 * np.sum(errors, 1) / len(used.ok) ** 2
    # Fieller's limits are the ratios r at which meta - r d' lies 1.96 standard errors from 0.
    a, b, c = d_prime**2 - of_d, meta * d_prime - of_both, meta**2 - of_meta
    warnings = {
        "d′ is too near 0 for the M-ratio to have an interval.": a <= 0,
        f"With under {_FEW_ERRORS} errors, meta-d′ is rough.": type2.n_noise < _FEW_ERRORS,
        "Conditions without an estimate were left out.": not fits.ok.all(),
    }
    return replace(
        blank,
        d_prime=d_prime,
        meta_d_prime=meta,
        meta_d_prime_ci=bounds(meta - np.sqrt(of_meta), meta + np.sqrt(of_meta)),
        m_ratio=meta / d_prime,
        m_ratio_ci=bounds(*(b + np.array([-1, 1]) * np.sqrt(b * b - a * c)) / a) if a > 0 else None,
        log_likelihood=float(used.log_likelihood.sum()),
        warnings=tuple(text for text, applies in warnings.items() if applies),
    )


def _why_not(no: Floats, yes: Floats) -> str:
    """Each is [class, confidence]."""
    totals = (no + yes).sum(1)
    if not totals.all():
        return "Both noise and signal trials are needed."
    if not (no.any() and yes.any()):
        return "Only one answer was ever given."
    if not (yes[0].any() or no[1].any()):
        return "There were no errors for confidence to tell from right answers."
    if no.any(0).sum() == yes.any(0).sum() == 1:
        return "Each answer always had the same confidence."
    if np.diff(yes.sum(1) / totals) <= 0:
        return "With d′ at or below 0 there is no meta-d′."
    return "The fit did not converge."
