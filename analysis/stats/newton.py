"""Maximise the binormal likelihood of many count tables at once, by Newton's method.

The zROC is a line. It is described by its `distance` from the origin and its `angle`, and each
criterion by its `place` along it:

    noise cut  = place sin(angle) + distance cos(angle)
    signal cut = place cos(angle) - distance sin(angle)

so that AUC = Phi(distance), sigma = tan(angle) and mu = distance / cos(angle). The area is then a
parameter that a profile can hold, sigma = 0 and infinity lie at finite angles, and at a fixed
angle the log-likelihood is concave. A `line` stacks [places..., distance, angle] by table.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from analysis.stats.checks import Flags, Floats
from analysis.stats.result import Z_95
from analysis.stats.tables import Edges, Tables, select

DISTANCE, ANGLE = -2, -1
EQUAL_VARIANCE_ANGLE = np.pi / 4
LOWEST_ANGLE = 1e-3
HIGHEST_ANGLE = np.pi / 2 - LOWEST_ANGLE

_LARGEST_TURN = 0.25
_RIDGE = 1e-12  # Holds still a criterion that has no trials.
_MAX_EVALUATIONS = 150
_WIDEST_SIGMA = 100
_PLATEAU = 1e-5  # A climb that ends this near a limit in log-likelihood was only approaching it.


class Summit(NamedTuple):
    line: Floats
    log_likelihood: Floats
    gradient: Floats
    converged: Flags


class _Local(NamedTuple):
    """The gradient and observed information: a tridiagonal block for places, and its border."""

    log_likelihood: Floats
    gradient: Floats
    diagonal: Floats
    beside: Floats | None
    border: Floats
    corner: tuple[Floats, Floats, Floats]


def cuts_of(line: Floats) -> Floats:
    sin, cos = np.sin(line[ANGLE]), np.cos(line[ANGLE])
    places, distance = line[:DISTANCE], line[DISTANCE]
    return np.array([places * sin + distance * cos, places * cos - distance * sin])


def rough_line(tables: Tables, angle: Floats | float) -> Floats:
    """The line at this angle that passes nearest the observed points."""
    noise, signal = tables.rough_cuts()
    sin, cos = np.sin(angle), np.cos(angle)
    distance = (noise * cos - signal * sin).mean(0)
    return np.vstack([noise * sin + signal * cos, distance, np.broadcast_to(angle, distance.shape)])


def _local(tables: Tables, line: Floats) -> _Local:
    sin, cos = np.sin(line[ANGLE]), np.cos(line[ANGLE])
    cuts = cuts_of(line)
    log_likelihood, pull, diagonal, beside = tables.terms(cuts)
    swapped = cuts[::-1]
    # The information in the cuts, times a vector of ones and times the other class's cuts.
    shift, turn = diagonal, diagonal * swapped
    if beside is not None:
        shift = diagonal.copy()
        shift[:, :-1] += beside
        shift[:, 1:] += beside
        turn[:, :-1] += beside * swapped[:, 1:]
        turn[:, 1:] += beside * swapped[:, :-1]
    along, across = sin * pull[0] + cos * pull[1], cos * pull[0] - sin * pull[1]
    gradient = np.empty_like(line)
    gradient[:DISTANCE] = along
    gradient[DISTANCE] = across.sum(0)
    gradient[ANGLE] = (pull[0] * cuts[1] - pull[1] * cuts[0]).sum(0)
    sin2, cos2 = sin * sin, cos * cos
    return _Local(
        log_likelihood,
        gradient,
        sin2 * diagonal[0] + cos2 * diagonal[1] + _RIDGE,
        None if beside is None else sin2 * beside[0] + cos2 * beside[1],
        np.array([sin * cos * (shift[0] - shift[1]), sin * turn[0] - cos * turn[1] - across]),
        (
            (cos2 * shift[0] + sin2 * shift[1]).sum(0),
            (cos * turn[0] + sin * turn[1] + along).sum(0),
            (swapped * turn + pull * cuts).sum((0, 1)),
        ),
    )


def _solve_places(local: _Local, right: Floats) -> Floats:
    """Solve the tridiagonal block for right-hand sides [side, place, table] (Thomas's method)."""
    if local.beside is None:
        return right / local.diagonal
    pivots, solved = local.diagonal.copy(), right.copy()
    factors = np.empty_like(local.beside)
    for row, beside in enumerate(local.beside):
        factors[row] = factor = beside / pivots[row]
        pivots[row + 1] -= factor * beside
        solved[:, row + 1] -= factor * solved[:, row]
    solved /= pivots
    for row in reversed(range(len(factors))):
        solved[:, row] -= factors[row] * solved[:, row + 1]
    return solved


def _step(local: _Local, angle: Floats, free: Flags) -> Floats:
    """Newton's step, with the places and then the distance eliminated."""
    solved = _solve_places(local, np.concatenate([local.gradient[None, :DISTANCE], local.border]))
    explained = np.einsum("ikb,jkb->ijb", local.border, solved)
    pull, twist = local.gradient[DISTANCE:] - explained[:, 0]
    give = free[DISTANCE] / (np.abs(local.corner[0] - explained[0, 1]) + _RIDGE)
    coupling = local.corner[1] - explained[0, 2]
    # Only the angle can have the wrong curvature; its absolute value keeps the step uphill.
    stiffness = np.abs(local.corner[2] - explained[1, 2] - coupling * coupling * give) + _RIDGE
    turn = free[ANGLE] * (twist - coupling * give * pull) / stiffness
    step = np.empty_like(local.gradient)
    turn = np.maximum(turn, np.maximum(-_LARGEST_TURN, LOWEST_ANGLE - angle))
    step[ANGLE] = turn = np.minimum(turn, np.minimum(_LARGEST_TURN, HIGHEST_ANGLE - angle))
    step[DISTANCE] = give * (pull - coupling * turn)
    step[:DISTANCE] = solved[0] - solved[1] * step[DISTANCE] - solved[2] * turn
    return step


@np.errstate(all="ignore")  # A step too far may overflow; it is then refused and halved.
def climb(
    tables: Tables,
    line: Floats,
    *,
    free_angle: Flags | bool,
    free_distance: Flags | bool = True,
    tolerance: float = 1e-12,
) -> Summit:
    """Go uphill from `line` until a step promises less than `tolerance` in deviance."""
    size = line.shape[1]
    found = Summit(line.copy(), np.full(size, -np.inf), np.zeros_like(line), np.zeros(size, bool))
    free = np.empty((2, size), bool)
    free[DISTANCE], free[ANGLE] = free_distance, free_angle
    active = np.arange(size)
    height, step = np.full(size, -np.inf), np.zeros_like(line)
    for remaining in reversed(range(_MAX_EVALUATIONS)):
        trial = line + step
        local = _local(tables, trial)
        onward = _step(local, trial[ANGLE], free)
        promise = (onward * local.gradient).sum(0)
        better = (local.log_likelihood >= height * (1 + 1e-13)) & np.isfinite(promise)
        if better.all():
            line, step, height = trial, onward, local.log_likelihood
        else:
            line, step = np.where(better, trial, line), np.where(better, onward, 0.4 * step)
            height = np.where(better, local.log_likelihood, height)
        converged = better & (np.abs(promise) < tolerance) & np.isfinite(height)
        done = converged | (remaining == 0)
        if done.any():
            ended = active[done]
            found.line[:, ended] = line[:, done]
            found.log_likelihood[ended] = height[done]
            found.gradient[:, ended] = local.gradient[:, done]
            found.converged[ended] = converged[done]
            going = np.flatnonzero(~done)
            active, height, tables = active[going], height[going], select(tables, going)
            line, step, free = line.take(going, 1), step.take(going, 1), free.take(going, 1)
        if not active.size:
            break
    return found


def is_peak(summit: Summit, edges: Edges) -> Flags:
    """Whether a climb with sigma free found a real peak, which no limit beats significantly."""
    lead = np.nan_to_num(summit.log_likelihood) - edges.log_likelihood
    sigma = np.tan(summit.line[ANGLE])
    apart = ((np.abs(lead) > _PLATEAU) & (lead > -(Z_95**2) / 2)).all(0)
    peak: Flags = summit.converged & apart & (sigma < _WIDEST_SIGMA) & (sigma > 1 / _WIDEST_SIGMA)
    return peak


def information(tables: Tables, line: Floats) -> Floats:
    """The observed information of a batch of one, as a full matrix."""
    local = _local(tables, line)
    size = len(line)
    matrix = np.zeros((size, size))
    places = np.arange(size - 2)
    matrix[places, places] = local.diagonal[:, 0]
    if local.beside is not None:
        matrix[places[1:], places[:-1]] = local.beside[:, 0]
    matrix[DISTANCE:, :DISTANCE] = local.border[..., 0]
    matrix[[-2, -1, -1], [-2, -2, -1]] = np.concatenate(local.corner)
    return matrix + np.tril(matrix, -1).T


def fit_equal_variance(tables: Tables) -> tuple[Floats, Floats]:
    """Each table's distance and its standard error. The distance is NaN if the climb failed."""
    summit = climb(tables, rough_line(tables, EQUAL_VARIANCE_ANGLE), free_angle=False)
    local = _local(tables, summit.line)
    border = local.border[:1]
    remaining = local.corner[0] - (border * _solve_places(local, border)).sum((0, 1))
    distance = np.where(summit.converged, summit.line[DISTANCE], np.nan)
    return distance, np.maximum(remaining, _RIDGE) ** -0.5


def area_and_se(distance: Floats, distance_se: Floats) -> tuple[Floats, Floats]:
    """Phi(distance), with its standard error by the delta method."""
    density = np.exp(-distance * distance / 2) / np.sqrt(2 * np.pi)
    return ndtr(distance), density * distance_se


def area(line: Floats) -> Floats:
    auc: Floats = ndtr(line[DISTANCE])
    return auc
