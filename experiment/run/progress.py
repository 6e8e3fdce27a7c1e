"""How far a session has come, and about how long it has left."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from statistics import median

from experiment.protocol.interval_timing import IntervalTiming
from experiment.run.duration import BREAK_S, INSTRUCTION_S, trial_seconds
from experiment.session.record import Manifest, TrialRecord
from experiment.session.stored_schedule import planned_schedule
from stimuli.levels import LEVEL_WINDOW_S

_RECENT_TRIALS, _FEWEST_TRIALS = 30, 3


@dataclass(frozen=True)
class Progress:
    done: int
    planned: int
    block: int
    blocks: int
    condition: str
    minutes_left: float

    def __str__(self) -> str:
        if self.done == self.planned:
            return f"All {self.planned} trials are done"
        left = "under a minute" if self.minutes_left < 1 else f"about {self.minutes_left:.0f} min"
        return (
            f"Trial {self.done + 1} of {self.planned}, in part {self.block} of {self.blocks} "
            f"({self.condition}): {left} left"
        )


class ProgressMeter:
    """The plan's times, scaled by how this listener's recent trials compare with them."""

    def __init__(self, manifest: Manifest) -> None:
        protocol = manifest.plan
        intervals = IntervalTiming(protocol.timing, LEVEL_WINDOW_S)
        self._trials = list(chain.from_iterable(planned_schedule(manifest)))
        self._planned_s = [trial_seconds(protocol, each, intervals) for each in self._trials]

    def after(self, records: Sequence[TrialRecord]) -> Progress:
        done, last = len(records), self._trials[-1]
        now = self._trials[min(done, last.number - 1)]
        paces = [
            (later.onset_s - earlier.onset_s) / self._planned_s[earlier.trial - 1]
            for earlier, later in pairwise(records[-_RECENT_TRIALS:])
            if (earlier.block, earlier.sitting) == (later.block, later.sitting)
        ]
        pace = median(paces) if len(paces) >= _FEWEST_TRIALS else 1
        left_s = pace * sum(self._planned_s[done:])
        left_s += (last.block - now.block) * (BREAK_S + INSTRUCTION_S)
        return Progress(done, last.number, now.block, last.block, now.condition.name, left_s / 60)
