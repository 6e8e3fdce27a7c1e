"""All that the rest of twigsnap asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from experiment.tasks.d_prime_rule import YES_NO, DPrimeRule
from experiment.tasks.follow_up import FollowUp
from experiment.tasks.settings import Payoffs, TaskSettings

Stimulus = Literal["noise", "signal"]
STIMULI: tuple[Stimulus, Stimulus] = ("noise", "signal")
Response = Literal["yes", "no"]
Outcome = Literal[
    "hit", "miss", "false_alarm", "correct_rejection", "correct", "incorrect", "unsure", "timeout"
]
RIGHT_OUTCOMES = ("hit", "correct_rejection", "correct")
MAX_RATING_STEPS = 9  # One for each number key.


@dataclass(frozen=True)
class Answer:
    """One of the answers on offer, and what choosing it puts in the log."""

    key: str
    label: str
    """The name of its text."""
    response: Response | None
    rating: int | None = None
    """Upward from 1, sure noise."""
    chosen_interval: int | None = None


@dataclass(frozen=True)
class MethodsWording:
    """The task in a paper: "The task was to {action} with {keys}, within 3 s of sound onset"."""

    action: str
    keys: str
    signal_answer: str = "“signal” key"
    """What the counterbalancing puts on the left or on the right."""
    payment: str = ""
    """A sentence, where the payoff table does not say what each answer earned."""
    yes_ratings: str = ""
    """Which ratings "counted as yes", if there is a better way to say it than by number."""


class Task(ABC):
    name: ClassVar[str]
    """In the protocol and the log."""
    texts: ClassVar[Mapping[str, str]] = {}
    """Its English: `how_NAME`, `question_NAME`, and any labels and follow-ups of its own."""
    story_texts: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    """Those that take their place under each of the stories in `english.yaml`."""
    follow_ups: ClassVar[tuple[FollowUp, ...]] = ()
    """Asked in turn, once a trial has its answer."""
    d_prime_rule: ClassVar[DPrimeRule] = YES_NO
    intervals: ClassVar[int] = 1
    shows_payoffs: ClassVar[bool] = True
    typical_rt_s: ClassVar[float] = 0.9

    @property
    def question(self) -> str:
        """The name of the text that asks for the answer."""
        return f"question_{self.name}"

    @abstractmethod
    def answers(self, protocol: TaskSettings, signal_side: str) -> tuple[Answer, ...]:
        """From left to right."""

    @abstractmethod
    def decide(
        self, answers: Sequence[Answer], evidence: Sequence[float], criterion: float
    ) -> Answer:
        """A model listener's choice, from each interval's evidence in standard deviations."""

    def methods_wording(self, protocol: TaskSettings) -> MethodsWording:
        *keys, last = (each.key.upper() for each in self.answers(protocol, "right"))
        return MethodsWording(
            f"choose one of {len(keys) + 1} answers", f"the {', '.join(keys)} and {last} keys"
        )

    def rating_steps(self, protocol: TaskSettings) -> int:
        """The length of its scale, or 0 if it has none."""
        return max(each.rating or 0 for each in self.answers(protocol, "right"))

    def keys(self, protocol: TaskSettings, signal_side: str) -> list[str]:
        """Every key that a trial can take."""
        later = (choice for each in self.follow_ups for choice in each.choices(protocol))
        first = [answer.key for answer in self.answers(protocol, signal_side)]
        return list(dict.fromkeys([*first, *(choice.key for choice in later)]))

    def sources(self, stimulus: Stimulus) -> tuple[Stimulus, ...]:
        """What sounds in each interval of a trial logged with this stimulus."""
        return (stimulus,)

    def truth(self, stimulus: Stimulus) -> str:
        """The name of the text that tells the listener the right answer."""
        return f"was_{stimulus}"

    def score(
        self, stimulus: Stimulus, response: Response | None, payoffs: Payoffs
    ) -> tuple[Outcome, float]:
        yes: tuple[Outcome, float] = ("false_alarm", payoffs.false_alarm)
        no: tuple[Outcome, float] = ("correct_rejection", payoffs.correct_rejection)
        if stimulus == "signal":
            yes, no = ("hit", payoffs.hit), ("miss", payoffs.miss)
        if response is None:
            # The middle of an odd scale earns what tossing a coin would.
            return "unsure", (yes[1] + no[1]) / 2
        return yes if response == "yes" else no
