"""Probit regression with a lapse rate: P(yes) = lapse / 2 + (1 - lapse) Phi(design @ weights)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, xlogy

from analysis.stats.inputs import Floats
from analysis.stats.result import Z_95

MAX_LAPSE_RATE = 0.5
_FARTHEST_LOG_RATIO = 4.0
_ROOT_TWO_PI = np.sqrt(2 * np.pi)
_SMALLEST = 1e-150  # Its reciprocal can still be squared.


class BinomialData(NamedTuple):
    """Counts of yes and no for each row of a design matrix. `offset` adds to design @ weights."""

    design: Floats
    yes: Floats
    no: Floats
    offset: Floats | float = 0.0

    def saturated(self) -> float:
        """Return the log-likelihood of a model that fits every row exactly."""
        total = self.yes + self.no
        return float((xlogy(self.yes, self.yes / total) + xlogy(self.no, self.no / total)).sum())


class Probit(NamedTuple):
    """A fit, whose `parameters` are the weights followed by the lapse rate."""

    parameters: Floats
    log_likelihood: float
    converged: bool


class _Point(NamedTuple):
    """The model at one set of parameters, for each row of the data."""

    parameters: Floats
    eta: Floats
    phi: Floats
    """Phi(eta), which is P(yes) without lapses."""
    p_yes: Floats
    p_no: Floats
    log_likelihood: float


def _evaluate(data: BinomialData, parameters: Floats) -> _Point:
    eta, lapse = data.design @ parameters[:-1] + data.offset, float(parameters[-1])
    guess, phi = max(lapse / 2, _SMALLEST), ndtr(eta)
    p_yes, p_no = guess + (1 - lapse) * phi, guess + (1 - lapse) * ndtr(-eta)
    log_likelihood = float(data.yes @ np.log(p_yes) + data.no @ np.log(p_no))
    return _Point(parameters, eta, phi, p_yes, p_no, log_likelihood)


def _jacobian(data: BinomialData, point: _Point) -> tuple[Floats, Floats]:
    """Return the normal density, and the derivative of P(yes) in each parameter."""
    density = np.exp(-point.eta * point.eta / 2) / _ROOT_TWO_PI
    jacobian = np.empty((len(density), len(point.parameters)))
    jacobian[:, :-1] = data.design * ((1 - point.parameters[-1]) * density)[:, None]
    jacobian[:, -1] = 0.5 - point.phi
    return density, jacobian


def _step(data: BinomialData, point: _Point, free_lapse: bool) -> tuple[Floats, float]:
    """Return Newton's step, kept ascending and within the lapse rate's range, and its gain."""
    design, lapse = data.design, float(point.parameters[-1])
    density, jacobian = _jacobian(data, point)
    p_gradient = data.yes / point.p_yes - data.no / point.p_no
    gradient = p_gradient @ jacobian
    matrix = jacobian.T * (data.yes / point.p_yes**2 + data.no / point.p_no**2) @ jacobian
    bending = design.T * (p_gradient * (1 - lapse) * point.eta * density) @ design
    values, vectors = np.linalg.eigh(matrix[:-1, :-1] + bending)
    inverse = vectors / (np.abs(values) + 1e-12) @ vectors.T
    step, remaining = np.zeros(len(gradient)), gradient[:-1]
    if free_lapse:
        coupling = matrix[-1, :-1] + (p_gradient * density) @ design
        solved = coupling @ inverse
        curvature = abs(matrix[-1, -1] - solved @ coupling) + 1e-12
        change = (gradient[-1] - solved @ remaining) / curvature
        # Never all the way to 0, where one stray answer makes the curvature too large to move on.
        step[-1] = min(max(change, -0.95 * lapse), MAX_LAPSE_RATE - lapse, 0.1)
        remaining = remaining - coupling * step[-1]
    step[:-1] = inverse @ remaining
    return step, float(step @ gradient)


def maximise(
    data: BinomialData, start: Floats, free_lapse: bool, tolerance: float = 1e-11
) -> Probit:
    """Climb from `start`, halving any step that falls, until the gain is under `tolerance`."""
    point = _evaluate(data, start)
    for _ in range(100):
        step, expected_gain = _step(data, point, free_lapse)
        if expected_gain < tolerance:
            return Probit(point.parameters, point.log_likelihood, True)
        if (longest := np.abs(step).max()) > 2:
            step /= max(1, longest / (2 + np.abs(point.parameters).max()))
        for _ in range(30):
            reached = _evaluate(data, point.parameters + step)
            if reached.log_likelihood >= point.log_likelihood * (1 + 1e-13):
                break
            step /= 2
        else:
            break
        point = reached
    return Probit(point.parameters, point.log_likelihood, False)


def fit(data: BinomialData, lapse_rate: float | None) -> Probit:
    """Fit with a given lapse rate or a free one. Lapses allow several maxima, hence the starts."""
    plain = maximise(data, np.zeros(data.design.shape[1] + 1), free_lapse=False)
    if lapse_rate == 0:
        return plain
    free = lapse_rate is None
    starts = [
        np.append(plain.parameters[:-1] * steeper, lapse if lapse_rate is None else lapse_rate)
        for steeper, lapse in ((1.1, 0.02), (2, 0.1))
    ]
    best = max(
        (maximise(data, start, free) for start in starts), key=lambda fit: fit.log_likelihood
    )
    return plain if free and plain.log_likelihood > best.log_likelihood - 1e-8 else best


def slope_limit(data: BinomialData, best: Probit, free_lapse: bool, first_guess: float) -> float:
    """Return a 95% profile limit of the last weight, as the log of its ratio to the estimate.

    The sign of `first_guess` picks the side. It is infinite if the data set no limit there.
    """
    inside, outside, log_ratio = 0.0, None, float(np.clip(first_guess, -1, 1))
    last, last_root = 0.0, 0.0
    start = np.delete(best.parameters, -2)
    for _ in range(40):
        offset = data.design[:, -1] * best.parameters[-2] * np.exp(log_ratio)
        start[:-1] *= np.exp(log_ratio - last)
        if free_lapse:
            start[-1] = max(start[-1], 0.01)
        held = maximise(
            BinomialData(data.design[:, :-1], data.yes, data.no, offset), start, free_lapse, 1e-5
        )
        start = held.parameters.copy()
        root = float(np.sqrt(2 * max(best.log_likelihood - held.log_likelihood, 0)))
        if abs(root - Z_95) < 2e-3:
            break
        inside, outside = (log_ratio, outside) if root < Z_95 else (inside, log_ratio)
        if abs(inside) > _FARTHEST_LOG_RATIO:
            return float(np.copysign(np.inf, inside))
        # The secant through the last two roots of the deviance, unless it leaves the bracket.
        far = 2 * inside if outside is None else outside
        guess = log_ratio + (Z_95 - root) * (log_ratio - last) / (root - last_root or 1e-12)
        last, last_root = log_ratio, root
        log_ratio = guess if (guess - inside) * (guess - far) < 0 else (inside + far) / 2
    return log_ratio


def covariance(data: BinomialData, parameters: Floats, free_lapse: bool) -> Floats:
    """Return the inverse of the expected information, as for a generalised linear model.

    A direction that the data do not constrain gets a huge variance.
    """
    point = _evaluate(data, parameters)
    size = len(parameters) if free_lapse else len(parameters) - 1
    jacobian = _jacobian(data, point)[1][:, :size]
    values, vectors = np.linalg.eigh(
        jacobian.T * ((data.yes + data.no) / (point.p_yes * point.p_no)) @ jacobian
    )
    result = np.zeros((len(parameters), len(parameters)))
    result[:size, :size] = vectors / np.maximum(values, 1e-14) @ vectors.T
    return result
