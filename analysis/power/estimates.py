"""What the analysis would make of each simulated listener, and of each study of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.power.answers import BlockAnswers, Sample
from analysis.power.staircases import Floats
from analysis.stats import batch
from analysis.stats.result import Z_95
from analysis.study.exclusions import MIN_ANSWERS
from experiment.protocol.model import Protocol
from experiment.protocol.payoffs import TWO_INTERVAL
from experiment.protocol.sections import Exclusions
from experiment.tasks.base import RIGHT_OUTCOMES

_CELLS = ("hit", "miss", "false_alarm", "correct_rejection")


class People(NamedTuple):
    """Each is [..., person], and NaN for someone who is excluded or has no such estimate."""

    excluded: NDArray[np.bool_]
    c: Floats
    """With a last axis of conditions."""
    auc: Floats
    auc_se: Floats
    accuracy: Floats
    """On the two-interval trials."""


def estimate_people(sample: Sample, protocol: Protocol) -> People:
    blocks = defaultdict(list)
    for block in sample.blocks:
        blocks[block.condition.name].append(block)
    main = [blocks[condition.name] for condition in protocol.conditions]
    answers = main[0][0].answers
    counts = np.stack([np.sum([block.counts for block in each], 0) for each in main], 2)
    # [person, noise/signal, condition]. A scale's middle rating counts as not yes.
    yes = counts[..., [answer.response == "yes" for answer in answers]].sum(-1)
    other = counts.sum(-1) - yes
    cells = yes[:, 1], other[:, 1], yes[:, 0], other[:, 0]
    # Across conditions the analysis fits ratings by their yes/no points.
    if answers[0].rating is None or len(main) > 1:
        fits = batch.fit_roc(*cells)
        auc, auc_se = fits.auc, fits.auc_se
    else:
        upward = np.argsort([answer.rating or 0 for answer in answers])
        auc, auc_se = fit_ratings(counts[:, :, 0, upward])
    accuracy = np.full_like(auc, np.nan)
    if pairs := protocol.trials.two_interval:
        accuracy = _total(blocks[TWO_INTERVAL], *RIGHT_OUTCOMES) / pairs
    excluded = ~sample.finished | _breaks_rules(sample, main, protocol.exclusions)
    kept = np.where(excluded, np.nan, 1)
    c = batch.rates(*cells).c
    return People(excluded, c * kept[:, None], auc * kept, auc_se * kept, accuracy * kept)


def judge_studies(people: People, margin: float) -> dict[str, Floats]:
    """One value per study of [study, person]. A test that cannot be made has not succeeded."""
    group, personal = batch.mean(people.auc), Z_95 * people.auc_se
    fitted = (~np.isnan(personal)).sum(-1)
    return {
        "shift_power": np.asarray(batch.repeated_anova(people.c).p < 0.05, float),
        "area_power": batch.equivalence(people.auc, people.accuracy, margin).equivalent * 1.0,
        "auc": group.mean,
        "group_auc_half_width": (group.high - group.low) / 2,
        "person_auc_half_width": np.nansum(personal, -1) / np.where(fitted, fitted, np.nan),
        "excluded_share": people.excluded.mean(-1),
        "unfitted_share": (np.isnan(people.auc) & ~people.excluded).mean(-1),
    }


def fit_ratings(counts: NDArray[np.int_]) -> tuple[Floats, Floats]:
    """`stats.fit_rating_roc`'s AUC and its standard error, for [person, noise/signal, rating]."""
    fits = batch.fit_rating_roc(counts[:, 0], counts[:, 1])
    return fits.auc, fits.auc_se


def _total(blocks: Sequence[BlockAnswers], *outcomes: str) -> NDArray[np.int_]:
    return np.asarray(np.sum([block.outcomes(*outcomes) for block in blocks], 0))


def _breaks_rules(
    sample: Sample, by_condition: Sequence[Sequence[BlockAnswers]], rules: Exclusions
) -> NDArray[np.bool_]:
    """The two rules of `quality.judge` that depend on the answers alone: one key, and chance."""
    presses = [block.counts.sum(1) for block in sample.blocks]
    one_key = sum(each.max(1) >= np.maximum(each.sum(1), MIN_ANSWERS) for each in presses)
    cells = np.array([[_total(blocks, cell) for blocks in by_condition] for cell in _CELLS])
    indices = batch.rates(*cells)
    weights = indices.ok * cells.sum(0)
    total = weights.sum(0)
    is_low = np.nansum(indices.d_prime * weights, 0) < rules.min_d_prime * total
    return np.asarray((one_key > rules.max_one_key_blocks) | (is_low & (total >= MIN_ANSWERS)))
