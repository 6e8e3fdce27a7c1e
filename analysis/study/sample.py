"""Whose trials belong together, and who is in the group results."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.data.sessions import Session
from analysis.data.tidy import TrialTable, tidy_frame
from analysis.study.exclusions import Verdict, judge
from experiment.errors import TwigsnapError
from experiment.protocol.loading import comparable_settings
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import TWO_INTERVAL

MAX_CONDITIONS, MAX_PEOPLE = 50, 10_000
_PILOT = "A pilot."


@dataclass(frozen=True)
class Case:
    """One person's trials that can be pooled: one protocol, and one standing in the sample."""

    id: str
    label: str
    """The ID, with whatever tells it from another case of that ID."""
    conditions: tuple[str, ...]
    trials: pd.DataFrame
    """Scored one-sound trials in the tidy shape. Sessions add timeouts, `offset` and `position`."""
    sessions: tuple[Session, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    left_out_because: str | None = None

    @property
    def protocol(self) -> Protocol | None:
        return self.sessions[0].manifest.protocol if self.sessions else None


def cases_of_table(table: TrialTable) -> list[Case]:
    trials = table.trials
    for role, limit in (("condition", MAX_CONDITIONS), ("participant", MAX_PEOPLE)):
        if (count := trials[role].nunique()) > limit:
            raise TwigsnapError(
                f"The data have {count:,} {role}s, and the limit is {limit:,}. Check that "
                f"--{role} names the right column, or choose rows with --where."
            )
    names = pd.Series(trials["condition"].unique())
    numbers = pd.to_numeric(names.str.replace(",", "."), errors="coerce")
    if numbers.notna().all():
        names = names[numbers.argsort(kind="stable")]
    return [
        Case(str(person), str(person), tuple(names[names.isin(own["condition"])]), own)
        for person, own in trials.groupby("participant", sort=False)
    ]


def without_simulated(sessions: Sequence[Session]) -> tuple[Sequence[Session], list[str]]:
    """The real sessions if there are any, with a warning if that leaves others out."""
    real = [each for each in sessions if not each.manifest.simulated]
    if len(real) in (0, len(sessions)):
        return sessions, []
    count = len(sessions) - len(real)
    return real, [f"Simulated sessions ({count}) are left out, because there are real ones."]


def cases_of_sessions(sessions: Sequence[Session], pool: bool) -> tuple[list[Case], list[str]]:
    """The cases, and warnings about what was or was not pooled."""
    real, warnings = without_simulated(sessions)
    if not pool:
        sessions = real
    elif warnings:
        warnings = [f"Simulated sessions ({len(sessions) - len(real)}) are pooled with people's."]
    sessions = sorted(sessions, key=lambda e: (e.manifest.participant, e.manifest.session))
    verdicts = [judge(session) for session in sessions]
    reasons = [_own_reason(*each) for each in zip(sessions, verdicts, strict=True)]
    usable = [session for session, reason in zip(sessions, reasons, strict=True) if not reason]
    main = _of_commonest_protocol(usable or sessions)
    others = [each for each in usable if each.manifest.protocol_hash != main.manifest.protocol_hash]
    if others:
        differences = ", ".join(dict.fromkeys(k for e in others for k in _differences(e, main)))
        fate = "pooled all the same" if pool else "kept out of the group results (--pool adds them)"
        warnings.append(
            f"Sessions under another protocol ({len(others)}) are {fate}. What differs: "
            f"{differences}."
        )
    visits = Counter(_visit(session) for session in sessions)
    shared = {visit[0] for visit, count in visits.items() if count > 1}
    warnings += [
        f"The ID {name} has different sessions with one number. Each folder counts as a person."
        for name in sorted(shared)
    ]
    warnings += [
        f"{session.manifest.participant}, session {session.manifest.session}: {caveat}"
        for session in sessions
        for caveat in session.caveats
    ]
    groups: dict[tuple[Any, ...], list[tuple[Session, Verdict]]] = defaultdict(list)
    for session, verdict, reason in zip(sessions, verdicts, reasons, strict=True):
        stored = session.manifest
        if not (reason or pool) and stored.protocol_hash != main.manifest.protocol_hash:
            reason = f"Another protocol: {', '.join(_differences(session, main))}."
        place = session.origin.parent if stored.participant in shared else None
        key = reason, stored.participant, stored.simulated, stored.protocol_hash, place
        groups[key].append((session, verdict))
    cases = [_case(members, key[0]) for key, members in groups.items()]
    cases.sort(key=lambda case: (case.id, case.left_out_because is not None))
    return list(_told_apart(_one_case_a_person(cases, shared))), warnings


def _visit(session: Session) -> tuple[str, int, bool, str]:
    stored = session.manifest
    return stored.participant, stored.session, stored.simulated, stored.protocol_hash


def _own_reason(session: Session, verdict: Verdict) -> str | None:
    return _PILOT if session.manifest.pilot else verdict.reasons or None


def _of_commonest_protocol(sessions: Sequence[Session]) -> Session:
    counts = Counter(session.manifest.protocol_hash for session in sessions)
    return max(sessions, key=lambda session: counts[session.manifest.protocol_hash])


def _differences(session: Session, other: Session) -> list[str]:
    first, second = (
        pd.json_normalize(comparable_settings(e.manifest.protocol, e.manifest.recordings)).iloc[0]
        for e in (session, other)
    )
    return [str(key) for key in first.index if first[key] != second[key]]


def _case(members: Sequence[tuple[Session, Verdict]], reason: str | None) -> Case:
    sessions, verdicts = zip(*members, strict=True)
    stored = sessions[0].manifest
    conditions = tuple(condition.name for condition in stored.protocol.conditions)
    trials = pd.concat(map(_scored_trials, sessions), ignore_index=True)
    return Case(
        stored.participant, stored.participant, conditions, trials, sessions, verdicts, reason
    )


def _scored_trials(session: Session) -> pd.DataFrame:
    log = session.trials
    position = log.groupby("block").cumcount() + 1
    log = log[(log["phase"] == "main") & (log["condition"] != TWO_INTERVAL)]
    # Dropping an odd scale's middle would inflate d'. As "not yes", it gives a true ROC point.
    said_yes = (log["response"] == "yes").astype("boolean").mask(log["outcome"] == "timeout")
    return tidy_frame(
        participant=log["participant"],
        condition=log["condition"],
        is_signal=log["stimulus"] == "signal",
        said_yes=said_yes,
        rating=log["rating"],
        level=log["level_db"],
    ).assign(offset=log["offset_db"].to_numpy(), position=position[log.index].to_numpy())


def _one_case_a_person(cases: Sequence[Case], shared: set[str]) -> Iterator[Case]:
    """Group tests need independent people, even where protocols are pooled."""
    seen = set()
    for case in cases:
        person = case.id, case.sessions[0].manifest.simulated
        if case.left_out_because is None and case.id not in shared:
            if person in seen:
                case = replace(case, left_out_because="Already counted, under another protocol.")
            seen.add(person)
        yield case


def _told_apart(cases: Iterator[Case]) -> Iterator[Case]:
    listed = list(cases)
    ids, labels = Counter(case.id for case in listed), Counter[str]()
    for case in listed:
        label = case.id
        if ids[case.id] > 1:
            label += f", session {' and '.join(str(e.manifest.session) for e in case.sessions)}"
        labels[label] += 1
        yield replace(case, label=label if labels[label] == 1 else f"{label} ({labels[label]})")
