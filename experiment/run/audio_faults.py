"""When gaps in the sound are on course to exclude a session, while there is time to mend them."""

from collections.abc import Sequence
from itertools import accumulate

from experiment.protocol.model import Protocol
from experiment.session.record import TrialRecord

_FIRST_FAULTS = 3
# A run is judged as if this many clean trials went with it, so that a few faults by chance are no
# alarm. It also bounds how far back a run can matter.
_CLEAN_TRIALS, _LONGEST_RUN = 30, 200


class AudioFaultWatch:
    def __init__(self, protocol: Protocol, records: Sequence[TrialRecord]) -> None:
        """`records` is the session's growing log. Earlier sittings say nothing of today's rate."""
        self._protocol, self._records = protocol, records
        self._start, self._needed = len(records), _FIRST_FAULTS

    def alarm(self) -> tuple[int, int] | None:
        """Ask once after each trial. Gives (faults, trials) of a run whose rate would exclude."""
        if len(self._records) == self._start or not self._records[-1].underruns:
            return None
        latest = reversed(self._records[max(self._start, len(self._records) - _LONGEST_RUN) :])
        totals = accumulate(int(record.underruns > 0) for record in latest)
        runs = [(faults, n) for n, faults in enumerate(totals, start=1) if faults >= self._needed]
        scored = [record.underruns > 0 for record in self._records if record.phase == "main"]
        planned = self._protocol.scored_trials
        allowed = self._protocol.exclusions.max_audio_fault_fraction * planned
        for faults, trials in runs:
            if sum(scored) + (planned - len(scored)) * faults / (trials + _CLEAN_TRIALS) > allowed:
                # An experimenter who carries on is asked ever less often.
                self._start, self._needed = len(self._records), 2 * self._needed
                return faults, trials
        return None
