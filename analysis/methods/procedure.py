"""The course of one protocol's sessions, and of their trials."""

from collections import Counter
from collections.abc import Sequence

from analysis.data.sessions import Session
from analysis.methods.wording import count, gap, listed, named, number, of_people, paragraph
from experiment.protocol.cells import all_cells, cell_named
from experiment.protocol.interval_timing import MARK_LEAD_S, IntervalTiming
from experiment.protocol.model import Protocol
from experiment.run.checks import HEADPHONE_PASS_MARK, HEADPHONE_ROUNDS, LISTENING_ROUNDS
from experiment.tasks import TASKS
from stimuli.levels import LEVEL_WINDOW_S

_CHECKS = {
    "keys": "pressed each answer key",
    "listening": f"counted soft noise bursts and named the ear that heard them (all "
    f"{LISTENING_ROUNDS} rounds had to be right)",
    "headphones": "took an antiphase headphone test (Woods et al., 2017; "
    f"{HEADPHONE_PASS_MARK} of {HEADPHONE_ROUNDS} rounds had to be right)",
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
        sentences.append(
            "Before the first block of each condition they answered two questions on its payoffs, "
            "with wrong answers explained and asked again."
        )
    for name, title in (("listening", "listening check"), ("headphones", "headphone test")):
        if failed := [session for session in people if _ever_failed(session, name)]:
            sentences.append(f"The {title} was failed at least once in {named(failed)}.")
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
        sentences.append(f"They heard {count(counts.examples, 'example')} of each kind of trial.")
    opening = [
        count(how_many, noun)
        for how_many, noun in (
            (protocol.levels.staircase_trials, "staircase trial"),
            (counts.practice, "practice trial"),
        )
        if how_many
    ]
    blocks = count(len(protocol.conditions) * counts.blocks_per_condition, "block")
    if len(protocol.conditions) > 1:
        blocks += f" ({counts.blocks_per_condition} per condition)"
    blocks += f" of {_after_warmup(counts.warmup_per_block, counts.scored_per_block)}"
    sentences.append(
        f"A session began with {listed(opening)}, followed by {blocks}."
        if opening
        else f"A session had {blocks}."
    )
    if counts.two_interval:
        sentences.append(
            "It ended with a two-interval block of "
            f"{_after_warmup(counts.two_interval_warmup, counts.two_interval)}, in which each "
            "trial had one signal and one noise interval in random order. Picking the signal "
            f"earned {count(counts.two_interval_points, 'point')}"
            + (", even when it was the quieter sound." if protocol.design == "loudness" else ".")
        )
    sentences.append(
        f"The schedule thus held {sessions[0].manifest.planned_trials} trials, of which "
        f"{protocol.scored_trials} were scored. Trial order was random within blocks."
    )
    if people and protocol.scored_trials > counts.scored_per_block:
        sentences.append("Breaks between the scored blocks were self-paced.")
    return paragraph(*sentences)


def _after_warmup(warmup: int, scored: int) -> str:
    return (f"{warmup} unscored warm-up and " if warmup else "") + count(scored, "scored trial")


def _instructions(people: Sequence[Session]) -> str:
    if any(session.manifest.protocol.texts for session in people):
        return "Participants read instructions from the lab's own file. " + gap(
            "their language and content, and whether everyone read the same"
        )
    texts = people[0].manifest.texts
    return (
        "Participants read instructions in English, which called the signal "
        f"“{texts['signal']}” and the noise “{texts['noise']}”."
    )


def trials(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    timing, wording = protocol.timing, TASKS[protocol.task].methods_wording(protocol)
    task = f"The task was to {wording.action}"
    follow_ups = [
        f"Listeners then gave {each.meaning}, within {number(each.limit_s(protocol))} s."
        for each in TASKS[protocol.task].follow_ups
    ]
    limit = f"within {number(timing.answer_limit_s)} s of sound onset"
    if not of_people(sessions):
        no_learning = "Simulated listeners do not learn, so feedback played no part."
        return paragraph(f"{task}, {limit}.", *follow_ups, no_learning)
    waits = listed(dict.fromkeys(map(number, (timing.wait_min_s, timing.wait_max_s))), "to")
    # A long recording stretches the interval, and its length is not in the session's record.
    at_least = "at least " if {"signal", "noise"} & sessions[0].manifest.recordings.keys() else ""
    listen_s = IntervalTiming(timing, LEVEL_WINDOW_S).listen_s
    return paragraph(
        f"After a pause of {waits} s, a circle on the screen marked a listening interval of "
        f"{at_least}{number(listen_s)} s, with sound onset {number(MARK_LEAD_S)} s into it.",
        f"{task} with {wording.keys}, {limit}.",
        *follow_ups,
        f"On two-interval trials the intervals were {number(timing.gap_s)} s apart, and the time "
        "limit ran from the second onset."
        if protocol.has_pairs
        else "",
        _feedback(protocol),
    )


def _feedback(protocol: Protocol) -> str:
    text = _FEEDBACK[protocol.feedback].format(seconds=number(protocol.timing.feedback_s))
    phases = dict.fromkeys(phase for block in protocol.blocks() for phase in block.phases)
    unpaid = [phase for phase in phases if phase in ("staircase", "practice")]
    if unpaid:
        text += f" {listed(unpaid).capitalize()} trials had feedback, but earned no points."
    return text


def counterbalancing(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    cells = Counter(cell_named(protocol, name) for name in (s.manifest.cell for s in sessions))
    possible, sentences = all_cells(protocol), []
    if len(protocol.conditions) > 1:
        orders: Counter[str] = Counter()
        for cell in sorted(possible, key=lambda each: each.name):
            orders[cell.name.partition("-")[0]] += cells[cell]
        key = (f"{chr(ord('A') + i)} = {each.name}" for i, each in enumerate(protocol.conditions))
        sentences += [
            f"Each session had one of {len(orders)} orders of the conditions from a Williams "
            "(1949) design"
            + (
                ", reversed on each repetition."
                if protocol.trials.blocks_per_condition > 1
                else "."
            ),
            f"With {listed(key)}, the numbers of sessions were "
            f"{listed(f'{order} {how_many}' for order, how_many in orders.items())}.",
        ]
    left = sum(how_many for cell, how_many in cells.items() if cell.signal_side == "left")
    answer = TASKS[protocol.task].methods_wording(protocol).signal_answer
    sizes = {cells[cell] for cell in possible}
    if len(sizes) == 1:
        balance = f"complete, with {count(min(sizes), 'session')} in each of {len(possible)} cells"
    else:
        balance = f"incomplete, with {min(sizes)} to {max(sizes)} in each of {len(possible)} cells"
    return paragraph(
        *sentences,
        f"The {answer} was on the left in {count(left, 'session')} and on the right in "
        f"{len(sessions) - left}. Counterbalancing was {balance}.",
    )
