"""What one protocol paid, and what listeners were told of it."""

from collections.abc import Sequence

from analysis.importers.sessions.loading import Session
from analysis.methods.wording import each_way, gap, listed, number, of_people, paragraph, percent
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition


def payoffs(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    conditions = protocol.conditions
    sentences = [
        "There was one condition."
        if len(conditions) == 1
        else f"There were {len(conditions)} conditions, varied within listeners.",
        "Points are given in the order hit, miss, false alarm and correct rejection.",
    ]
    shares = {each.signal_probability for each in conditions}
    for each in conditions:
        points = (each.hit, each.miss, each.false_alarm, each.correct_rejection)
        prior = f", with the signal on {_signal_share(each, protocol)}" if shares != {0.5} else ""
        sentences.append(
            f"The “{each.name}” condition paid {listed(map(number, points))}{prior} "
            f"(optimal β = {number(float(f'{each.optimal_beta:.3g}'))})."
        )
    if shares == {0.5}:
        sentences.append(f"The signal came on {_signal_share(conditions[0], protocol)}.")
    sentences += [task.methods_wording(protocol).payment for task in protocol.tasks]
    if not protocol.timing.untimed:
        sentences.append("An unanswered trial earned the condition's lowest payoff.")
    if of_people(sessions):
        sentences += [_coaching(protocol, has_priors=shares != {0.5}), each_way(sessions, _bonus)]
    return paragraph(*sentences)


def _coaching(protocol: Protocol, has_priors: bool) -> str:
    coaching, told = protocol.coaching, ["the share of signal trials"] if has_priors else []
    if coaching.advice:
        told.append("which answer, if either, paid better when in doubt")
    return paragraph(
        f"Before each block, participants were told {' and '.join(told)}." if told else "",
        "" if coaching.advice else "They were given no advice on which answer to favour.",
        "" if coaching.stories else "The conditions were shown with no title and no story.",
        "The payoff table stayed on screen.",
    )


def _signal_share(condition: Condition, protocol: Protocol) -> str:
    scored = protocol.trials.scored_per_block
    signals = condition.signal_trials(scored)
    return f"{signals} of each block's {scored} scored trials, or {percent(signals / scored)}"


def _bonus(protocol: Protocol) -> str:
    bonus = protocol.bonus
    rate, floor, cap = (
        f"{number(amount)} {bonus.currency}".strip()
        for amount in (bonus.per_point, bonus.floor, bonus.cap)
    )
    rule = f"{rate} per point, from a minimum of {floor} to a maximum of {cap}"
    if bonus.announce:
        return (
            f"A bonus of {rule}, was announced at the start. "
            f"{gap('whether the bonus was paid, and any other payment')}"
        )
    return "The program announced no money. " + gap(
        f"any payment, and whether the protocol's bonus of {rule}, was offered and paid"
    )
