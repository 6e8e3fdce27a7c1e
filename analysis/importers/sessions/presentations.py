"""A protocol's conditions, as the estimators need to know them."""

from collections.abc import Sequence

from analysis.importers.tidy import YES_NO, Presentation
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import Condition
from experiment.tasks import TASKS

_MAX_NAMED = 3


def presentations(protocol: Protocol) -> dict[str, Presentation]:
    sets, found = sound_sets(protocol), {}
    for each in protocol.conditions:
        own = protocol.under(each)
        alike = next(members for members in sets if each in members)
        # Tasks are kept apart too, so a name leaves out the conditions of other tasks.
        named = [e for e in alike if protocol.under(e).task == own.task]
        found[each.name] = Presentation(
            task=own.task,
            rating_steps=TASKS[own.task].rating_steps(own),
            design=own.design,
            sounds=_name(named, protocol.conditions) if len(sets) > 1 else "",
            is_like_staircase=own.sounds == protocol.sounds,
            is_like_pairs=own.stimuli == protocol.stimuli,
            has_unequal_spreads=own.has_unequal_spreads,
            e_over_n0_at_0_db=own.sounds.e_over_n0_db(0)
            if own.sounds.is_tone_in_white_noise
            else None,
            payoffs=(each.hit, each.miss, each.false_alarm, each.correct_rejection),
            prior=each.signal_probability,
            # The optimal criterion ln(beta) / d' is that of one sound.
            optimal_beta=each.optimal_beta if TASKS[own.task].d_prime_rule == YES_NO else None,
            factors=each.factors,
            d_prime_rule=TASKS[own.task].d_prime_rule,
        )
    return found


def sound_sets(protocol: Protocol) -> list[list[Condition]]:
    """The conditions that sound alike."""
    sets: dict[object, list[Condition]] = {}
    for each in protocol.conditions:
        sets.setdefault(protocol.under(each).stimuli, []).append(each)
    return list(sets.values())


def repeats_conditions(protocol: Protocol) -> bool:
    counted = [visit for visit in protocol.visits if not visit.practice]
    return sum(len(e.chosen_from(protocol.conditions)) for e in counted) > len(protocol.conditions)


def _name(alike: Sequence[Condition], every: Sequence[Condition]) -> str:
    """The levels of factors that pick them out, or else their own names."""
    shared = {k: v for k, v in alike[0].factors.items() if all(e.factors[k] == v for e in alike)}
    if len(alike) > 1 and sum(shared.items() <= e.factors.items() for e in every) == len(alike):
        return " ".join(shared.values())
    return " + ".join(e.name for e in alike[:_MAX_NAMED]) + " + …" * (len(alike) > _MAX_NAMED)
