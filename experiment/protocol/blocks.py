"""A block: a run of trials with one task, one table of payoffs and one way of choosing levels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from experiment.protocol.designs import Design
from experiment.protocol.payoffs import Condition

Phase = Literal["practice", "warmup", "staircase", "main"]


@dataclass(frozen=True)
class Block:
    task: str
    condition: Condition
    """Its payoffs and prior, and the name under which it is shown and logged."""
    levels: Design
    phases: Mapping[Phase, int]
    """The number of trials in each, in the order played."""
    factors: Mapping[str, str] = field(default_factory=dict)
    """Its place in the study's design. Empty where it stands outside, as practice does."""

    @property
    def is_of_condition(self) -> bool:
        """Whether it belongs to one of the protocol's conditions, and so shows its payoffs."""
        return bool(self.factors)

    @property
    def is_pairs(self) -> bool:
        """Whether it is a scored block outside the conditions, which tests the area theorem."""
        return self.scored_trials > 0 and not self.is_of_condition

    @property
    def trials(self) -> int:
        return sum(self.phases.values())

    @property
    def scored_trials(self) -> int:
        return self.phases.get("main", 0)
