"""Model listeners: what one makes of a level, where it sets its criterion, and how they differ."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from statistics import NormalDist, fmean
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiment.errors import TwigsnapError
from experiment.protocol.conditions import Condition
from experiment.protocol.model import Protocol
from experiment.protocol.sections import EAR_GAINS, Sounds
from experiment.protocol.staircase import THRESHOLD_ACCURACY
from experiment.simulation import defaults
from experiment.tasks import TASKS
from experiment.tasks.d_prime_rule import YES_NO

Floats = NDArray[np.float64]
_Draw = TypeVar("_Draw", float, Floats)

_NORMAL = NormalDist()
D_PRIME_AT_THRESHOLD = math.sqrt(2) * _NORMAL.inv_cdf(THRESHOLD_ACCURACY)
# The standard deviations between people, at a variation of 1.
LOG_NOISE_SD, _RELATIVE_SHIFT_SD, _BIAS_SD, THRESHOLD_SD_DB = 0.25, 0.4, 0.15, 1.0
_IN_QUIET_DB, _E_OVER_N0_DB, _UNDER_BACKGROUND_DB = 10, 10, 15
# Round figures for the masking level difference at low frequencies.
_ANTIPHASE_RELEASE_DB, _ONE_EAR_RELEASE_DB = 12, 6


def require_within(name: str, value: float, low: float, high: float) -> None:
    """Refuse an assumption that lies outside its limits, or is NaN."""
    if not low <= value <= high:
        problem = f"The {name} must be from {low} to {high}, not {value:g}."
        raise TwigsnapError("assumption_out_of_range", problem, name=name, low=low, high=high)


@dataclass(frozen=True)
class Listener:
    """One model listener's true parameters."""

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
    """None leaves it to `assumed_threshold_db`."""
    variation: float = defaults.VARIATION
    """Scales the differences between people, and 0 makes them all alike. At 1 the SDs are 25% of
    the internal noise, 40% of the shift, 0.15 in bias and 1 dB in threshold, and lapse rates run
    evenly from none to twice the mean."""

    def __post_init__(self) -> None:
        require_within("internal noise", self.internal_noise_db, 0, 50)
        require_within("shift", self.shift_fraction, -3, 3)
        require_within("lapse rate", self.lapse_rate, 0, 0.5)
        require_within("threshold", self.threshold_db or 0, -20, 120)
        require_within("variation", self.variation, 0, 5)

    def draw(self, protocol: Protocol, rng: np.random.Generator) -> Listener:
        """Draw one listener. The same draws give the same person under any assumptions."""
        noise, shift, bias, threshold = rng.standard_normal(4).tolist()
        shift_fraction, standing_bias, lapse_rate = vary_responding(
            self.shift_fraction, self.lapse_rate, self.variation, (shift, bias, rng.uniform(-1, 1))
        )
        noise, threshold = self.variation * noise, self.variation * threshold
        return Listener(
            internal_noise_db=self.internal_noise_db * math.exp(LOG_NOISE_SD * noise),
            threshold_db=self.mean_threshold_db(protocol) + THRESHOLD_SD_DB * threshold,
            shift_fraction=shift_fraction,
            bias=standing_bias,
            lapse_rate=lapse_rate,
        )

    def typical_hearing(self, protocol: Protocol) -> "HearingModel":
        """Return the model of a listener whose sensitivity is that of the middle person."""
        typical = Listener(self.internal_noise_db, self.mean_threshold_db(protocol))
        return hearing_of(typical, protocol)

    def mean_threshold_db(self, protocol: Protocol) -> float:
        if self.threshold_db is not None:
            return self.threshold_db
        return assumed_threshold_db(protocol.sounds)


def assumed_threshold_db(sounds: Sounds) -> float:
    """Return the threshold that a model listener is assumed to have. It is only a sketch.

    It is an E/N0 of 10 dB for a tone in white noise, and otherwise 15 dB under the background. It
    is lower where signal and masker differ between the ears, and 10 dB with no masker.
    """
    signal, masker = EAR_GAINS[sounds.ears], EAR_GAINS[sounds.masker_ears]
    has_clear_ear = any(heard and not masked for heard, masked in zip(signal, masker, strict=True))
    if sounds.masker == "absent" or has_clear_ear:
        return _IN_QUIET_DB
    masked_db = sounds.background_db - _UNDER_BACKGROUND_DB
    if (sounds.signal, sounds.background) == ("tone", "white"):
        masked_db = _E_OVER_N0_DB - sounds.e_over_n0_db(0)
    if signal == masker:
        return masked_db
    return masked_db - (_ANTIPHASE_RELEASE_DB if all(signal) else _ONE_EAR_RELEASE_DB)


def vary_responding(
    shift_fraction: float, lapse_rate: float, variation: float, draws: tuple[_Draw, _Draw, _Draw]
) -> tuple[_Draw, _Draw, _Draw]:
    """Return people's shift fraction, bias and lapse rate, around these means.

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
    masking_db: float = 0
    """How much higher the threshold lies under a condition's own sounds, where there is one."""
    sensitivity_parameter: ClassVar[str]
    """The field of `Listener` that sets its sensitivity in this design."""

    @abstractmethod
    def evidence(self, levels_db: ArrayLike, draws: ArrayLike) -> Floats:
        """Return the evidence from levels of any shape, given standard normal draws for them."""

    @property
    @abstractmethod
    def d_prime(self) -> float:
        """The mean evidence on signal trials."""

    @abstractmethod
    def _design_parameters(self) -> dict[str, Any]:
        """Return the true parameters that only this design has."""

    def signal_mean(self, levels_db: Floats) -> Floats:
        """Return the centre of the signal's evidence, on trials like those at these levels."""
        return np.full(levels_db.shape, self.d_prime)

    def under(self, condition: Condition) -> Self:
        """Return this listener with the condition's own levels and sounds."""
        variant = self.protocol.under(condition)
        return self if variant is self.protocol else replace(self, protocol=variant)

    def optimal_c(self, condition: Condition) -> float:
        """Return the c that earns most, ln(beta) / d' (Green & Swets 1966)."""
        return math.log(condition.optimal_beta) / self.d_prime

    def criterion(self, condition: Condition) -> float:
        """Return where one sound begins to pass for the signal: d'/2 + bias + shift x optimal c."""
        shift = self.listener.shift_fraction * self.optimal_c(condition)
        return self.d_prime / 2 + self.listener.bias + shift

    def true_parameters(self) -> dict[str, Any]:
        """Return what an analysis should recover, lapses aside."""
        c = {
            condition.name: model.criterion(condition) - model.d_prime / 2
            for condition, model in self._yes_no_conditions()
        }
        truth = asdict(self.listener) | {"d_prime": self.d_prime, "c": c}
        conditions = self.protocol.conditions
        d_primes = {condition.name: self.under(condition).d_prime for condition in conditions}
        if set(d_primes.values()) != {self.d_prime}:
            truth["d_primes"] = d_primes
        return truth | self._design_parameters()

    def _yes_no_conditions(self) -> Iterator[tuple[Condition, Self]]:
        """Yield the conditions whose c is this criterion, each with the listener under it."""
        for condition in self.protocol.conditions:
            model = self.under(condition)
            if TASKS[model.protocol.task].d_prime_rule == YES_NO:
                yield condition, model


class LoudnessModel(HearingModel):
    """A listener who judges the level, plus Gaussian internal noise."""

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
        """The variance of the noise's and the signal's truncated levels, with internal noise."""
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
                condition.name: model.criterion_db(condition)
                for condition, model in self._yes_no_conditions()
            },
        }

    def criterion_db(self, condition: Condition) -> float:
        return self.protocol.loudness.noise.mean_db + self.criterion(condition) * self._unit_db


class DetectionModel(HearingModel):
    """A listener whose d' is proportional to the signal's energy, as people's roughly is."""

    sensitivity_parameter = "threshold_db"

    def evidence(self, levels_db: ArrayLike, draws: ArrayLike) -> Floats:
        above_db = np.asarray(levels_db, dtype=float) - self.listener.threshold_db - self.masking_db
        return np.asarray(np.nan_to_num(D_PRIME_AT_THRESHOLD * 10 ** (above_db / 10)) + draws)

    @property
    def d_prime(self) -> float:
        return fmean(self._d_primes)

    def signal_mean(self, levels_db: Floats) -> Floats:
        return self.evidence(levels_db, 0)

    def under(self, condition: Condition) -> Self:
        model = super().under(condition)
        usual, changed = self.protocol.sounds, model.protocol.sounds
        if changed is usual:
            return model
        masking_db = assumed_threshold_db(changed) - assumed_threshold_db(usual)
        return replace(model, masking_db=masking_db)

    @property
    def _d_primes(self) -> list[float]:
        """The d' at each level, supposing that a staircase finds the true threshold."""
        levels = self.protocol.detection
        levels_db = levels.fixed_db or np.add(levels.offsets_db, self.listener.threshold_db)
        return list(self.evidence(levels_db, 0).tolist())

    def _design_parameters(self) -> dict[str, Any]:
        return {"auc": fmean(_NORMAL.cdf(d_prime / math.sqrt(2)) for d_prime in self._d_primes)}


_MODELS: dict[str, Callable[[Listener, Protocol], HearingModel]] = {
    "loudness": LoudnessModel,
    "detection": DetectionModel,
}


def hearing_of(listener: Listener, protocol: Protocol) -> HearingModel:
    """Return the listener as a model of the protocol's design."""
    return _MODELS[protocol.design](listener, protocol)
