"""Ideal observers, and efficiency against them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr, owens_t

from analysis.formatting import fixed
from analysis.plots.on_axes import draw
from analysis.plots.plot import AUTO, Line
from analysis.stats import inputs
from analysis.stats.inputs import Floats, Values
from analysis.stats.result import Result, reversal_warnings
from analysis.stats.roc_result import binormal_curve, roc_plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class IdealObserver(Result):
    """Someone who knows each level exactly, and says yes above a criterion.

    With unequal spreads, also saying yes far out on the other side does a little better:
    that is `likelihood_ratio_auc`.
    """

    noise_mean: float
    noise_sd: float
    signal_mean: float
    signal_sd: float
    auc: float
    d_a: float
    likelihood_ratio_auc: float

    def hit_rate(self, criterion: float) -> float:
        level = inputs.scalar(criterion, "criterion")
        return float(ndtr((self.signal_mean - level) / self.signal_sd))

    def false_alarm_rate(self, criterion: float) -> float:
        level = inputs.scalar(criterion, "criterion")
        return float(ndtr((self.noise_mean - level) / self.noise_sd))

    def _standard(self) -> tuple[float, float]:
        """Return mu and sigma, in the noise's standard deviations."""
        return (self.signal_mean - self.noise_mean) / self.noise_sd, self.signal_sd / self.noise_sd

    def criterion(self, beta: float = 1.0) -> float | None:
        """Return the level at which the likelihood ratio rises through beta, if it ever does."""
        mu, sigma = self._standard()
        # In noise SDs: (sigma^2 - 1) x^2 + 2 mu x - constant = 0. This form of its rising root
        # stays exact as sigma nears 1.
        constant = mu**2 + 2 * sigma**2 * np.log(sigma * inputs.positive(beta, "beta"))
        discriminant = mu**2 + (sigma**2 - 1) * constant
        if discriminant <= 0 or (sigma == 1 and mu <= 0):
            return None
        root = np.sqrt(discriminant)
        x = constant / (mu + root) if mu > 0 else (root - mu) / (sigma**2 - 1)
        return float(self.noise_mean + self.noise_sd * x)

    def curve(self, false_alarm_rates: Values | None = None) -> tuple[Floats, Floats]:
        """Return the false-alarm and hit rates as the criterion moves."""
        return binormal_curve(*self._standard(), false_alarm_rates)

    def plot(self, ax: Axes) -> Axes:
        label = f"Ideal observer, AUC {fixed(self.auc, 3)}"
        return draw(roc_plot([Line(*self.curve(), AUTO, label=label)]), ax)


def ideal_observer(
    noise_mean: float, noise_sd: float, signal_mean: float, signal_sd: float
) -> IdealObserver:
    """Describe the ideal observer of two normal distributions of level.

    AUC = Phi(z), with z = (signal mean - noise mean) / sqrt(noise SD^2 + signal SD^2).
    The likelihood-ratio area is that of the proper binormal ROC (Metz & Pan, 1999), here
    1 - 2 T(z, 2 sigma / |1 - sigma^2|) with Owen's T.
    """
    noise_mean = inputs.scalar(noise_mean, "noise_mean")
    signal_mean = inputs.scalar(signal_mean, "signal_mean")
    noise_sd = inputs.positive(noise_sd, "noise_sd")
    signal_sd = inputs.positive(signal_sd, "signal_sd")
    z, sigma = (signal_mean - noise_mean) / np.hypot(noise_sd, signal_sd), signal_sd / noise_sd
    best = ndtr(abs(z)) if sigma == 1 else 1 - 2 * owens_t(z, 2 * sigma / abs(1 - sigma**2))
    return IdealObserver(
        warnings=reversal_warnings(float(ndtr(z))),
        noise_mean=noise_mean,
        noise_sd=noise_sd,
        signal_mean=signal_mean,
        signal_sd=signal_sd,
        auc=float(ndtr(z)),
        d_a=float(np.sqrt(2) * z),
        likelihood_ratio_auc=float(best),
    )


def ideal_tone_d_prime(e_over_n0_db: float) -> float:
    """Return sqrt(2 E/N0), the best d' for a signal that is known exactly, in white noise.

    The argument is 10 log10(E/N0), with N0 the one-sided noise power per hertz (Peterson,
    Birdsall & Fox, 1954).
    """
    return float(np.sqrt(2 * 10 ** (inputs.scalar(e_over_n0_db, "e_over_n0_db") / 10)))


def efficiency(d_prime: float, ideal_d_prime: float) -> float | None:
    """Return (d' / ideal d')^2 (Tanner & Birdsall, 1958).

    Below chance it is None, since squaring would hide the sign.
    """
    ratio = inputs.scalar(d_prime, "d_prime") / inputs.positive(ideal_d_prime, "ideal_d_prime")
    return ratio**2 if ratio >= 0 else None
