"""One sound from each source: which was the signal?

The log's `stimulus`, `level_db` and `response` describe the first interval, so "yes" means that
the first was chosen.
"""

from collections.abc import Sequence

from experiment.tasks.base import Answer, Outcome, Response, Stimulus, Task
from experiment.tasks.d_prime_rule import TWO_INTERVAL
from experiment.tasks.settings import Payoffs, TaskSettings

_TEXTS = {
    "how_two_interval": "Two circles light up in turn. One snap is the prairie and the "
    "other is a tiger, in either order. After the second, say which "
    "was the tiger.",
    "question_two_interval": "Which was the tiger?",
    "first": "First",
    "second": "Second",
    "was_first": "It was the first",
    "was_second": "It was the second",
}
_STORY_TEXTS = {
    "two_sounds": {
        "how_two_interval": "Two circles light up in turn. One sound is the prairie and the "
        "other is a tiger, in either order. After the second, say which "
        "was the tiger.",
    },
    "detection": {
        "how_two_interval": "Two circles light up in turn. During one of them a tiger snaps a "
        "twig. After the second, say which it was.",
    },
    "tone": {
        "how_two_interval": "Two circles light up in turn. The tone plays during one of them. "
        "After the second, say which it was.",
        "question_two_interval": "Which had the tone?",
    },
}


class TwoIntervalTask(Task):
    name = "two_interval"
    texts, story_texts = _TEXTS, _STORY_TEXTS
    d_prime_rule = TWO_INTERVAL
    intervals = 2
    shows_payoffs = False

    def answers(self, protocol: TaskSettings, signal_side: str) -> tuple[Answer, ...]:
        # Never swapped: first on the right would invite slips that have nothing to do with hearing.
        return (
            Answer(protocol.keys.left, "first", "yes", chosen_interval=1),
            Answer(protocol.keys.right, "second", "no", chosen_interval=2),
        )

    def decide(
        self, answers: Sequence[Answer], evidence: Sequence[float], criterion: float
    ) -> Answer:
        return answers[0] if evidence[0] > evidence[1] else answers[1]

    def sources(self, stimulus: Stimulus) -> tuple[Stimulus, ...]:
        return ("signal", "noise") if stimulus == "signal" else ("noise", "signal")

    def truth(self, stimulus: Stimulus) -> str:
        return "was_first" if stimulus == "signal" else "was_second"

    def score(
        self, stimulus: Stimulus, response: Response | None, payoffs: Payoffs
    ) -> tuple[Outcome, float]:
        """Against the source, even where the noise happened to be the louder."""
        if (response == "yes") == (stimulus == "signal"):
            return "correct", payoffs.hit
        return "incorrect", payoffs.miss
