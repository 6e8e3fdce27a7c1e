"""Profile-likelihood limits for the area and for sigma, all sought in one batch."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from analysis.stats.checks import Floats
from analysis.stats.newton import (
    ANGLE,
    DISTANCE,
    HIGHEST_ANGLE,
    LOWEST_ANGLE,
    Summit,
    climb,
    rough_line,
)
from analysis.stats.result import Z_95, Interval, interval
from analysis.stats.tables import Edges, Tables, select

_FARTHEST_DISTANCE = 8.0  # Phi of this is 1 to fifteen places.
_RIVAL_ANGLES = np.array([0.05, 0.45, np.pi / 2 - 0.45, np.pi / 2 - 0.05])
_TOLERANCE = 1e-7


def profile_limits(
    table: Tables, best: Summit, covariance: Floats, edges: Edges | None
) -> tuple[Interval, tuple[float, float | None] | None]:
    """Where the deviance rises by 1.96 squared, for the AUC and (given `edges`) for sigma."""
    equal_variance = edges is None
    height = float(best.log_likelihood[0])
    searches = [(DISTANCE, -_FARTHEST_DISTANCE), (DISTANCE, _FARTHEST_DISTANCE)]
    bounded = np.zeros(2, bool)
    if edges is not None:
        bounded = 2 * (height - edges.log_likelihood[:, 0]) > Z_95**2
        ends = (LOWEST_ANGLE, HIGHEST_ANGLE)
        searches += [(ANGLE, end) for end, wanted in zip(ends, bounded, strict=True) if wanted]
    held = np.array([parameter for parameter, _ in searches])
    far = np.array([end for _, end in searches])
    tables = select(table, np.zeros(len(held), int))
    lines = np.repeat(best.line, len(held), axis=1)
    centre = best.line[held, 0]
    reach = np.minimum(Z_95 * np.sqrt(covariance[held, held]), 0.6 * np.abs(far - centre))
    lines[held, np.arange(len(held))] += np.sign(far - centre) * np.minimum(reach, 1)
    for _ in range(4):
        lines = _search(tables, lines, held, centre, far, height, equal_variance)
        if equal_variance or not _adopt_rivals(table, lines, height):
            break
    auc_limits = interval(*ndtr(lines[DISTANCE, :2]))
    if equal_variance:
        return auc_limits, None
    sigmas = np.tan(lines[ANGLE])
    low, high = float(sigmas[2]) if bounded[0] else 0.0, float(sigmas[-1]) if bounded[1] else None
    return auc_limits, (low, high)


@np.errstate(all="ignore")  # A Newton guess that is not finite falls back on bisection.
def _search(
    tables: Tables,
    lines: Floats,
    held: NDArray[np.int_],
    inside: Floats,
    outside: Floats,
    height: float,
    equal_variance: bool,
) -> Floats:
    """Newton's method on the root of the deviance, which is nearly straight, inside a bracket."""
    where = held, np.arange(len(held))
    for _ in range(50):
        summit = climb(
            tables,
            lines,
            free_distance=held != DISTANCE,
            free_angle=(held != ANGLE) & (not equal_variance),
            tolerance=_TOLERANCE,
        )
        lines = summit.line
        value = lines[where]
        root = np.sqrt(2 * np.maximum(height - summit.log_likelihood, 0))
        inside = np.where(root < Z_95, value, inside)
        outside = np.where(root < Z_95, outside, value)
        guess = value + (root - Z_95) * root / summit.gradient[where]
        guess = np.clip(guess, value - 1, value + 1)
        trusted = (guess - inside) * (guess - outside) <= 0
        trusted &= (root > 0) & (guess != outside) | (np.abs(root - Z_95) < 1e-3)
        lines[where] = np.where(trusted, guess, (inside + outside) / 2)
        if (trusted & (np.abs(root - Z_95) < 1e-3) | (np.abs(inside - outside) < 1e-7)).all():
            break
    return lines


def _adopt_rivals(table: Tables, lines: Floats, height: float) -> bool:
    """Move each AUC limit to a quite different slope if that fits better, and say if one did.

    A low area can be reached by tilting the line either way, so the profile can have two branches.
    """
    count = len(_RIVAL_ANGLES)
    tables = select(table, np.zeros(2 * count, int))
    starts = rough_line(tables, np.tile(_RIVAL_ANGLES, 2))
    starts[DISTANCE] = np.repeat(lines[DISTANCE, :2], count)
    rivals = climb(tables, starts, free_distance=False, free_angle=True, tolerance=1e-3)
    winners = rivals.log_likelihood.reshape(2, count).argmax(1) + np.array([0, count])
    better = 2 * (height - rivals.log_likelihood[winners]) < Z_95**2 - 1e-3
    lines[:, :2] = np.where(better, rivals.line[:, winners], lines[:, :2])
    return bool(better.any())
