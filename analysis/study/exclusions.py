"""Whether a session's data can be used, by the exclusion rules that it ran under."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from analysis import stats
from analysis.data.sessions import Session
from experiment.protocol.payoffs import STAIRCASE, TWO_INTERVAL
from experiment.protocol.sections import Exclusions
from experiment.session.record import TrialRecord

FaultKind = Literal[
    "chance", "reversed_keys", "one_key", "too_fast", "timeouts", "audio", "incomplete"
]
# With fewer answers than this, an attentive listener could look like a poor one by luck.
MIN_ANSWERS = 24


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    reason: str


@dataclass(frozen=True)
class Verdict:
    faults: tuple[Fault, ...]
    """Each is enough to exclude the session."""
    notes: tuple[str, ...]
    """Worth knowing, but no reason to exclude."""

    @property
    def excluded(self) -> bool:
        return bool(self.faults)

    @property
    def reasons(self) -> str:
        return " ".join(fault.reason for fault in self.faults)


def judge(session: Session) -> Verdict:
    """Never looks at the criterion's shift: that is the result, not a sign of good behaviour."""
    rules = session.manifest.protocol.exclusions
    scored = [record for record in session.records if record.phase == "main"]
    # A failed staircase ends the session, and only its own trials can say why.
    halted = any(event.details.get("cause") == "staircase" for event in session.events)
    judged = session.records if halted else scored
    answered = [record for record in judged if record.outcome != "timeout"]
    fast = {record.trial for record in answered if _decision_s(record) < rules.fast_rt_s}
    timeouts, stutters = len(judged) - len(answered), sum(each.underruns > 0 for each in judged)
    shares: list[tuple[FaultKind, str, int, int, float]] = [
        (
            "too_fast",
            f"Too fast (under {rules.fast_rt_s:g} s)",
            len(fast),
            len(answered),
            rules.max_fast_fraction,
        ),
        ("timeouts", "Timeouts", timeouts, len(judged), rules.max_timeout_fraction),
        ("audio", "Audio faults", stutters, len(judged), rules.max_audio_fault_fraction),
    ]
    faults, notes = [], list(_event_notes(session))
    for kind, what, count, total, limit in shares:
        if count and count / total > limit:
            reason = f"{what}: {count} of {total}, over the {100 * limit:g}% allowed."
            faults.append(Fault(kind, reason))
        elif count:
            notes.append(f"{what}: {count} of {total}.")
    one_key = _one_key_blocks(answered)
    if one_key:
        sentence = f"One key for the whole of block {', '.join(map(str, one_key))}."
        if len(one_key) > rules.max_one_key_blocks:
            faults.append(Fault("one_key", sentence))
        else:
            notes.append(sentence)
    # A fault already named would also flatten d', and must not be named twice.
    explained = {fault.kind for fault in faults}
    considered = [
        record
        for record in answered
        if "too_fast" not in explained and not ("one_key" in explained and record.block in one_key)
    ]
    faults += _sensitivity_faults(considered, rules)
    planned = session.manifest.protocol.scored_trials
    if halted or len(scored) < rules.min_completed_fraction * planned:
        faults.append(Fault("incomplete", f"Incomplete: {len(scored)} of {planned} scored trials."))
    elif len(scored) < planned:
        notes.append(f"Unfinished: {len(scored)} of {planned} scored trials.")
    return Verdict(tuple(faults), tuple(notes))


def _decision_s(record: TrialRecord) -> float:
    """The time from the last sound's onset to the key."""
    return (record.rt_s or 0) - ((record.onset2_s or record.onset_s) - record.onset_s)


def _one_key_blocks(answered: Sequence[TrialRecord]) -> list[int]:
    keys = defaultdict(list)
    for record in answered:
        keys[record.block].append(record.key)
    # Blocks too short to tell one by one can still tell together.
    if len(answered) >= MIN_ANSWERS and len({record.key for record in answered}) == 1:
        return list(keys)
    return [block for block, each in keys.items() if len(each) >= MIN_ANSWERS and len({*each}) == 1]


def _sensitivity_faults(answered: Sequence[TrialRecord], rules: Exclusions) -> list[Fault]:
    """By d' within conditions: accuracy would credit someone who only follows the priors."""
    counts: dict[str, Counter[tuple[str, str | None]]] = defaultdict(Counter)
    for record in answered:
        if record.condition != TWO_INTERVAL:
            counts[record.condition][record.stimulus, record.response] += 1
    weighted, total = 0.0, 0
    for condition, each in counts.items():
        cells = [each[stimulus, said] for stimulus in ("signal", "noise") for said in ("yes", "no")]
        if (d_prime := stats.rates(*cells).d_prime) is not None:
            d_prime /= math.sqrt(2) if condition == STAIRCASE else 1
            weighted, total = weighted + d_prime * sum(cells), total + sum(cells)
    if total < MIN_ANSWERS or weighted / total >= rules.min_d_prime:
        return []
    d_prime = weighted / total
    if d_prime > -rules.min_d_prime:
        reason = f"Chance responding: d' is {d_prime:.2f}, under the {rules.min_d_prime:g} needed."
        return [Fault("chance", reason)]
    return [Fault("reversed_keys", f"Reversed keys: d' is {d_prime:.2f}, well below chance.")]


def _event_notes(session: Session) -> Iterator[str]:
    kinds = Counter(event.kind for event in session.events)
    if kinds["sitting"] > 1:
        yield f"Resumed: it took {kinds['sitting']} sittings."
    for event in session.events:
        if event.kind == "override":
            yield f"The experimenter overrode the {event.details['check']} check."
        elif event.kind == "stopped" and event.details["cause"] == "sound_device":
            yield f"The sound device failed after trial {event.after_trial}."
        elif event.kind == "stopped" and event.details["cause"] == "staircase":
            yield "The staircase found no usable threshold."
        elif event.kind == "paused" and event.details["during"] == "trial":
            yield f"Trial {event.after_trial + 1} was interrupted, and started again."
        elif event.kind == "paused" and event.details["during"] == "audio_faults":
            yield f"It paused after trial {event.after_trial}, for gaps in the sound."
        elif event.kind == "log_restored":
            yield (
                f"Another program changed its files by trial {event.after_trial}, and they were "
                "written again, whole. Keep the data folder out of sync clients during sessions."
            )
