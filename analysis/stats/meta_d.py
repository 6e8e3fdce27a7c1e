"""Meta-d' for many tables at once, by Fisher scoring (Maniscalco & Lau, 2012).

An ideal judge with the sensitivity m has the listener's relative criterion c' = c / d'. Their
evidence is N(-m/2, 1) or N(m/2, 1), their answer changes at c'm, and their confidence at fixed
offsets from there. Meta-d' is the m under which the confidences, given the answers, are likeliest.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from analysis.stats.inputs import Flags, Floats

MAX_STEPS = 101
_CLASS_MEANS = np.array([-0.5, 0.5])
_SMALLEST = 1e-150
_TABLES_TIMES_CELLS = 1_000_000


class MetaDs(NamedTuple):
    """`covariance` is of the two estimates' errors."""

    ok: Flags
    d_prime: Floats
    meta_d_prime: Floats
    m_ratio: Floats
    d_prime_se: Floats
    meta_d_prime_se: Floats
    covariance: Floats
    log_likelihood: Floats


class _Local(NamedTuple):
    """In the parameters [offsets of no..., offsets of yes..., m, c']."""

    log_likelihood: Floats
    gradient: Floats
    information: Floats


def _local(counts: Floats, parameters: Floats) -> _Local:
    """`counts` is [table, class, answer, confidence], upward from unsure.

    The side of no is mirrored, so that each cell is a difference of upper tails on both sides.
    """
    tables, steps = len(counts), counts.shape[-1]
    m, relative = (parameters[:, at, None, None, None] for at in (-2, -1))
    sides = np.array([-1.0, 1.0])[:, None]
    offsets = np.zeros((tables, 1, 2, steps))
    offsets[:, 0, :, 1:] = parameters[:, :-2].reshape(tables, 2, steps - 1)
    by_m = sides * (relative - _CLASS_MEANS[:, None, None])
    cuts = by_m * m + offsets
    tails = np.maximum(ndtr(-cuts), _SMALLEST)
    above, density = tails / tails[..., :1], np.exp(-cuts * cuts / 2) / tails[..., :1]
    density /= np.sqrt(2 * np.pi)
    # How the share above each cut moves: with that cut alone, and with all of them together.
    together = above * density[..., :1] - density
    jacobian = np.zeros((*counts.shape, parameters.shape[1]))
    for side in (0, 1):
        own = np.arange(1, steps)
        jacobian[:, :, side, own, side * (steps - 1) + own - 1] = -density[:, :, side, 1:]
    jacobian[..., -2], jacobian[..., -1] = together * by_m, together * sides * m
    cells = above.copy()
    cells[..., :-1] -= above[..., 1:]
    jacobian[..., :-1, :] -= jacobian[..., 1:, :].copy()
    is_ordered = (cells > 0).all((1, 2, 3))
    cells = np.maximum(cells, _SMALLEST)
    flat = jacobian.reshape(tables, -1, parameters.shape[1])
    weights = (counts.sum(-1, keepdims=True) / cells).reshape(tables, 1, -1)
    return _Local(
        np.where(is_ordered, (counts * np.log(cells)).sum((1, 2, 3)), -np.inf),
        ((counts / cells).reshape(tables, 1, -1) @ flat)[:, 0],
        flat.mT * weights @ flat,
    )


def _maximise(counts: Floats, parameters: Floats) -> tuple[Floats, Floats, Floats, Flags]:
    """The parameters, log-likelihood, information and whether each converged. c' is held."""
    best, step = np.full(len(counts), -np.inf), np.zeros_like(parameters)
    ridge = 1e-10 * np.eye(parameters.shape[1] - 1)
    information = np.zeros((len(counts), parameters.shape[1], parameters.shape[1]))
    converged = np.zeros(len(counts), bool)
    for _ in range(200):
        # Each table stops by itself, so that its result does not depend on the others.
        at = np.flatnonzero(~converged)
        if not at.size:
            break
        local = _local(counts[at], parameters[at] + step[at])
        better = (local.log_likelihood >= best[at]) & np.isfinite(local.information).all((1, 2))
        better &= np.isfinite(local.log_likelihood)
        moved, gradient = at[better], local.gradient[better, :-1, None]
        parameters[moved] += step[moved]
        best[moved], information[moved] = local.log_likelihood[better], local.information[better]
        step[at[~better]] *= 0.4
        scoring = (np.linalg.pinv(information[moved, :-1, :-1] + ridge, hermitian=True) @ gradient)[
            ..., 0
        ]
        step[moved, :-1] = scoring / np.maximum(1, np.abs(scoring).max(1, keepdims=True))
        converged[moved] = (scoring * gradient[..., 0]).sum(1) < 1e-10
    return parameters, best, information, converged


@np.errstate(all="ignore")  # Tables without an estimate are masked at the end.
def fit(counts: Floats) -> MetaDs:
    """Of [table, class, rating], from sure no to sure yes. 1/(2K) is added to every cell."""
    steps = counts.shape[-1] // 2
    if len(counts) > (most := max(1, _TABLES_TIMES_CELLS // (8 * steps**2))):
        parts = (fit(counts[first : first + most]) for first in range(0, len(counts), most))
        return MetaDs._make(map(np.concatenate, zip(*parts, strict=True)))
    padded = counts + 1 / (2 * steps)
    by_answer = np.stack([padded[..., steps - 1 :: -1], padded[..., steps:]], 2)
    totals = padded.sum(-1)
    rates = by_answer[:, :, 1].sum(-1) / totals
    z = ndtri(rates)
    d_prime = z[:, 1] - z[:, 0]
    relative = -z.mean(1) / d_prime
    used = counts.sum(1) > 0
    varies = (used[:, :steps].sum(1) > 1) | (used[:, steps:].sum(1) > 1)
    has_both = used[:, :steps].any(1) & used[:, steps:].any(1) & np.all(counts.any(2), 1)
    # Without an error, the estimate would come from the padding alone.
    has_errors = counts[:, 0, steps:].any(1) | counts[:, 1, :steps].any(1)
    ok = has_both & has_errors & varies & (d_prime > 1e-9)
    shares = by_answer.sum(1)[..., ::-1].cumsum(-1)[..., ::-1]
    offsets = -ndtri(shares[..., 1:] / shares[..., :1] / 2).reshape(len(counts), 2 * steps - 2)
    start = np.column_stack([offsets, d_prime, relative])[ok]
    found = np.full((4, len(counts)), np.nan)
    parameters, height, information, converged = _maximise(by_answer[ok], start)
    inverse = np.linalg.pinv(information[:, :-1, :-1], hermitian=True)[:, -1]
    by_relative = -(inverse * information[:, :-1, -1]).sum(1)
    found[:, ok] = parameters[:, -2], inverse[:, -1], by_relative, height
    ok[ok] = converged
    meta, variance, by_relative, height = found
    # The answers' error reaches meta-d' through c', and is independent of the confidences'.
    z_variances = rates * (1 - rates) / totals * 2 * np.pi * np.exp(z * z)
    by_z = (by_relative * np.array([relative - 0.5, -relative - 0.5]) / d_prime).T
    estimates = (
        *(d_prime, meta, meta / d_prime, np.sqrt(z_variances.sum(1))),
        np.sqrt(variance + (by_z**2 * z_variances).sum(1)),
        (by_z * z_variances) @ [-1, 1],
        height,
    )
    return MetaDs(ok, *(np.where(ok, each, np.nan) for each in estimates))
