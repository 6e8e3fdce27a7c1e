"""The course of one protocol's sessions, and of their trials."""

from collections.abc import Iterable, Iterator, Sequence

from analysis.importers.sessions.loading import Session
from analysis.importers.sessions.rewording import rewordings, text_names
from analysis.methods.apparatus import equipment_used
from analysis.methods.wording import count, gap, listed, named, number, of_people, paragraph, quoted
from experiment.protocol.interval_timing import MARK_LEAD_S, IntervalTiming
from experiment.protocol.model import Protocol
from experiment.run.checks import (
    CHECK_NAMES,
    HEADPHONE_PASS_MARK,
    HEADPHONE_ROUNDS,
    LISTENING_ROUNDS,
)
from experiment.tasks import TASKS
from stimuli.levels import LEVEL_WINDOW_S

_CHECKS = {
    "keys": "pressed each answer key",
    "listening": f"counted soft noise bursts and named the ear that heard them (all "
    f"{LISTENING_ROUNDS} rounds had to be right)",
    "headphones": "took an antiphase headphone test (Woods et al., 2017; "
    f"{HEADPHONE_PASS_MARK} of {HEADPHONE_ROUNDS} rounds had to be right)",
}
_PAIRS = {
    "last": "It ended with",
    "first": "Before those blocks came",
    "split": "Both before and after those blocks came",
    "counterbalanced": "Either before or after those blocks came",
}
_FEEDBACK = {
    "trial": "After each answer, the screen showed whether it was right, the true source and the "
    "points earned for {seconds} s, and the running score was updated.",
    "block": "Answers in the main blocks received no feedback; points were shown after each block.",
    "off": "Answers in the main blocks received no feedback; points were shown only at the end.",
}


def checks(sessions: Sequence[Session]) -> str:
    people, wanted = of_people(sessions), sessions[0].manifest.protocol.checks
    if not people:
        return ""
    steps = ["heard a sound rise in steps to the session's highest level"]
    steps += [words for name, words in _CHECKS.items() if getattr(wanted, name)]
    sentences = [f"At the start of each sitting, participants {listed(steps)}."]
    if wanted.quiz:
        asked = "two questions" if sessions[0].manifest.protocol.coaching.advice else "a question"
        sentences.append(
            f"Before the first block of each condition they answered {asked} on its payoffs, "
            "with wrong answers explained and asked again."
        )
    for name in ("listening", "headphones"):
        if failed := [session for session in people if _ever_failed(session, name)]:
            sentences.append(
                f"The {CHECK_NAMES[name]} was failed at least once in {named(failed)}."
            )
    if any(event.kind == "override" for session in people for event in session.events):
        sentences.append("Checks that were overridden are listed under Deviations.")
    return paragraph(*sentences)


def _ever_failed(session: Session, check: str) -> bool:
    results = (event.details for event in session.events if event.kind == "check")
    return any(each["check"] == check and not each["passed"] for each in results)


def procedure(sessions: Sequence[Session]) -> str:
    protocol, people = sessions[0].manifest.protocol, of_people(sessions)
    counts, sentences = protocol.trials, []
    if people:
        sentences.append(_instructions(people))
    if people and counts.examples:
        has_own = any(each.stimuli != protocol.stimuli for each in protocol.variants)
        again = ", and again before a condition with new sounds" if has_own else ""
        sentences.append(
            f"They heard {count(counts.examples, 'example')} of each kind of trial{again}."
        )
    opening = [
        count(how_many, noun)
        for how_many, noun in (
            (protocol.levels.staircase_trials, "staircase trial"),
            (counts.practice, "practice trial"),
        )
        if how_many
    ]
    if counts.practice and len(_one_sound_tasks(protocol)) > 1:
        opening[-1] += " of each of its tasks"
    plans = [protocol.at_visit(name) for name in protocol.visit_names] or [protocol]
    sizes = [len(each.conditions) * counts.blocks_per_condition for each in plans]
    blocks = f"{_span(sizes)} block{'s' * (max(sizes) > 1)}"
    if len(protocol.conditions) > 1:
        blocks += f" ({counts.blocks_per_condition} per condition)"
    blocks += f" of {_after_warmup(counts.warmup_per_block, counts.scored_per_block)}"
    sentences.append(
        f"A session began with {listed(opening)}, followed by {blocks}."
        if opening
        else f"A session had {blocks}."
    )
    if counts.two_interval:
        order = counts.two_interval_order
        pairs = counts.two_interval // 2 if order == "split" else counts.two_interval
        sentences.append(
            f"{_PAIRS[order]} a two-interval block of "
            f"{_after_warmup(counts.two_interval_warmup, pairs)}, in which each "
            "trial had one signal and one noise interval in random order. Picking the signal "
            f"earned {count(counts.two_interval_points, 'point')}"
            + (", even when it was the quieter sound." if protocol.design == "loudness" else ".")
        )
    sentences.append(
        f"The schedule thus held {_span(sum(e.trials for e in plan.blocks()) for plan in plans)} "
        f"trials, of which {_span(plan.scored_trials for plan in plans)} were scored. Trial order "
        "was random within blocks."
    )
    if people and protocol.scored_trials > counts.scored_per_block:
        sentences.append("Breaks between the scored blocks were self-paced.")
    return paragraph(*sentences)


def _span(values: Iterable[int]) -> str:
    ordered = sorted(values)
    return " to ".join(map(str, dict.fromkeys([ordered[0], ordered[-1]])))


def _one_sound_tasks(protocol: Protocol) -> dict[str, list[str]]:
    """Each with the names of its conditions."""
    tasks: dict[str, list[str]] = {}
    for each in protocol.conditions:
        tasks.setdefault(protocol.under(each).task, []).append(each.name)
    return tasks


def _after_warmup(warmup: int, scored: int) -> str:
    return (f"{warmup} unscored warm-up and " if warmup else "") + count(scored, "scored trial")


def _instructions(people: Sequence[Session]) -> str:
    if any(session.manifest.protocol.texts for session in people):
        return "Participants read instructions from the lab's own file. " + gap(
            "their language and content"
        )
    texts = people[0].manifest.texts
    return (
        "Participants read instructions in English, which called the signal "
        f"“{texts['signal']}” and the noise “{texts['noise']}”."
    )


def wording_differences(sample: Sequence[Session]) -> str:
    sentences = [
        f"The wording of {text_names(each.names)} had {len(each.versions)} versions, shown in "
        f"{listed(map(named, each.versions))}."
        for each in rewordings(sample)
    ]
    if not sentences:
        return ""
    return paragraph(
        *sentences, "Trials were pooled over the versions.", gap("how the versions differed")
    )


def trials(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    timing = protocol.timing
    if not of_people(sessions):
        no_learning = "Simulated listeners do not learn, so feedback played no part."
        return paragraph(*_tasks(protocol, has_keys=False), no_learning)
    used = [equipment for session in sessions for equipment in equipment_used(session)]
    has_keys = not any(e.lab.response_box.buttons for e in used)
    has_keys &= not any(each.manifest.in_browser for each in sessions)
    waits = listed(dict.fromkeys(map(number, (timing.wait_min_s, timing.wait_max_s))), "to")
    # A long recording stretches the interval, and its length is not in the session's record.
    at_least = "at least " if {"signal", "noise"} & sessions[0].manifest.recordings.keys() else ""
    lengths_s = {e.sounds.tone_s if e.plays_tone else LEVEL_WINDOW_S for e in protocol.variants}
    listens_s = sorted({IntervalTiming(timing, each).listen_s for each in lengths_s})
    limit = "" if timing.untimed else ", and the time limit ran from the second onset"
    return paragraph(
        f"After a pause of {waits} s, a circle on the screen marked a listening interval of "
        f"{at_least}{listed(map(number, listens_s), 'or')} s, with sound onset "
        f"{number(MARK_LEAD_S)} s into it.",
        *_tasks(protocol, has_keys),
        f"On two-interval trials the intervals were {number(timing.gap_s)} s apart{limit}."
        if protocol.has_pairs
        else "",
        _feedback(protocol),
    )


def _tasks(protocol: Protocol, has_keys: bool) -> Iterator[str]:
    timing, tasks = protocol.timing, _one_sound_tasks(protocol)

    def within(limit_s: float, start: str = "") -> str:
        return "with no time limit" if timing.untimed else f"within {number(limit_s)} s{start}"

    for name, conditions in tasks.items():
        wording = TASKS[name].methods_wording(protocol)
        whose = f"In {quoted(conditions)}, the" if len(tasks) > 1 else "The"
        keys = f" with {wording.keys}" if has_keys else ""
        limit = within(timing.answer_limit_s, " of sound onset")
        yield f"{whose} task was to {wording.action}{keys}, {limit}."
        for each in TASKS[name].follow_ups:
            steps = f" It had {len(each.choices(protocol))} steps, and earned no points."
            yield f"Listeners then gave {each.meaning}, {within(each.limit_s(protocol))}.{steps}"


def _feedback(protocol: Protocol) -> str:
    text = _FEEDBACK[protocol.feedback].format(seconds=number(protocol.timing.feedback_s))
    phases = dict.fromkeys(phase for block in protocol.blocks() for phase in block.phases)
    unpaid = [phase for phase in phases if phase in ("staircase", "practice")]
    if unpaid:
        text += f" {listed(unpaid).capitalize()} trials had feedback, but earned no points."
    return text
