"""Designs: where each trial's level comes from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from experiment.protocol.sections import Detection, Distribution, Loudness
from experiment.protocol.sounds import Sounds
from experiment.tasks.base import STIMULI, Stimulus


class Design(ABC):
    @abstractmethod
    def draw(self, stimulus: Stimulus, count: int, rng: np.random.Generator) -> list[float | None]:
        """Levels in a random order; None is silence. After a staircase they are offsets."""

    @abstractmethod
    def can_draw(self, stimulus: Stimulus, level_db: float | None) -> bool:
        """Whether a stored level is no louder than one that `draw` could give."""

    @abstractmethod
    def examples(self, stimulus: Stimulus, count: int) -> list[float | None]:
        """The levels that introduce a source."""

    @property
    @abstractmethod
    def loudest_db(self) -> dict[Stimulus, float]:
        """The highest level that any session could play, for each source that makes a sound."""

    @property
    @abstractmethod
    def typical_db(self) -> dict[str, float]:
        """A level at which to audition each of those sources."""

    @abstractmethod
    def story(self, sounds: Sounds) -> str:
        """Which of the texts' stories describes these sounds truthfully."""

    @property
    def staircase_trials(self) -> int:
        return 0


@dataclass(frozen=True)
class LoudnessDesign(Design):
    """Both sources sound, at levels from two truncated normal distributions."""

    settings: Loudness

    def draw(self, stimulus: Stimulus, count: int, rng: np.random.Generator) -> list[float | None]:
        quantiles = rng.random(count)
        if self.settings.sampling == "stratified":
            quantiles = (rng.permutation(count) + quantiles) / count
        return self._at_quantiles(stimulus, quantiles.tolist())

    def can_draw(self, stimulus: Stimulus, level_db: float | None) -> bool:
        return level_db is not None and level_db <= self.loudest_db[stimulus] + 0.001

    def examples(self, stimulus: Stimulus, count: int) -> list[float | None]:
        return self._at_quantiles(stimulus, [(place + 0.5) / count for place in range(count)])

    @property
    def loudest_db(self) -> dict[Stimulus, float]:
        levels = self.settings
        return {
            "noise": levels.noise.mean_db + levels.truncate_sd * levels.noise.sd_db,
            "signal": levels.signal.mean_db + levels.truncate_sd * levels.signal.sd_db,
        }

    @property
    def typical_db(self) -> dict[str, float]:
        return {each: getattr(self.settings, each).mean_db for each in STIMULI}

    def story(self, sounds: Sounds) -> str:
        return "loudness" if sounds.signal == sounds.noise else "two_sounds"

    def _at_quantiles(self, stimulus: Stimulus, quantiles: list[float]) -> list[float | None]:
        source: Distribution = getattr(self.settings, stimulus)
        normal = NormalDist(source.mean_db, source.sd_db)
        tail = NormalDist().cdf(-self.settings.truncate_sd)
        # Rounded before it is played, so that the log holds the exact level.
        return [round(normal.inv_cdf(tail + each * (1 - 2 * tail)), 3) for each in quantiles]


@dataclass(frozen=True)
class DetectionDesign(Design):
    """Only the signal sounds, at a few levels near threshold."""

    settings: Detection

    def draw(self, stimulus: Stimulus, count: int, rng: np.random.Generator) -> list[float | None]:
        if stimulus == "noise":
            return [None] * count
        levels = self.settings.fixed_db or self.settings.offsets_db
        return list(rng.permutation(np.resize(rng.permutation(levels), count)).tolist())

    def can_draw(self, stimulus: Stimulus, level_db: float | None) -> bool:
        if stimulus == "noise":
            return level_db is None
        return level_db in (self.settings.fixed_db or self.settings.offsets_db)

    def examples(self, stimulus: Stimulus, count: int) -> list[float | None]:
        level_db = self.settings.example_db if stimulus == "signal" else None
        return [level_db] * count

    @property
    def loudest_db(self) -> dict[Stimulus, float]:
        levels_db = self.settings.fixed_db or (self.settings.staircase.max_db,)
        return {"signal": max(*levels_db, self.settings.example_db)}

    @property
    def typical_db(self) -> dict[str, float]:
        return {"signal": self.settings.example_db}

    def story(self, sounds: Sounds) -> str:
        return "tone" if sounds.signal == "tone" else "detection"

    @property
    def staircase_trials(self) -> int:
        return 0 if self.settings.fixed_db else self.settings.staircase.trials
