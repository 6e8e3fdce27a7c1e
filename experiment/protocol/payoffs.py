"""A condition: what each outcome pays, and how often the signal comes."""

import math
import sys
from typing import Annotated, Self

from pydantic import Field, model_validator

from experiment.protocol.fields import Number, Payoff, Section


class Condition(Section):
    name: Annotated[str, Field(min_length=1, max_length=40)]
    hit: Payoff
    miss: Payoff = 0
    false_alarm: Payoff = 0
    correct_rejection: Payoff
    signal_probability: Annotated[Number, Field(gt=0, lt=1)] = 0.5

    @model_validator(mode="after")
    def _right_answers_pay_more(self) -> Self:
        if self.hit <= self.miss or self.correct_rejection <= self.false_alarm:
            raise ValueError(
                "a right answer must pay more than a wrong one: hit above miss, and "
                "correct_rejection above false_alarm. Write a loss with a minus sign"
            )
        return self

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
