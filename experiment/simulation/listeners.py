"""Model listeners: what one makes of a level, where it sets its criterion, and how they differ."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from statistics import NormalDist, fmean
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.protocol.staircase import THRESHOLD_ACCURACY
from experiment.simulation import defaults
from experiment.simulation.masking import assumed_threshold_db

Floats = NDArray[np.float64]
_Draw = TypeVar("_Draw", float, Floats)

_NORMAL = NormalDist()
D_PRIME_AT_THRESHOLD = math.sqrt(2) * _NORMAL.inv_cdf(THRESHOLD_ACCURACY)
# The standard deviations between people, at a variation of 1.
LOG_NOISE_SD, _RELATIVE_SHIFT_SD, _BIAS_SD, THRESHOLD_SD_DB = 0.25, 0.4, 0.15, 1.0


def require_within(*limits: tuple[str, float, float, float]) -> None:
    for what, value, low, high in limits:
        if not low <= value <= high:
            raise TwigsnapError("TODO", f"The {what} must be from {low} to {high}, not {value:g}.")


@dataclass(frozen=True)
class Listener:
    internal_noise_db: float = defaults.INTERNAL_NOISE_DB
    """Added to the level heard, in the loudness design."""
    threshold_db: float = 35.0
    """Where two-interval accuracy is 80%, in the detection design."""
    shift_fraction: float = defaults.SHIFT_FRACTION
    """How far the criterion moves toward the one that is optimal for this listener's own d'."""
    bias: float = 0.0
    """A standing criterion c, in standard deviations. Above 0 leans toward "no"."""
    lapse_rate: float = 0.0
    """The share of trials answered with a random key."""


@dataclass(frozen=True)
class Population:
    """Assumptions about people, to be replaced by a lab's pilot."""

    internal_noise_db: float = defaults.INTERNAL_NOISE_DB
    shift_fraction: float = defaults.SHIFT_FRACTION
    lapse_rate: float = defaults.LAPSE_RATE
    threshold_db: float | None = None
    """None: as `assumed_threshold_db` has it."""
    variation: float = defaults.VARIATION
    """Scales the differences between people, and 0 makes them all alike. At 1 the SDs are 25% of
    the internal noise, 40% of the shift, 0.15 in bias and 1 dB in threshold, and lapse rates run
    evenly from none to twice the mean."""

    def __post_init__(self) -> None:
        require_within(
            ("internal noise", self.internal_noise_db, 0, 50),
            ("shift", self.shift_fraction, -3, 3),
            ("lapse rate", self.lapse_rate, 0, 0.5),
            ("threshold", self.threshold_db or 0, -20, 120),
            ("variation", self.variation, 0, 5),
        )

    def draw(self, protocol: Protocol, rng: np.random.Generator) -> Listener:
        noise, shift, bias, threshold = rng.standard_normal(4).tolist()
        shift_fraction, own_bias, lapse_rate = vary_responding(
            self.shift_fraction, self.lapse_rate, self.variation, (shift, bias, rng.uniform(-1, 1))
        )
        noise, threshold = self.variation * noise, self.variation * threshold
        return Listener(
            internal_noise_db=self.internal_noise_db * math.exp(LOG_NOISE_SD * noise),
            threshold_db=self.mean_threshold_db(protocol) + THRESHOLD_SD_DB * threshold,
            shift_fraction=shift_fraction,
            bias=own_bias,
            lapse_rate=lapse_rate,
        )

    def mean_threshold_db(self, protocol: Protocol) -> float:
        if self.threshold_db is not None:
            return self.threshold_db
        return assumed_threshold_db(protocol.sounds)


def vary_responding(
    shift_fraction: float, lapse_rate: float, variation: float, draws: tuple[_Draw, _Draw, _Draw]
) -> tuple[_Draw, _Draw, _Draw]:
    """People's shift fraction, bias and lapse rate, around these means.

    The first two draws are standard normal, and the third is uniform from -1 to 1.
    """
    shift, bias, lapse = draws
    return (
        shift_fraction * (1 + _RELATIVE_SHIFT_SD * (variation * shift)),
        _BIAS_SD * (variation * bias),
        lapse_rate * (1 + min(variation, 1) * lapse),
    )


@dataclass(frozen=True)
class HearingModel(ABC):
    """A listener in one design. Evidence is in standard deviations from the noise's mean."""

    listener: Listener
    protocol: Protocol
    sensitivity_parameter: ClassVar[str]
    """The field of `Listener` that sets its sensitivity in this design."""

    @abstractmethod
    def evidence(self, levels_db: ArrayLike, draws: ArrayLike) -> Floats:
        """For any shape of levels (NaN is silence), given standard normal draws of that shape."""

    @property
    @abstractmethod
    def d_prime(self) -> float:
        """The mean evidence on signal trials."""

    @abstractmethod
    def _design_parameters(self) -> dict[str, Any]: ...

    def signal_mean(self, level_db: float) -> float:
        """The centre of the signal's evidence, on trials like one at this level."""
        return self.d_prime

    def under(self, condition: Condition) -> Self:
        """With the condition's own levels and sounds."""
        own = self.protocol.under(condition)
        return self if own is self.protocol else replace(self, protocol=own)

    def optimal_c(self, condition: Condition) -> float:
        """ln(beta) / d' (Green & Swets 1966)."""
        return math.log(condition.optimal_beta) / self.d_prime

    def criterion(self, condition: Condition) -> float:
        """d'/2 + bias + shift x the optimal c."""
        shift = self.listener.shift_fraction * self.optimal_c(condition)
        return self.d_prime / 2 + self.listener.bias + shift

    def true_parameters(self) -> dict[str, Any]:
        """What an analysis should recover, lapses aside."""
        own = [(each, self.under(each)) for each in self.protocol.conditions]
        c = {each.name: model.criterion(each) - model.d_prime / 2 for each, model in own}
        truth = asdict(self.listener) | {"d_prime": self.d_prime, "c": c}
        if any(model.d_prime != self.d_prime for _, model in own):
            truth["d_primes"] = {each.name: model.d_prime for each, model in own}
        return truth | self._design_parameters()


class LoudnessModel(HearingModel):
    """The level plus Gaussian internal noise."""

    sensitivity_parameter = "internal_noise_db"

    def evidence(self, levels_db: ArrayLike, draws: ArrayLike) -> Floats:
        heard_db = np.asarray(levels_db) + self.listener.internal_noise_db * np.asarray(draws)
        return np.asarray((heard_db - self.protocol.loudness.noise.mean_db) / self._unit_db)

    @property
    def d_prime(self) -> float:
        levels = self.protocol.loudness
        return (levels.signal.mean_db - levels.noise.mean_db) / self._unit_db

    @property
    def _heard_variances(self) -> tuple[float, float]:
        levels, limit = self.protocol.loudness, self.protocol.loudness.truncate_sd
        kept = 1 - 2 * limit * _NORMAL.pdf(limit) / (2 * _NORMAL.cdf(limit) - 1)
        internal = self.listener.internal_noise_db**2
        return kept * levels.noise.sd_db**2 + internal, kept * levels.signal.sd_db**2 + internal

    @property
    def _unit_db(self) -> float:
        return math.sqrt(sum(self._heard_variances) / 2)

    def _design_parameters(self) -> dict[str, Any]:
        noise_variance, signal_variance = self._heard_variances
        return {
            "auc": _NORMAL.cdf(self.d_prime / math.sqrt(2)),
            "sigma": math.sqrt(signal_variance / noise_variance),
            "criteria_db": {
                each.name: self.under(each).criterion_db(each) for each in self.protocol.conditions
            },
        }

    def criterion_db(self, condition: Condition) -> float:
        return self.protocol.loudness.noise.mean_db + self.criterion(condition) * self._unit_db


@dataclass(frozen=True)
class DetectionModel(HearingModel):
    """d' in proportion to the signal's energy, as it roughly is for people near threshold."""

    sensitivity_parameter = "threshold_db"
    masking_db: float = 0
    """How much higher the threshold lies under a condition's own sounds."""

    def evidence(self, levels_db: ArrayLike, draws: ArrayLike) -> Floats:
        above_db = np.asarray(levels_db, dtype=float) - self.listener.threshold_db - self.masking_db
        return np.asarray(np.nan_to_num(D_PRIME_AT_THRESHOLD * 10 ** (above_db / 10)) + draws)

    @property
    def d_prime(self) -> float:
        return fmean(self._d_primes)

    def signal_mean(self, level_db: float) -> float:
        return float(self.evidence(level_db, 0))

    def under(self, condition: Condition) -> Self:
        own = super().under(condition)
        if own.protocol.sounds == self.protocol.sounds:
            return own
        before_db, after_db = (assumed_threshold_db(each.protocol.sounds) for each in (self, own))
        return replace(own, masking_db=after_db - before_db)

    @property
    def _d_primes(self) -> list[float]:
        """At each level, supposing that a staircase finds the true threshold."""
        levels = self.protocol.detection
        levels_db = levels.fixed_db or np.add(levels.offsets_db, self.listener.threshold_db)
        return list(self.evidence(levels_db, 0).tolist())

    def _design_parameters(self) -> dict[str, Any]:
        return {"auc": fmean(_NORMAL.cdf(each / math.sqrt(2)) for each in self._d_primes)}


_MODELS: dict[str, Callable[[Listener, Protocol], HearingModel]] = {
    "loudness": LoudnessModel,
    "detection": DetectionModel,
}


def hearing_of(listener: Listener, protocol: Protocol) -> HearingModel:
    return _MODELS[protocol.design](listener, protocol)
