"""When a trial's listening intervals come, and how long they are marked."""

from dataclasses import dataclass

from experiment.protocol.sections import Timing

# The mark on screen comes this long before a sound, and stays at least this long after it.
MARK_LEAD_S = 0.1


@dataclass(frozen=True)
class IntervalTiming:
    timing: Timing
    sound_s: float
    """The longer source's length. Marks use it for both, so that the screen gives no clue."""

    @property
    def listen_s(self) -> float:
        return max(self.timing.listen_s, self.sound_s + 2 * MARK_LEAD_S)

    @property
    def period_s(self) -> float:
        """From one onset to the next."""
        return self.listen_s + self.timing.gap_s

    def onsets_s(self, first_s: float, intervals: int) -> tuple[float, ...]:
        return tuple(first_s + place * self.period_s for place in range(intervals))

    def to_last_s(self, intervals: int) -> float:
        """From the first onset to the last, at which the time to answer starts."""
        return (intervals - 1) * self.period_s
