"""Profile-likelihood limits for the area and for sigma, all sought in one batch."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from analysis.stats.inputs import Floats
from analysis.stats.likelihoods import CountTables, StepRocs, select
from analysis.stats.newton import (
    ANGLE,
    DISTANCE,
    HIGHEST_ANGLE,
    LOWEST_ANGLE,
    Optimum,
    maximise,
    starting_line,
)
from analysis.stats.result import Z_95, Bounds, bounds

_FARTHEST_DISTANCE = 8.0  # Phi of this is 1 to fifteen places.
_OTHER_ANGLES = np.array([0.05, 0.45, np.pi / 2 - 0.45, np.pi / 2 - 0.05])
_TOLERANCE = 1e-7


def profile_limits(
    table: CountTables, best: Optimum, covariance: Floats, step_rocs: StepRocs | None
) -> tuple[Bounds, tuple[float, float | None] | None]:
    """Where the deviance rises by 1.96 squared, for the AUC and (given `step_rocs`) for sigma."""
    equal_variance = step_rocs is None
    max_log_likelihood = float(best.log_likelihood[0])
    searches = [(DISTANCE, -_FARTHEST_DISTANCE), (DISTANCE, _FARTHEST_DISTANCE)]
    bounded = np.zeros(2, bool)
    if step_rocs is not None:
        bounded = 2 * (max_log_likelihood - step_rocs.log_likelihood[:, 0]) > Z_95**2
        ends = (LOWEST_ANGLE, HIGHEST_ANGLE)
        searches += [(ANGLE, end) for end, wanted in zip(ends, bounded, strict=True) if wanted]
    held = np.array([parameter for parameter, _ in searches])
    far = np.array([end for _, end in searches])
    tables = select(table, np.zeros(len(held), int))
    lines = np.repeat(best.line, len(held), axis=1)
    centre = best.line[held, 0]
    offset = np.minimum(Z_95 * np.sqrt(covariance[held, held]), 0.6 * np.abs(far - centre))
    lines[held, np.arange(len(held))] += np.sign(far - centre) * np.minimum(offset, 1)
    for _ in range(4):
        lines = _search(tables, lines, held, centre, far, max_log_likelihood, equal_variance)
        if equal_variance or not _try_other_angles(table, lines, max_log_likelihood):
            break
    auc_limits = bounds(*ndtr(lines[DISTANCE, :2]))
    if equal_variance:
        return auc_limits, None
    sigmas = np.tan(lines[ANGLE])
    low, high = float(sigmas[2]) if bounded[0] else 0.0, float(sigmas[-1]) if bounded[1] else None
    return auc_limits, (low, high)


@np.errstate(all="ignore")  # A Newton guess that is not finite falls back on bisection.
def _search(
    tables: CountTables,
    lines: Floats,
    held: NDArray[np.int_],
    inside: Floats,
    outside: Floats,
    max_log_likelihood: float,
    equal_variance: bool,
) -> Floats:
    """Newton's method on the root of the deviance, which is nearly straight, inside a bracket."""
    where = held, np.arange(len(held))
    for _ in range(50):
        optimum = maximise(
            tables,
            lines,
            free_distance=held != DISTANCE,
            free_angle=(held != ANGLE) & (not equal_variance),
            tolerance=_TOLERANCE,
        )
        lines = optimum.line
        value = lines[where]
        root = np.sqrt(2 * np.maximum(max_log_likelihood - optimum.log_likelihood, 0))
        inside = np.where(root < Z_95, value, inside)
        outside = np.where(root < Z_95, outside, value)
        guess = value + (root - Z_95) * root / optimum.gradient[where]
        guess = np.clip(guess, value - 1, value + 1)
        trusted = (guess - inside) * (guess - outside) <= 0
        trusted &= (root > 0) & (guess != outside) | (np.abs(root - Z_95) < 1e-3)
        lines[where] = np.where(trusted, guess, (inside + outside) / 2)
        if (trusted & (np.abs(root - Z_95) < 1e-3) | (np.abs(inside - outside) < 1e-7)).all():
            break
    return lines


def _try_other_angles(table: CountTables, lines: Floats, max_log_likelihood: float) -> bool:
    """Move each AUC limit to a quite different slope if that fits better, and say if one did.

    A low area can be reached by tilting the line either way, so the profile can have two branches.
    """
    count = len(_OTHER_ANGLES)
    tables = select(table, np.zeros(2 * count, int))
    starts = starting_line(tables, np.tile(_OTHER_ANGLES, 2))
    starts[DISTANCE] = np.repeat(lines[DISTANCE, :2], count)
    others = maximise(tables, starts, free_distance=False, free_angle=True, tolerance=1e-3)
    best = others.log_likelihood.reshape(2, count).argmax(1) + np.array([0, count])
    better = 2 * (max_log_likelihood - others.log_likelihood[best]) < Z_95**2 - 1e-3
    lines[:, :2] = np.where(better, others.line[:, best], lines[:, :2])
    return bool(better.any())
