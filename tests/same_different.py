"""The same–different task: two sounds, and did they come from one source?"""

from math import sqrt
from types import MappingProxyType

from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from experiment.tasks.base import Answer, MethodsWording, Task, TrialKind
from experiment.tasks.d_prime_rule import DPrimeRule


class DifferencingRule(DPrimeRule):
    """The listener says "different" when the two sounds' evidence lies more than k apart.

    F = 2 Φ(-k/√2), and H = Φ((d' - k)/√2) + Φ((-d' - k)/√2) (Macmillan & Creelman, 2005, ch. 9).
    """

    name = "same–different"
    methods = "Same–different d′ came from the differencing model (Macmillan & Creelman, 2005)."

    def d_prime(self, hit_rate, false_alarm_rate):
        if hit_rate < false_alarm_rate:
            return -self.d_prime(false_alarm_rate, hit_rate)
        k = -sqrt(2) * ndtri(false_alarm_rate / 2)

        def excess(d_prime):
            return ndtr((d_prime - k) / sqrt(2)) + ndtr((-d_prime - k) / sqrt(2)) - hit_rate

        return brentq(excess, 0, 30) if excess(0) < 0 else 0.0


class SameDifferentTask(Task):
    name = "same_different"
    kinds = (
        TrialKind("signal-noise", "signal", ("signal", "noise")),
        TrialKind("noise-signal", "signal", ("noise", "signal")),
        TrialKind("signal-signal", "noise", ("signal", "signal")),
        TrialKind("noise-noise", "noise", ("noise", "noise")),
    )
    d_prime_rule = DifferencingRule()
    signal_text, noise_text = "different", "same"
    texts = MappingProxyType(
        {
            "how_same_different": "Two circles light up in turn. Say whether both had one source.",
            "question_same_different": "Same or different?",
            "different": "Different",
            "same": "Same",
            "was_different": "They were different",
            "was_same": "They were the same",
        }
    )

    def answers(self, protocol, signal_side):
        left, right = protocol.keys.left, protocol.keys.right
        if signal_side == "left":
            return Answer(left, "different", "yes"), Answer(right, "same", "no")
        return Answer(left, "same", "no"), Answer(right, "different", "yes")

    def decide(self, answers, evidence, criterion):
        k = 1 + criterion / 2  # Payoffs move it. The rule finds d' wherever it lies.
        response = "yes" if abs(evidence[0] - evidence[1]) > k else "no"
        return next(answer for answer in answers if answer.response == response)

    def methods_wording(self, protocol):
        return MethodsWording(
            action="say whether two sounds had the same source",
            keys=super().methods_wording(protocol).keys,
            signal_answer="“different” key",
            trials="Each trial had two intervals, and counted as signal if their sources differed.",
        )
