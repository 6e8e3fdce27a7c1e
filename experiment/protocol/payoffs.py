"""A condition: what each outcome pays, and how often the signal comes, and what is its own."""

import math
import sys
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from experiment.protocol.fields import (
    ColumnName,
    FixedLevels,
    Label,
    Level,
    Number,
    Offsets,
    Payoff,
    Section,
    Spread,
)
from experiment.protocol.sounds import Ears, Masker, ToneHz, ToneSeconds
from experiment.protocol.task_rules import TaskName

# The keys that a condition can set for itself, by the section whose value they replace.
OWN_KEYS = {
    "loudness": ("signal_mean_db", "signal_sd_db", "noise_mean_db", "noise_sd_db"),
    "detection": ("fixed_db", "offsets_db", "example_db"),
    "sounds": (
        *("background", "background_db", "masker", "ears", "background_ears"),
        *("tone_hz", "tone_s"),
    ),
}


class Condition(Section):
    name: Annotated[str, Field(min_length=1, max_length=40)]
    hit: Payoff
    miss: Payoff = 0
    false_alarm: Payoff = 0
    correct_rejection: Payoff
    signal_probability: Annotated[Number, Field(gt=0, lt=1)] = 0.5
    factors: dict[ColumnName, Label] = Field(default_factory=dict, max_length=6)
    # None: as the protocol says.
    task: TaskName | None = None
    signal_mean_db: Level | None = None
    signal_sd_db: Spread | None = None
    noise_mean_db: Level | None = None
    noise_sd_db: Spread | None = None
    fixed_db: Annotated[FixedLevels, Field(min_length=1)] | None = None
    offsets_db: Offsets | None = None
    example_db: Level | None = None
    background: str | None = None
    background_db: Level | None = None
    masker: Masker | None = None
    ears: Ears | None = None
    background_ears: Ears | None = None
    tone_hz: ToneHz | None = None
    tone_s: ToneSeconds | None = None

    @model_validator(mode="after")
    def _right_answers_pay_more(self) -> Self:
        if self.hit <= self.miss or self.correct_rejection <= self.false_alarm:
            raise ValueError(
                "a right answer must pay more than a wrong one: hit above miss, and "
                "correct_rejection above false_alarm. Write a loss with a minus sign"
            )
        return self

    def own(self, section: str) -> dict[str, Any]:
        """What it sets in place of that section of the protocol."""
        return {k: value for k in OWN_KEYS[section] if (value := getattr(self, k)) is not None}

    @property
    def optimal_beta(self) -> float:
        """(P(noise) / P(signal)) x (CR - FA) / (hit - miss) (Green & Swets 1966, ch. 1)."""
        odds = (1 - self.signal_probability) / self.signal_probability
        beta = odds * (self.correct_rejection - self.false_alarm) / (self.hit - self.miss)
        # A stored session may hold a payoff such as 1e-320, and beta must still have a logarithm.
        return min(max(beta, math.ulp(0)), sys.float_info.max)

    @property
    def timeout_points(self) -> float:
        """The table's worst payoff, so that silence is never a way to dodge a loss."""
        return min(self.miss, self.false_alarm)

    def signal_trials(self, trials: int) -> int:
        return round(trials * self.signal_probability)
