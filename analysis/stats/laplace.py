"""The likelihood of a probit model with correlated random effects, by Laplace's approximation.

    P(yes) = Phi(eta),   eta = X beta + Z L u,   u ~ N(0, I) for each person
    log-likelihood = sum over people of  l(u*) - |u*|^2 / 2 - log det(I + A'WA) / 2

Here u* is the person's mode, A = Z L, and W is the expected information in eta, as in lme4's glmer
(Bates, Maechler, Bolker & Walker, 2015). People are independent, so each matrix is a small one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from analysis.stats.inputs import Floats

_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_STARTING_SD = 0.3
_SINGULAR_SD = 1e-3
_MODE_TOLERANCE = 1e-8
# In standard errors, since the optimiser starts from the information.
_TOLERANCE, _LOOSE_TOLERANCE = 1e-5, 1e-2


class CountRows(NamedTuple):
    """Rows of counts, with their fixed and random design. `person` runs from 0, without gaps."""

    person: NDArray[np.intp]
    fixed: Floats
    random: Floats
    yes: Floats
    no: Floats


class MixedFit(NamedTuple):
    """The fixed effects with their uncertainty, and the covariance of the random ones."""

    coefficients: Floats
    covariance: Floats
    """That of the coefficients, given the random effects' covariance."""
    robust_covariance: Floats
    """The same from the scatter of people's gradients G, as V G'G V (Liang & Zeger, 1986)."""
    random_covariance: Floats
    log_likelihood: float
    converged: bool
    singular: bool


class _Terms(NamedTuple):
    """Each row's log-likelihood, and its derivatives in eta."""

    log_likelihood: Floats
    score: Floats
    observed: Floats
    expected: Floats
    expected_slope: Floats


def _times(matrices: Floats, vectors: Floats) -> Floats:
    product: Floats = (matrices @ vectors[..., None])[..., 0]
    return product


class _People:
    """People with about as many rows each, padded with empty rows to [person, row, ...]."""

    def __init__(self, rows: CountRows, places: NDArray[np.intp]) -> None:
        self.fixed, self.random = rows.fixed[places], rows.random[places]
        self.yes, self.no = (
            np.where(places < 0, 0, count[places]) for count in (rows.yes, rows.no)
        )
        self.identity = np.eye(rows.random.shape[1])
        self.modes = np.zeros((len(places), len(self.identity)))

    def _terms(self, eta: Floats) -> _Terms:
        log_yes, log_no = log_ndtr(eta), log_ndtr(-eta)
        log_density = -0.5 * eta * eta - _LOG_ROOT_TWO_PI
        up, down = np.exp(log_density - log_yes), np.exp(log_density - log_no)
        expected = (self.yes + self.no) * up * down
        return _Terms(
            self.yes * log_yes + self.no * log_no,
            self.yes * up - self.no * down,
            self.yes * up * (up + eta) + self.no * down * (down - eta),
            expected,
            expected * (down - up - 2 * eta),
        )

    def _curvature(self, loadings: Floats, weights: Floats) -> Floats:
        return loadings.mT * weights[:, None] @ loadings + self.identity

    def _find_modes(self, offset: Floats, loadings: Floats) -> tuple[_Terms, Floats, Floats]:
        """Climb from the last modes, and return the terms, inverse curvature and heights there."""
        modes, step, best = self.modes, np.zeros_like(self.modes), np.full(len(offset), -np.inf)
        for _ in range(100):
            trial: Floats = modes + step
            terms = self._terms(offset + _times(loadings, trial))
            heights = terms.log_likelihood.sum(1) - (trial * trial).sum(1) / 2
            inverse: Any = np.linalg.inv(self._curvature(loadings, terms.observed))
            newton = _times(inverse, _times(loadings.mT, terms.score) - trial)
            better = heights >= best * (1 + 1e-10)
            modes, best = np.where(better[:, None], trial, modes), np.where(better, heights, best)
            step = np.where(better[:, None], newton, step / 2)
            if np.abs(step).max() < _MODE_TOLERANCE:
                break
        self.modes = modes
        return terms, np.asarray(inverse, float), best

    def evaluate(self, beta: Floats, root: Floats) -> tuple[float, Floats, Floats]:
        """Return the log-likelihood, each person's gradient in beta, and the gradient in L."""
        loadings = self.random @ root
        terms, inverse, heights = self._find_modes(self.fixed @ beta, loadings)
        expected = self._curvature(loadings, terms.expected)
        solved = loadings @ np.linalg.inv(expected)
        # The determinant moves with eta, both directly and through the modes.
        direct = -0.5 * terms.expected_slope * np.einsum("pri,pri->pr", solved, loadings)
        of_modes = _times(inverse, _times(loadings.mT, direct))
        total = terms.score + direct - terms.observed * _times(loadings, of_modes)
        by_root = (
            _times(self.random.mT, total).T @ self.modes
            + _times(self.random.mT, terms.score).T @ of_modes
            - (self.random.mT * terms.expected[:, None] @ solved).sum(0)
        )
        log_likelihood = heights.sum() - np.linalg.slogdet(expected).logabsdet.sum() / 2
        return float(log_likelihood), _times(self.fixed.mT, total), by_root

    def information(self, beta: Floats, root: Floats) -> tuple[Floats, Floats]:
        """Return X'PX and each person's Z'PZ, where P is the precision of the linearised model."""
        loadings = self.random @ root
        weights = self._find_modes(self.fixed @ beta, loadings)[0].expected
        inverse = np.linalg.inv(self._curvature(loadings, weights))

        def through_precision(design: Floats) -> tuple[Floats, Floats]:
            weighted = design * weights[..., None]
            explained = loadings * weights[..., None] @ inverse @ (loadings.mT @ weighted)
            return design, weighted - explained

        _, of_random = through_precision(self.random)
        of_fixed = np.tensordot(*through_precision(self.fixed), ((0, 1), (0, 1)))
        return np.asarray(of_fixed, float), self.random.mT @ of_random


def _batches(rows: CountRows) -> list[_People]:
    """Group people by their numbers of rows, so that padding at most doubles those."""
    sizes, order = np.bincount(rows.person), np.argsort(rows.person, kind="stable")
    starts, halvings = sizes.cumsum() - sizes, np.log2(sizes.max() / sizes).astype(int)
    batches = []
    for alike in (halvings == value for value in np.unique(halvings)):
        within = np.arange(sizes[alike].max())
        places = order.take(starts[alike, None] + within, mode="clip")
        batches.append(_People(rows, np.where(within < sizes[alike, None], places, -1)))
    return batches


def _basis(correlated: int, size: int) -> Floats:
    """Return L's terms as [parameter, row, column]. Effects past the correlated share one SD."""
    pairs = np.tril_indices(correlated)
    basis = np.zeros((len(pairs[0]) + (size > correlated), size, size))
    basis[np.arange(len(pairs[0])), *pairs] = 1
    basis[-1, np.arange(correlated, size), np.arange(correlated, size)] = 1
    return basis


def _inverse(information: Floats) -> Floats:
    """Invert the information. A direction that the data do not constrain gets a huge variance."""
    values, vectors = np.linalg.eigh(information)
    inverse: Floats = vectors / np.maximum(values, 1e-10) @ vectors.T
    return inverse


@np.errstate(all="ignore")  # A step too far may overflow; the line search then shortens it.
def fit(rows: CountRows, correlated: int | None = None) -> MixedFit:
    """Maximise the likelihood. Only the first `correlated` random effects covary freely."""
    from scipy.linalg import block_diag
    from scipy.optimize import minimize  # Slow to import.

    # On one scale, the same start and tolerances suit any units.
    fixed_scale, random_scale = (np.abs(design).max(0) for design in (rows.fixed, rows.random))
    rows = rows._replace(fixed=rows.fixed / fixed_scale, random=rows.random / random_scale)
    batches, count, size = _batches(rows), len(fixed_scale), len(random_scale)
    basis = _basis(size if correlated is None else correlated, size)

    def unpacked(parameters: Floats) -> tuple[Floats, Floats]:
        return parameters[:count], np.asarray(np.tensordot(parameters[count:], basis, 1), float)

    def information(parameters: Floats) -> tuple[Floats, Floats]:
        parts = [people.information(*unpacked(parameters)) for people in batches]
        of_fixed, of_random = zip(*parts, strict=True)
        return np.sum(of_fixed, 0), np.concatenate(of_random)

    def evaluate(parameters: Floats) -> tuple[float, Floats, Floats]:
        parts = [people.evaluate(*unpacked(parameters)) for people in batches]
        heights, by_beta, by_root = zip(*parts, strict=True)
        return sum(heights), np.concatenate(by_beta), np.sum(by_root, 0)

    start = np.r_[_starting_coefficients(rows), _STARTING_SD * basis.diagonal(0, 1, 2).any(1)]
    of_fixed, of_random = information(start)
    # Fisher's information in a covariance parameter: tr(P dV P dV) / 2.
    changes = of_random[:, None] @ (_STARTING_SD * (basis + basis.mT))
    of_basis = np.tensordot(changes, changes, ((0, 2, 3), (0, 3, 2))) / 2 + np.eye(len(basis))
    scale = np.linalg.cholesky(block_diag(_inverse(of_fixed), _inverse(of_basis)))

    def objective(steps: Floats) -> tuple[float, Floats]:
        height, by_beta, by_root = evaluate(start + scale @ steps)
        return -height, -np.r_[by_beta.sum(0), np.tensordot(basis, by_root, 2)] @ scale

    options = {"gtol": _TOLERANCE, "ftol": 0, "maxcor": 40, "maxiter": 2000}
    optimum: Any = minimize(objective, 0 * start, jac=True, method="L-BFGS-B", options=options)
    best = start + scale @ optimum.x
    beta, root = unpacked(best)
    covariance = _inverse(information(best)[0])
    influence = evaluate(best)[1] @ covariance / fixed_scale
    return MixedFit(
        beta / fixed_scale,
        covariance / np.outer(fixed_scale, fixed_scale),
        influence.T @ influence,
        root @ root.T / np.outer(random_scale, random_scale),
        -float(optimum.fun),
        bool(np.abs(optimum.jac).max() < _LOOSE_TOLERANCE),
        bool(np.linalg.svd(root, compute_uv=False).min() < _SINGULAR_SD),
    )


def _starting_coefficients(rows: CountRows) -> Floats:
    """Take a few steps of Fisher scoring, without the random effects."""
    beta, total = np.zeros(rows.fixed.shape[1]), rows.yes + rows.no
    for _ in range(3):
        eta = rows.fixed @ beta
        up, down = np.exp(-0.5 * eta * eta - _LOG_ROOT_TWO_PI - log_ndtr([eta, -eta]))
        information = rows.fixed.T * (total * up * down) @ rows.fixed
        beta += _inverse(information) @ ((rows.yes * up - rows.no * down) @ rows.fixed)
    return beta
