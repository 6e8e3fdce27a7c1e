"""Coverage of the 95% intervals, and bias of the AUC estimators, on simulated listeners.

The listener has d' = 1.6 and makes 30% of the optimal criterion shift at 5:1 payoffs. Sampling is
random: three conditions of 48 signal and 48 noise trials, or 144 of each on a six-point scale.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.special import ndtr

from analysis import stats

D_PRIME = 1.6
TRIALS = 48
CRITERIA = D_PRIME / 2 + 0.3 * np.log([1 / 5, 1, 5]) / D_PRIME
RATING_CUTS = D_PRIME / 2 + np.array([-np.inf, -1.2, -0.6, 0, 0.6, 1.2, np.inf])
TRUE_AUC = ndtr(D_PRIME / np.sqrt(2))


def one_listener(rng):
    """Yield each estimator's name, estimate and interval."""
    hits, alarms = (rng.binomial(TRIALS, ndtr(mean - CRITERIA)) for mean in (D_PRIME, 0))
    counts = hits, TRIALS - hits, alarms, TRIALS - alarms
    scores = [rng.normal(mean, 1, 3 * TRIALS) for mean in (0, D_PRIME)]
    ratings = [np.histogram(values, RATING_CUTS)[0] for values in scores]
    seed = int(rng.integers(2**32))
    for name, fit, method, resample in (
        ("conditions, equal variance", stats.fit_roc(*counts), "profile", True),
        ("conditions, unequal", stats.fit_roc(*counts, equal_variance=False), "profile", False),
        ("ratings, equal variance", stats.fit_rating_roc(*ratings), "profile", False),
        ("ratings, unequal", stats.fit_rating_roc(*ratings, equal_variance=False), "profile", True),
        ("ratings, empirical", stats.empirical_rating_roc(*ratings), "DeLong", True),
        ("scores, empirical", stats.empirical_roc(*scores), "DeLong", False),
    ):
        yield f"{name}, {method}", fit.auc, fit.auc_ci
        if resample:
            yield f"{name}, bootstrap", fit.auc, fit.bootstrap(1000, seed=seed).auc_ci
    yield "conditions, trapezoid", stats.trapezoid_auc(*counts), None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=2000)
    listeners = parser.parse_args().listeners
    rng = np.random.default_rng(1)
    results = defaultdict(list)
    for _ in range(listeners):
        for name, estimate, limits in one_listener(rng):
            if estimate is not None:
                results[name].append((estimate, *(limits or (np.nan, np.nan))))
    noise, signal = (np.diff(ndtr(RATING_CUTS - mean)) for mean in (0, D_PRIME))
    rated_area = signal @ (noise.cumsum() - noise / 2)
    print(f"{listeners} simulated listeners, true AUC {TRUE_AUC:.4f}")
    print(f"{'estimator, interval':40}{'estimated':>10}{'bias':>9}{'SD':>8}{'coverage':>16}")
    for name, rows in results.items():
        estimates, low, high = np.transpose(rows)
        target = rated_area if name.startswith("ratings, empirical") else TRUE_AUC
        covered = np.mean((low <= target) & (target <= high))
        error = np.sqrt(covered * (1 - covered) / len(rows))
        coverage = "" if np.isnan(low).all() else f"{covered:.1%} ± {error:.1%}"
        print(
            f"{name:40}{len(rows) / listeners:10.1%}{estimates.mean() - TRUE_AUC:+9.4f}"
            f"{estimates.std():8.4f}{coverage:>16}"
        )
    print("Figures are over the listeners with an estimate; ± is one Monte Carlo standard error.")
    print(f"Empirical rating intervals are judged against the scale's own area, {rated_area:.4f}.")


if __name__ == "__main__":
    main()
