"""Probit regression with a lapse rate: P(yes) = lapse / 2 + (1 - lapse) Phi(design @ weights)."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, xlogy

from analysis.stats.inputs import Floats
from analysis.stats.result import Z_95

MAX_LAPSE_RATE = 0.5
_FARTHEST_LOG_RATIO = 4.0
_SMALLEST = 1e-150  # Its reciprocal can still be squared.


class BinomialData(NamedTuple):
    design: Floats
    yes: Floats
    no: Floats
    offset: Floats | float = 0.0

    def saturated(self) -> float:
        total = self.yes + self.no
        return float((xlogy(self.yes, self.yes / total) + xlogy(self.no, self.no / total)).sum())


class Probit(NamedTuple):
    """`parameters` are the weights followed by the lapse rate."""

    parameters: Floats
    log_likelihood: float
    converged: bool


def _probabilities(data: BinomialData, parameters: Floats) -> tuple[Floats, Floats, Floats]:
    eta, lapse = data.design @ parameters[:-1] + data.offset, parameters[-1]
    guess = max(lapse / 2, _SMALLEST)
    return eta, guess + (1 - lapse) * ndtr(eta), guess + (1 - lapse) * ndtr(-eta)


def _jacobian(data: BinomialData, eta: Floats, lapse: float) -> tuple[Floats, Floats]:
    """The normal density, and the derivative of P(yes) in each parameter."""
    density = np.exp(-eta * eta / 2) / np.sqrt(2 * np.pi)
    by_weights = data.design * ((1 - lapse) * density)[:, None]
    return density, np.column_stack([by_weights, 0.5 - ndtr(eta)])


def _log_likelihood(data: BinomialData, parameters: Floats) -> float:
    _, p_yes, p_no = _probabilities(data, parameters)
    return float(data.yes @ np.log(p_yes) + data.no @ np.log(p_no))


def _step(data: BinomialData, parameters: Floats, free_lapse: bool) -> tuple[Floats, float]:
    """Newton's step, kept ascending and within the lapse rate's range, and its expected gain."""
    lapse = parameters[-1]
    eta, p_yes, p_no = _probabilities(data, parameters)
    density, jacobian = _jacobian(data, eta, lapse)
    p_gradient = data.yes / p_yes - data.no / p_no
    gradient = p_gradient @ jacobian
    matrix = jacobian.T * (data.yes / p_yes**2 + data.no / p_no**2) @ jacobian
    matrix[:-1, :-1] += data.design.T * (p_gradient * (1 - lapse) * eta * density) @ data.design
    coupling = matrix[-1, :-1] + (p_gradient * density) @ data.design
    values, vectors = np.linalg.eigh(matrix[:-1, :-1])
    inverse = vectors / (np.abs(values) + 1e-12) @ vectors.T
    change = 0.0
    if free_lapse:
        curvature = abs(matrix[-1, -1] - coupling @ inverse @ coupling) + 1e-12
        change = (gradient[-1] - coupling @ inverse @ gradient[:-1]) / curvature
        # Never all the way to 0, where one stray answer makes the curvature too large to move on.
        change = min(max(change, -0.95 * lapse), MAX_LAPSE_RATE - lapse, 0.1)
    step = np.append(inverse @ (gradient[:-1] - coupling * change), change)
    return step, float(step @ gradient)


def maximise(
    data: BinomialData, start: Floats, free_lapse: bool, tolerance: float = 1e-11
) -> Probit:
    parameters, log_likelihood = start, _log_likelihood(data, start)
    for _ in range(100):
        step, expected_gain = _step(data, parameters, free_lapse)
        if expected_gain < tolerance:
            return Probit(parameters, log_likelihood, True)
        step /= max(1, np.abs(step).max() / (2 + np.abs(parameters).max()))
        for _ in range(30):
            reached = _log_likelihood(data, parameters + step)
            if reached >= log_likelihood * (1 + 1e-13):
                break
            step /= 2
        else:
            break
        parameters, log_likelihood = parameters + step, reached
    return Probit(parameters, log_likelihood, False)


def fit(data: BinomialData, lapse_rate: float | None) -> Probit:
    """The best of the plain probit and fits started from it: lapses allow several maxima."""
    plain = maximise(data, np.zeros(data.design.shape[1] + 1), free_lapse=False)
    if lapse_rate == 0:
        return plain
    free = lapse_rate is None
    starts = [
        np.append(plain.parameters[:-1] * steeper, lapse if lapse_rate is None else lapse_rate)
        for steeper, lapse in ((1.1, 0.02), (2, 0.1))
    ]
    best = max((maximise(data, start, free) for start in starts), key=lambda f: f.log_likelihood)
    return plain if free and plain.log_likelihood > best.log_likelihood - 1e-8 else best


def slope_limit(data: BinomialData, best: Probit, free_lapse: bool, first_guess: float) -> float:
    """A 95% profile limit of the last weight, as the log of its ratio to the estimate.

    The sign of `first_guess` picks the side. Infinite if the data set no limit there.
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
    """The inverse of the expected information, as for a generalised linear model.

    A direction that the data do not constrain gets a huge variance.
    """
    eta, p_yes, p_no = _probabilities(data, parameters)
    _, jacobian = _jacobian(data, eta, parameters[-1])
    size = len(parameters) if free_lapse else len(parameters) - 1
    jacobian = jacobian[:, :size]
    values, vectors = np.linalg.eigh(
        jacobian.T * ((data.yes + data.no) / (p_yes * p_no)) @ jacobian
    )
    result = np.zeros((len(parameters), len(parameters)))
    result[:size, :size] = vectors / np.maximum(values, 1e-14) @ vectors.T
    return result
