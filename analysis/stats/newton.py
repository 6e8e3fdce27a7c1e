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

from analysis.stats.inputs import Flags, Floats
from analysis.stats.likelihoods import CountTables, StepRocs, select
from analysis.stats.result import Z_95

DISTANCE, ANGLE = -2, -1
EQUAL_VARIANCE_ANGLE = np.pi / 4
LOWEST_ANGLE = 1e-3
HIGHEST_ANGLE = np.pi / 2 - LOWEST_ANGLE

_LARGEST_ANGLE_STEP = 0.25
_RIDGE = 1e-12  # Keeps a criterion that has no trials from moving.
_MAX_EVALUATIONS, _SLOW_EVALUATIONS = 150, 25
_WIDEST_SIGMA = 100
_NEAR_LIMIT = 1e-5  # A fit this near a limit in log-likelihood was only approaching it.


class Optimum(NamedTuple):
    line: Floats
    log_likelihood: Floats
    gradient: Floats
    converged: Flags


class _Derivatives(NamedTuple):
    """The gradient and observed information: a tridiagonal block for places, and its border."""

    log_likelihood: Floats
    gradient: Floats
    diagonal: Floats
    off_diagonal: Floats | None
    border: Floats
    corner: tuple[Floats, Floats, Floats]


def cuts_of(line: Floats) -> Floats:
    sin, cos = np.sin(line[ANGLE]), np.cos(line[ANGLE])
    places, distance = line[:DISTANCE], line[DISTANCE]
    return np.array([places * sin + distance * cos, places * cos - distance * sin])


def starting_line(tables: CountTables, angle: Floats | float) -> Floats:
    """The line at this angle that passes nearest the observed points."""
    noise, signal = tables.starting_cuts()
    sin, cos = np.sin(angle), np.cos(angle)
    distance = (noise * cos - signal * sin).mean(0)
    return np.vstack([noise * sin + signal * cos, distance, np.broadcast_to(angle, distance.shape)])


def _derivatives(tables: CountTables, line: Floats) -> _Derivatives:
    sin, cos = np.sin(line[ANGLE]), np.cos(line[ANGLE])
    cuts = cuts_of(line)
    log_likelihood, cut_gradient, diagonal, off_diagonal = tables.terms(cuts)
    swapped = cuts[::-1]
    # The information in the cuts, times a vector of ones and times the other class's cuts.
    times_ones, times_cuts = diagonal, diagonal * swapped
    if off_diagonal is not None:
        times_ones = diagonal.copy()
        times_ones[:, :-1] += off_diagonal
        times_ones[:, 1:] += off_diagonal
        times_cuts[:, :-1] += off_diagonal * swapped[:, 1:]
        times_cuts[:, 1:] += off_diagonal * swapped[:, :-1]
    along = sin * cut_gradient[0] + cos * cut_gradient[1]
    across = cos * cut_gradient[0] - sin * cut_gradient[1]
    gradient = np.empty_like(line)
    gradient[:DISTANCE] = along
    gradient[DISTANCE] = across.sum(0)
    gradient[ANGLE] = (cut_gradient[0] * cuts[1] - cut_gradient[1] * cuts[0]).sum(0)
    with_distance = sin * cos * (times_ones[0] - times_ones[1])
    with_angle = sin * times_cuts[0] - cos * times_cuts[1] - across
    sin2, cos2 = sin * sin, cos * cos
    return _Derivatives(
        log_likelihood,
        gradient,
        sin2 * diagonal[0] + cos2 * diagonal[1] + _RIDGE,
        None if off_diagonal is None else sin2 * off_diagonal[0] + cos2 * off_diagonal[1],
        np.array([with_distance, with_angle]),
        (
            (cos2 * times_ones[0] + sin2 * times_ones[1]).sum(0),
            (cos * times_cuts[0] + sin * times_cuts[1] + along).sum(0),
            (swapped * times_cuts + cut_gradient * cuts).sum((0, 1)),
        ),
    )


def _solve_places(local: _Derivatives, right: Floats) -> Floats:
    """Solve the tridiagonal block for right-hand sides [side, place, table] (Thomas's method)."""
    if local.off_diagonal is None:
        return right / local.diagonal
    pivots, solved = local.diagonal.copy(), right.copy()
    factors = np.empty_like(local.off_diagonal)
    for row, off_diagonal in enumerate(local.off_diagonal):
        factors[row] = factor = off_diagonal / pivots[row]
        pivots[row + 1] -= factor * off_diagonal
        solved[:, row + 1] -= factor * solved[:, row]
    solved /= pivots
    for row in reversed(range(len(factors))):
        solved[:, row] -= factors[row] * solved[:, row + 1]
    return solved


def _step(local: _Derivatives, angle: Floats, free: Flags) -> Floats:
    """Newton's step, with the places and then the distance eliminated."""
    solved = _solve_places(local, np.concatenate([local.gradient[None, :DISTANCE], local.border]))
    explained = np.einsum("ikb,jkb->ijb", local.border, solved)
    distance_gradient, angle_gradient = local.gradient[DISTANCE:] - explained[:, 0]
    inverse_curvature = free[DISTANCE] / (np.abs(local.corner[0] - explained[0, 1]) + _RIDGE)
    coupling = local.corner[1] - explained[0, 2]
    # Only the angle's curvature can be negative. Its absolute value keeps the likelihood rising.
    curvature = np.abs(local.corner[2] - explained[1, 2] - coupling * coupling * inverse_curvature)
    angle_gradient -= coupling * inverse_curvature * distance_gradient
    angle_step = free[ANGLE] * angle_gradient / (curvature + _RIDGE)
    step = np.empty_like(local.gradient)
    angle_step = np.maximum(angle_step, np.maximum(-_LARGEST_ANGLE_STEP, LOWEST_ANGLE - angle))
    angle_step = np.minimum(angle_step, np.minimum(_LARGEST_ANGLE_STEP, HIGHEST_ANGLE - angle))
    step[ANGLE] = angle_step
    step[DISTANCE] = inverse_curvature * (distance_gradient - coupling * angle_step)
    step[:DISTANCE] = solved[0] - solved[1] * step[DISTANCE] - solved[2] * angle_step
    return step


@np.errstate(all="ignore")  # A step too far may overflow; it is then refused and shortened.
def maximise(
    tables: CountTables,
    line: Floats,
    *,
    free_angle: Flags | bool,
    free_distance: Flags | bool = True,
    tolerance: float = 1e-12,
    to_beat: Floats | None = None,
) -> Optimum:
    """Step from `line` until the expected fall in deviance is under `tolerance`.

    A slow fit that is still under its log-likelihood `to_beat` is given up.
    """
    size = line.shape[1]
    found = Optimum(line.copy(), np.full(size, -np.inf), np.zeros_like(line), np.zeros(size, bool))
    free = np.empty((2, size), bool)
    free[DISTANCE], free[ANGLE] = free_distance, free_angle
    active = np.arange(size)
    log_likelihood, step = np.full(size, -np.inf), np.zeros_like(line)
    for remaining in reversed(range(_MAX_EVALUATIONS)):
        trial = line + step
        local = _derivatives(tables, trial)
        next_step = _step(local, trial[ANGLE], free)
        expected_gain = (next_step * local.gradient).sum(0)
        better = (local.log_likelihood >= log_likelihood * (1 + 1e-13)) & np.isfinite(expected_gain)
        if better.all():
            line, step, log_likelihood = trial, next_step, local.log_likelihood
        else:
            line, step = np.where(better, trial, line), np.where(better, next_step, 0.4 * step)
            log_likelihood = np.where(better, local.log_likelihood, log_likelihood)
        converged = better & (np.abs(expected_gain) < tolerance) & np.isfinite(log_likelihood)
        done = converged | (remaining == 0)
        if to_beat is not None and remaining < _MAX_EVALUATIONS - _SLOW_EVALUATIONS:
            done |= log_likelihood < to_beat[active] + _NEAR_LIMIT
        if done.any():
            ended = active[done]
            found.line[:, ended] = line[:, done]
            found.log_likelihood[ended] = log_likelihood[done]
            found.gradient[:, ended] = local.gradient[:, done]
            found.converged[ended] = converged[done]
            unfinished = np.flatnonzero(~done)
            active, log_likelihood, tables = (
                active[unfinished],
                log_likelihood[unfinished],
                select(tables, unfinished),
            )
            line, step, free = (
                line.take(unfinished, 1),
                step.take(unfinished, 1),
                free.take(unfinished, 1),
            )
        if not active.size:
            break
    return found


def is_maximum(optimum: Optimum, step_rocs: StepRocs) -> Flags:
    """Whether a fit with sigma free is a local maximum, and no limit is significantly better."""
    gain = np.nan_to_num(optimum.log_likelihood) - step_rocs.log_likelihood
    sigma = np.tan(optimum.line[ANGLE])
    apart = ((np.abs(gain) > _NEAR_LIMIT) & (gain > -(Z_95**2) / 2)).all(0)
    found: Flags = optimum.converged & apart & (sigma < _WIDEST_SIGMA) & (sigma > 1 / _WIDEST_SIGMA)
    return found


def information(tables: CountTables, line: Floats) -> Floats:
    """The observed information of a batch of one, as a full matrix."""
    local = _derivatives(tables, line)
    size = len(line)
    matrix = np.zeros((size, size))
    places = np.arange(size - 2)
    matrix[places, places] = local.diagonal[:, 0]
    if local.off_diagonal is not None:
        matrix[places[1:], places[:-1]] = local.off_diagonal[:, 0]
    matrix[DISTANCE:, :DISTANCE] = local.border[..., 0]
    matrix[[-2, -1, -1], [-2, -2, -1]] = np.concatenate(local.corner)
    return matrix + np.tril(matrix, -1).T


def fit_equal_variance(tables: CountTables) -> tuple[Floats, Floats]:
    """Each table's distance and its standard error. The distance is NaN if the fit failed."""
    optimum = maximise(tables, starting_line(tables, EQUAL_VARIANCE_ANGLE), free_angle=False)
    local = _derivatives(tables, optimum.line)
    border = local.border[:1]
    remaining = local.corner[0] - (border * _solve_places(local, border)).sum((0, 1))
    distance = np.where(optimum.converged, optimum.line[DISTANCE], np.nan)
    return distance, np.maximum(remaining, _RIDGE) ** -0.5


def area_and_se(distance: Floats, distance_se: Floats) -> tuple[Floats, Floats]:
    """Phi(distance), with its standard error by the delta method."""
    density = np.exp(-distance * distance / 2) / np.sqrt(2 * np.pi)
    return ndtr(distance), density * distance_se


def area(line: Floats) -> Floats:
    auc: Floats = ndtr(line[DISTANCE])
    return auc
