"""Who took part, and who was left out and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from analysis.data.sessions import Session
from analysis.methods.wording import (
    by_protocol,
    count,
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
)
from analysis.quality import Judge
from analysis.study.exclusions import MIN_ANSWERS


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
    if of_people(described):
        sentences += [
            gap("recruitment, and how the sample size was chosen"),
            gap("ages, genders and hearing status"),
            gap("ethics approval and informed consent"),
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
        "These values are assumptions, not measurements.",
    )


def exclusion_rules(sessions: Sequence[Session]) -> str:
    rules = sessions[0].manifest.protocol.exclusions
    allowed = rules.max_one_key_blocks
    blocks = f"more than {count(allowed, 'block')}" if allowed else "any block"
    tests = (
        f"d′, averaged over conditions and given at least {MIN_ANSWERS} answers, was below "
        f"{number(rules.min_d_prime)}",
        f"one key was used throughout {blocks} of {MIN_ANSWERS} or more answers",
        f"more than {percent(rules.max_fast_fraction)} of answers came within "
        f"{number(1000 * rules.fast_rt_s)} ms of sound onset",
        f"more than {percent(rules.max_timeout_fraction)} of trials went unanswered",
        f"more than {percent(rules.max_audio_fault_fraction)} of trials had an audio fault",
        f"fewer than {percent(rules.min_completed_fraction)} of trials were completed",
    )
    return (
        "The rules were stored with each session before it began, and apply to scored trials. "
        f"They exclude a session in which {listed(tests, 'or')}. No rule depends on whether the "
        "criterion shifted."
    )


def exclusions(sample: Sequence[Session], left_out: Sequence[Session], judge: Judge) -> str:
    protocols = {session.manifest.protocol_hash for session in sample}
    only_people = bool(sample) and len(of_people(sample)) == len(sample)
    excluded: list[Session] = []
    set_aside: dict[str, list[Session]] = defaultdict(list)
    for session in left_out:
        if session.manifest.pilot:
            set_aside["run as a pilot"].append(session)
        elif session.manifest.simulated and only_people:
            set_aside["not from a person"].append(session)
        elif judge(session).excluded:
            excluded.append(session)
        elif protocols and session.manifest.protocol_hash not in protocols:
            set_aside["run under another protocol"].append(session)
        else:
            set_aside[gap("the reason")].append(session)
    kept = [session for session in sample if judge(session).excluded]
    sentences = [
        f"The rules excluded {named(excluded)}." if excluded else "",
        *_reasons(excluded, judge),
    ]
    if not excluded:
        sentences.append("No session was excluded by these rules.")
    sentences += [f"We left out {named(sessions)}: {why}." for why, sessions in set_aside.items()]
    if kept:
        sentences += [
            f"Despite the rules, we kept {named(kept)}.",
            *_reasons(kept, judge),
            gap("why"),
        ]
    if pilots := [session for session in sample if session.manifest.pilot]:
        sentences.append(f"The group results include pilot data: {named(pilots)}.")
    sentences += [
        f"Participant {each.manifest.participant} took the counterbalancing cell of "
        f"{each.manifest.replaces}."
        for each in sample
        if each.manifest.replaces
    ]
    return paragraph(*sentences)


def _reasons(sessions: Sequence[Session], judge: Judge) -> list[str]:
    return [f"For {name_of(session)}: {judge(session).reasons}" for session in sessions]
