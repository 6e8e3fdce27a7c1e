"""Who took part, and who was left out and why."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from analysis.importers.sessions.loading import Session
from analysis.methods.demographics import demographics
from analysis.methods.wording import (
    by_protocol,
    count,
    each_way,
    gap,
    headcount,
    listed,
    mean_and_sd,
    name_of,
    named,
    number,
    of_people,
    paragraph,
    percent,
    protocol_label,
    quoted,
)
from analysis.progress.quality import Judge
from analysis.study.exclusions import MIN_ANSWERS
from experiment.protocol.model import Protocol
from experiment.protocol.pooling import stored_pooling_key
from experiment.session.judgements import undone_exclusions
from experiment.simulation.habits import DRIFT_HALF_LIFE_TRIALS

_EXPECTED = {"ages": r"\bage\b", "genders": r"\b(gender|sex)\b", "hearing status": r"\bhearing"}
_ASSUMPTIONS = {
    "internal_noise_db": "internal noise of {} dB",
    "threshold_db": "a threshold of {} dB",
    "shift_fraction": "{} of the optimal shift",
    "lapse_rate": "a lapse rate of {}",
    "sigma": "evidence on signal trials stretched {} times",
    "drift": f"a criterion that drifted with an SD of {{}} and a half-life of "
    f"{DRIFT_HALF_LIFE_TRIALS} trials",
    "repeat": "a criterion moved by {} in favour of the last answer",
    "fatigue": "a share of {} of d′ lost evenly over each session",
}


def participants(sample: Sequence[Session], left_out: Sequence[Session]) -> str:
    everyone, described = [*sample, *left_out], sample or left_out
    sentences = []
    if not of_people(described):
        sentences.append(
            "These results are simulated, and come from no person."
            if of_people(everyone)
            else "All data are simulated: no person took part."
        )
    if sample:
        sentences.append(
            f"The group results are based on {count(len(sample), 'session')} from "
            f"{headcount(sample)}."
        )
    if sample and left_out:
        sentences.append(
            f"In all, the data hold {count(len(everyone), 'session')} from {headcount(everyone)} "
            "(see Exclusions)."
        )
    if not sample:
        sentences.append(
            f"The data hold {count(len(left_out), 'session')} from {headcount(left_out)}, but no "
            "session entered the group results (see Exclusions). What follows describes what was "
            "run."
        )
    if len(groups := by_protocol(described)) > 1:
        sizes = (
            f"{protocol_label(place, group)} with {count(len(group), 'session')}"
            for place, group in enumerate(groups, 1)
        )
        verb = "pool" if sample else "come from"
        sentences.append(f"These data {verb} {len(groups)} different protocols: {listed(sizes)}.")
    said = demographics(described, everyone)
    sentences += said.values()
    if people := of_people(described):
        known = " ".join(said).lower()
        unknown = [what for what, names in _EXPECTED.items() if not re.search(names, known)]
        has_consent = all(each.manifest.consented for each in people)
        sentences += [
            gap("recruitment, and how the sample size was chosen"),
            gap(listed(unknown)) if unknown else "",
            "Everyone gave consent on screen, before anything was stored." if has_consent else "",
            gap("ethics approval" if has_consent else "ethics approval and informed consent"),
        ]
    return paragraph(*sentences)


def listener_model(sessions: Sequence[Session]) -> str:
    truths = [truth for each in sessions if (truth := each.manifest.true_parameters)]
    if not truths:
        return ""

    def drawn(name: str, unit: str = "", scale: float = 1, digits: int = 1) -> str:
        return mean_and_sd([scale * truth[name] for truth in truths], unit, digits)

    if sessions[0].manifest.protocol.design == "loudness":
        hearing = (
            "Each simulated listener judged the level of the sound plus Gaussian internal noise, "
            f"whose standard deviation was {drawn('internal_noise_db', ' dB')}."
        )
    else:
        hearing = (
            "Each simulated listener had a d′ proportional to the signal's energy. The level "
            f"needed for 80% correct with two intervals was {drawn('threshold_db', ' dB')}."
        )
    odd = Counter(truth.get("behaviour", "attentive") for truth in truths)
    del odd["attentive"]
    kinds = (f"{kind.replace('_', ' ')} ({how_many})" for kind, how_many in odd.items())
    return paragraph(
        hearing,
        f"The share of the optimal criterion shift made was {drawn('shift_fraction', '%', 100)}, "
        f"the standing bias c was {drawn('bias', digits=2)}, and the share of trials answered at "
        f"random was {drawn('lapse_rate', '%', 100)}.",
        f"Inattentive behaviour was also simulated: {listed(kinds)}." if odd else "",
        *_special_listeners(sessions),
        "These values are assumptions, not measurements.",
    )


def _special_listeners(sessions: Sequence[Session]) -> Iterator[str]:
    """Habits, and what was set for one group or visit."""
    found: dict[str, list[Session]] = defaultdict(list)
    simulated = [each for each in sessions if each.manifest.true_parameters]
    for each in simulated:
        truth = each.manifest.true_parameters or {}
        for name, value in (truth.get("habits", {}) | truth.get("effect", {})).items():
            found[_ASSUMPTIONS[name].format(number(value))].append(each)
    for what, own in found.items():
        places = dict.fromkeys(
            ", ".join(filter(None, (each.manifest.group, each.manifest.visit))) for each in own
        )
        where = quoted(places) if all(places) else named(own)
        yield f"They had {what}." if len(own) == len(simulated) else f"In {where}, they had {what}."


def exclusion_rules(sessions: Sequence[Session]) -> str:
    has_booth = any(not each.manifest.in_browser for each in sessions)
    return paragraph(
        "The rules were stored with each session before it began, and apply to scored trials.",
        each_way(sessions, partial(_rules, has_booth=has_booth)),
        "No rule depends on whether the criterion shifted.",
    )


def _rules(protocol: Protocol, has_booth: bool) -> str:
    rules, has_staircase = protocol.exclusions, bool(protocol.levels.staircase_trials)
    allowed = rules.max_one_key_blocks
    blocks = f"more than {count(allowed, 'block')}" if allowed else "any block"
    tests = (
        f"d′, averaged over conditions and given at least {MIN_ANSWERS} answers, was below "
        f"{number(rules.min_d_prime)}",
        f"one key was used throughout {blocks} of {MIN_ANSWERS} or more answers",
        f"more than {percent(rules.max_fast_fraction)} of answers came within "
        f"{number(1000 * rules.fast_rt_s)} ms of sound onset",
        f"more than {percent(rules.max_timeout_fraction)} of trials went unanswered",
        *[f"more than {percent(rules.max_audio_fault_fraction)} of trials had an audio fault"]
        * has_booth,
        f"fewer than {percent(rules.min_completed_fraction)} of trials were completed",
        *["the staircase found no usable threshold"] * has_staircase,
    )
    return f"They exclude a session in which {listed(tests, 'or')}."


def exclusions(sample: Sequence[Session], left_out: Sequence[Session], judge: Judge) -> str:
    protocols = {stored_pooling_key(session.manifest) for session in sample}
    only_people = bool(sample) and len(of_people(sample)) == len(sample)
    excluded: list[Session] = []
    by_hand: list[Session] = []
    set_aside: dict[str, list[Session]] = defaultdict(list)
    for session in left_out:
        if session.manifest.pilot:
            set_aside["run as a pilot"].append(session)
        elif session.manifest.is_practice:
            set_aside["practice, as planned"].append(session)
        elif session.manifest.simulated and only_people:
            set_aside["not from a person"].append(session)
        elif judge(session).excluded:
            is_by_rule = any(fault.kind != "experimenter" for fault in judge(session).faults)
            (excluded if is_by_rule else by_hand).append(session)
        elif protocols and stored_pooling_key(session.manifest) not in protocols:
            set_aside["run under another protocol"].append(session)
        elif session.manifest.in_browser:
            set_aside["sat in a browser, unlike the others"].append(session)
        else:
            set_aside["run with fixed levels in quiet, on another scale"].append(session)
    kept = [session for session in sample if judge(session).excluded]
    sentences = [
        f"The rules excluded {named(excluded)}." if excluded else "",
        *_reasons(excluded, judge),
    ]
    if not excluded:
        sentences.append("No session was excluded by these rules.")
    if by_hand:
        sentences.append(f"Outside the rules, the experimenter excluded {named(by_hand)}.")
        sentences += [f"For {name_of(each)}: “{each.exclusion}”." for each in by_hand]
        sentences.append(gap("whether the results had been seen by then"))
    if restored := [each for each in sample if undone_exclusions(each.judgements)]:
        sentences.append(f"The experimenter excluded {named(restored)}, and later undid that.")
    sentences += [f"We left out {named(sessions)}: {why}." for why, sessions in set_aside.items()]
    if kept:
        sentences += [
            f"Despite the rules, we kept {named(kept)}.",
            *_reasons(kept, judge),
            gap("why"),
        ]
    if pilots := [session for session in sample if session.manifest.pilot]:
        sentences.append(f"The group results include pilot data: {named(pilots)}.")
    sentences += dict.fromkeys(
        f"Participant {each.manifest.participant} took the counterbalancing cell of "
        f"{each.manifest.replaces}."
        for each in sample
        if each.manifest.replaces
    )
    return paragraph(*sentences)


def _reasons(sessions: Sequence[Session], judge: Judge) -> list[str]:
    return [f"For {name_of(session)}: {judge(session).reasons}" for session in sessions]
