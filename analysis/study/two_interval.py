"""Conditions whose trials are choices between two intervals.

They are counted as yes/no trials, with one interval as the signal. Two sounds give sqrt(2) times
the d' of one, so every d' is put back on the scale of one (Macmillan & Creelman, 2005, chapter 7).
"""

import math
from dataclasses import replace

import pandas as pd

from analysis import stats
from analysis.study.counts import outcome_counts

TO_ONE_SOUND = 1 / math.sqrt(2)
NO_ROC = "Two-interval trials have no ROC of one sound. Their accuracy estimates its area."


def accuracy_of(trials: pd.DataFrame) -> stats.TwoInterval:
    hits, misses, false_alarms, rejections = outcome_counts(trials)[:, 0].tolist()
    return stats.two_interval(hits + rejections, hits + misses + false_alarms + rejections)


def rescaled_rates(rates: stats.Rates) -> stats.Rates:
    """d' = (z(H) - z(F)) / sqrt 2, which a bias toward one interval does not lower."""
    if rates.d_prime is None or rates.d_prime_se is None:
        return rates
    d_prime, se = rates.d_prime * TO_ONE_SOUND, rates.d_prime_se * TO_ONE_SOUND
    return replace(rates, d_prime=d_prime, d_prime_se=se)


def rescaled_meta_d(fit: stats.MetaD) -> stats.MetaD:
    """The M-ratio is the same on either scale."""
    if fit.d_prime is None or fit.meta_d_prime is None or fit.meta_d_prime_ci is None:
        return fit
    d_prime, meta, low, high = (
        each * TO_ONE_SOUND for each in (fit.d_prime, fit.meta_d_prime, *fit.meta_d_prime_ci)
    )
    return replace(fit, d_prime=d_prime, meta_d_prime=meta, meta_d_prime_ci=(low, high))
