"""A session's blocks, in the order played."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from experiment.protocol.blocks import Block, Phase
from experiment.protocol.payoffs import Condition
from experiment.tasks.two_interval import TwoIntervalTask

if TYPE_CHECKING:
    from experiment.protocol.model import Protocol

# How the blocks outside the conditions are titled and logged. No code tells a block by its name.
_PRACTICE, _STAIRCASE, _TWO_INTERVAL = OTHER_BLOCK_NAMES = "practice", "staircase", "two-interval"


def running_order(protocol: "Protocol", order: Sequence[int], pairs_first: bool) -> list[Block]:
    """Empty ones included."""
    counts, levels = protocol.trials, protocol.levels
    conditions = [protocol.conditions[at] for at in order]

    def outside(name: str, task: str, phases: dict[Phase, int]) -> Block:
        points = counts.two_interval_points
        payoffs = Condition(name=name, hit=points, correct_rejection=points)
        return Block(task, payoffs, levels, phases)

    def pairs(trials: int) -> list[Block]:
        phases: dict[Phase, int] = {"warmup": counts.two_interval_warmup, "main": trials}
        return [outside(_TWO_INTERVAL, TwoIntervalTask.name, phases)] if trials else []

    phases: dict[Phase, int] = {"warmup": counts.warmup_per_block, "main": counts.scored_per_block}
    sweep = []
    for each in conditions:
        own = protocol.under(each)
        factors = {"condition": each.name, **each.factors}
        sweep.append(Block(own.task, each, own.levels, phases, factors))
    blocks = [outside(_STAIRCASE, TwoIntervalTask.name, {"staircase": levels.staircase_trials})]
    for task in dict.fromkeys(block.task for block in sweep):
        blocks.append(outside(_PRACTICE, task, {"practice": counts.practice}))
    before = {
        "last": 0,
        "first": counts.two_interval,
        "split": counts.two_interval // 2,
        "counterbalanced": counts.two_interval if pairs_first else 0,
    }[counts.two_interval_order]
    blocks += pairs(before)
    for turn in range(counts.blocks_per_condition):
        blocks += reversed(sweep) if turn % 2 else sweep
    return blocks + pairs(counts.two_interval - before)
