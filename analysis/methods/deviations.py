"""Whatever the logs show to have departed from the protocol."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from analysis.importers.sessions.loading import Session
from analysis.methods.apparatus import equipment_used
from analysis.methods.wording import count, gap, listed, name_of, named, of_people, paragraph
from experiment.run.checks import CHECK_NAMES
from experiment.session.event_rules import FOCUS, lost_devices
from experiment.session.form_answers import unanswered

_STOPS = {
    "request": "the session was stopped",
    "sound_device": "the sound failed, or its output or volume changed,",
    "disk": "the disk could not be written",
    "staircase": "the staircase found no usable threshold",
}


def deviations(sample: Sequence[Session], left_out: Sequence[Session]) -> str:
    found: dict[str, list[str]] = defaultdict(list)
    # A pilot is free to depart from the protocol, unless it ends up in the results.
    others = [session for session in left_out if not (sample and session.manifest.pilot)]
    for sessions, remark in ((sample, ""), (others, " (left out)")):
        for session in sessions:
            if clauses := [*_course(session), *_changes(session), *_losses(session)]:
                found["; ".join(clauses)].append(name_of(session) + remark)
    sentences = [f"For {listed(names)}, {what}." for what, names in found.items()]
    noted = [e for e in (*sample, *others) if any(j.kind == "note" for j in e.judgements)]
    return paragraph(
        *(sentences or ["The logs show no deviation from the protocol."]),
        f"The experimenter made notes on {named(noted)}. "
        + gap("what matters in them, from twigsnap status")
        if noted
        else "",
        gap("any deviation that the program could not record")
        if of_people(sample or left_out)
        else "",
    )


def _course(session: Session) -> Iterator[str]:
    overridden, restarted, paused, unfocused = [], 0, 0, 0
    for event in session.events:
        if lost := lost_devices(event):
            yield f"the session paused after trial {event.after_trial}, on losing the {lost}"
        elif event.kind == "paused" and FOCUS in event.details.get("by", ()):
            unfocused += 1
        elif event.kind == "paused" and "by" in event.details:
            paused += 1
        if event.kind == "override":
            overridden.append(CHECK_NAMES.get(event.details["check"], event.details["check"]))
        elif event.kind == "stopped":
            what = _STOPS.get(event.details["cause"], "the program stopped with an error")
            when = f"after trial {event.after_trial}" if event.after_trial else "before any trial"
            yield f"{what} {when}"
        elif event.kind == "paused" and event.details["during"] == "trial":
            restarted += 1
    sittings = {each.sitting for each in session.events} | {r.sitting for r in session.records}
    if len(sittings) > 1:
        yield f"the session was resumed, and took {len(sittings)} sittings"
    if not session.is_finished:
        planned = session.manifest.planned_trials
        yield f"the session was left unfinished, with {len(session.records)} of {planned} trials"
    left = unanswered(session.manifest, session.events, session.manifest.protocol.debrief)
    # An export leaves out the answers that are withheld.
    if session.is_finished and not all(item.is_withheld for item in left):
        yield "the closing questions were left unfinished"
    if overridden:
        yield f"the {session.overrider} overrode the {listed(dict.fromkeys(overridden))}"
    if paused:
        yield f"the experimenter paused the session ({count(paused, 'time')})"
    if unfocused:
        times = count(unfocused, "time")
        yield f"the session paused while another window had the keyboard ({times})"
    if restarted:
        yield f"a trial was interrupted and started again ({count(restarted, 'time')})"


def _changes(session: Session) -> Iterator[str]:
    for before, after in pairwise(equipment_used(session)):
        if (before.device_name, before.device) != (after.device_name, after.device):
            yield f"the sound device changed to {after.device}"
        if before.calibration != after.calibration:
            old, new = (each.calibration or "none" for each in (before, after))
            yield f"the calibration changed from ({old}) to ({new})"
        if before.lab != after.lab:
            yield "the markers' or the response box's settings changed"
        changed = [
            f"{name} {version} to {after.versions[name]}"
            for name, version in before.versions.items()
            if after.versions.get(name, version) != version
        ]
        if changed:
            yield f"the software changed ({listed(changed)})"


def _losses(session: Session) -> Iterator[str]:
    if stuttered := Counter(r.phase == "main" for r in session.records if r.underruns):
        yield (
            f"the sound had a gap on {count(stuttered.total(), 'trial')} "
            f"({stuttered[True]} scored, and left out)"
        )
    if steering := sum(
        bool(e.underruns) and session.manifest.steers_staircase(e) for e in session.records
    ):
        yield f"{steering} of those counted toward the staircase's threshold"
    for device, trials in session.device_faults.items():
        yield f"the {device} was away on {count(trials, 'trial')}"
    if any(event.kind == "torn_row_set_aside" for event in session.events):
        yield "a partly written trial was discarded and run again"
    if session.left_out:
        yield "the log had " + listed(f"{why} ({n})" for why, n in session.left_out.items())
