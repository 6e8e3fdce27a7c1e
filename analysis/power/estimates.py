"""What the analysis would make of each simulated listener, and of each study of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.power.block_counts import BlockCounts, SimulatedCounts
from analysis.stats import batch
from analysis.stats.result import Z_95
from analysis.stats.wald import wald_test
from analysis.study.blocks import block_anova
from analysis.study.counts import Counts
from analysis.study.exclusions import breaks_answer_rules
from analysis.study.roc import is_fitted_on_ratings
from analysis.study.sensitivity import ALPHA
from experiment.protocol.model import Protocol
from experiment.simulation.listeners import Floats
from experiment.tasks import TASKS


class PersonEstimates(NamedTuple):
    """Each is [..., person], and NaN for someone who is excluded or has no such estimate."""

    excluded: NDArray[np.bool_]
    c: Floats
    """With a last axis of conditions."""
    auc: Floats
    auc_se: Floats
    accuracy: Floats
    """On the two-interval trials."""
    shifts: Floats
    """1 if their own criterion shift is clear, and otherwise 0."""


def condition_outcomes(simulated: SimulatedCounts, protocol: Protocol) -> Counts:
    """[outcome, person, condition]."""
    return np.stack(list(map(_outcome_counts, _by_condition(simulated.blocks, protocol))), -1)


def is_excluded(
    simulated: SimulatedCounts, outcomes: Counts, protocol: Protocol
) -> NDArray[np.bool_]:
    breaks_rules = breaks_answer_rules(_presses(simulated.blocks), outcomes, protocol.exclusions)
    return simulated.staircase_failed | breaks_rules


def estimate_people(simulated: SimulatedCounts, protocol: Protocol) -> PersonEstimates:
    conditions = _by_condition(simulated.blocks, protocol)
    outcomes = condition_outcomes(simulated, protocol)
    in_design = [each for blocks in conditions for each in blocks]
    steps = max(TASKS[each.block.task].rating_steps(protocol) for each in in_design)
    if is_fitted_on_ratings(steps > 0, len(conditions)):
        fits = batch.fit_rating_roc(*_rating_counts(in_design, steps))
    else:
        fits = batch.fit_roc(*outcomes)
    accuracy = np.full_like(fits.auc, np.nan)
    if pairs := [each for each in simulated.blocks if TASKS[each.block.task].intervals == 2]:
        hits, misses, false_alarms, rejections = _outcome_counts(pairs)
        accuracy = (hits + rejections) / (hits + misses + false_alarms + rejections)
    excluded = is_excluded(simulated, outcomes, protocol)
    shifts = own_shifts(simulated, outcomes, protocol)
    estimates = batch.rates(*outcomes).c, fits.auc, fits.auc_se, accuracy, shifts
    for each in estimates:
        each[excluded] = np.nan
    return PersonEstimates(excluded, *estimates)


def estimate_studies(people: PersonEstimates, margin: float) -> dict[str, Floats]:
    """One value per study of [study, person]. A test that cannot be made has not succeeded."""
    group, half_widths = batch.mean(people.auc), Z_95 * people.auc_se
    fitted = (~np.isnan(half_widths)).sum(-1)
    is_equivalent = batch.equivalence(people.auc, people.accuracy, margin).equivalent
    return {
        "shift_power": np.asarray(batch.repeated_anova(people.c).p < ALPHA, float),
        "area_power": np.asarray(is_equivalent, float),
        "auc": group.mean,
        "group_auc_half_width": (group.high - group.low) / 2,
        "person_auc_half_width": np.nansum(half_widths, -1) / np.where(fitted, fitted, np.nan),
        "excluded_share": people.excluded.mean(-1),
        "unfitted_share": (np.isnan(people.auc) & ~people.excluded).mean(-1),
        "people_shifting": np.nansum(people.shifts, -1),
        "people_tested": (~people.excluded).sum(-1),
    }


def own_shifts(simulated: SimulatedCounts, outcomes: Counts, protocol: Protocol) -> Floats:
    """As the analysis judges one person: by their counts, and by any repeated blocks."""
    if len(conditions := _by_condition(simulated.blocks, protocol)) < 2:
        return np.zeros(outcomes.shape[1])
    rates = batch.rates(*outcomes)
    p = wald_test(rates.c, rates.d_prime_se / 2, {"condition": len(conditions)}, ["condition"])[2]
    places = np.repeat(np.arange(len(conditions)), list(map(len, conditions)))
    if len(places) > len(conditions):
        counts = np.stack([_outcome_counts([each]) for own in conditions for each in own], -1)
        p = np.fmax(p, block_anova(counts.astype(float), places)[3])
    return np.asarray(p < ALPHA, float)


def _by_condition(counted: Sequence[BlockCounts], protocol: Protocol) -> list[list[BlockCounts]]:
    """The one-interval blocks that share their factors, in the order of the protocol."""
    single = [each for each in counted if TASKS[each.block.task].intervals == 1]
    places = dict.fromkeys(tuple(block.factors.items()) for block in protocol.blocks())
    groups = ([each for each in single if each.block.factors == dict(at)] for at in places if at)
    return [blocks for blocks in groups if blocks]


def _outcome_counts(blocks: Sequence[BlockCounts]) -> Counts:
    """[hit/miss/false alarm/correct rejection, person]. A scale's middle counts as not yes."""
    yes = sum(each.counts @ [a.response == "yes" for a in each.answers] for each in blocks)
    other = sum(each.counts.sum(-1) for each in blocks) - yes
    (false_alarms, hits), (rejections, misses) = np.transpose(yes), np.transpose(other)
    return np.array([hits, misses, false_alarms, rejections])


def _rating_counts(blocks: Sequence[BlockCounts], steps: int) -> Counts:
    """[noise/signal, person, rating], upward from sure noise."""
    counts = np.zeros((len(blocks[0].counts), 2, steps), int)
    for each in blocks:
        for place, answer in enumerate(each.answers):
            if answer.rating is not None:
                counts[..., answer.rating - 1] += each.counts[..., place]
    return counts.swapaxes(0, 1)


def _presses(blocks: Sequence[BlockCounts]) -> Counts:
    """[person, block, key]."""
    keys = list(dict.fromkeys(answer.key for each in blocks for answer in each.answers))
    presses = np.zeros((len(blocks[0].counts), len(blocks), len(keys)), int)
    for place, each in enumerate(blocks):
        presses[:, place, [keys.index(answer.key) for answer in each.answers]] = each.counts.sum(1)
    return presses
