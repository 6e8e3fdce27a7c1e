"""A further question on the same trial, with its own keys, time limit and columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from experiment.tasks.settings import TaskSettings


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    """The name of its text."""
    value: int


class FollowUp(ABC):
    name: ClassVar[str]
    """Its column in the log. Its text is `question_NAME`."""
    meaning: ClassVar[str]
    """For exports and the methods: "Listeners then gave {meaning}"."""
    typical_rt_s: ClassVar[float] = 0.8

    @abstractmethod
    def choices(self, protocol: TaskSettings) -> tuple[Choice, ...]:
        """From left to right."""

    @abstractmethod
    def decide(
        self, choices: Sequence[Choice], evidence: Sequence[float], criterion: float
    ) -> Choice:
        """A model listener's choice, from the evidence and criterion that gave its answer."""

    def limit_s(self, protocol: TaskSettings) -> float:
        """From when the question appears. Infinite where answers are untimed."""
        return protocol.timing.limit_s(protocol.timing.answer_limit_s)

    @property
    def columns(self) -> tuple[str, str, str]:
        """For the chosen value, its key and its time."""
        return self.name, f"{self.name}_key", f"{self.name}_rt_s"
