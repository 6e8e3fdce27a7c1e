"""Which study sizes to simulate, and which questions a protocol can answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.study_rules import MAX_SESSION_TRIALS
from experiment.simulation.listeners import Population
from experiment.tasks import TASKS

MAX_SIZES = 8
MAX_PARTICIPANTS = 500
MIN_STUDIES, MAX_STUDIES = 10, 100_000
MAX_SIMULATED_TRIALS = 1_000_000_000


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    population: Population
    participants: tuple[int, ...]
    variants: tuple[Protocol, ...]
    """The protocol at each length."""
    studies: int
    seed: int

    @property
    def tests_shift(self) -> bool:
        return len(self.protocol.conditions) > 1

    @property
    def tests_area(self) -> bool:
        return two_interval_trials(self.protocol) > 0 and not self.protocol.has_unequal_spreads


def make_plan(
    protocol: Protocol,
    population: Population,
    participants: Sequence[int],
    trials: Sequence[int] = (),
    studies: int = 1000,
    seed: int | None = None,
) -> Plan:
    """`trials` are scored trials per condition: by default half, all and twice the protocol's."""
    require_one_task(protocol, "This protocol")
    if any(
        len(protocol.at_visit(each).conditions) < len(protocol.conditions)
        for each in counted_visits(protocol)
    ):
        raise TwigsnapError(
            "TODO",
            "power plans one session with every condition, and this protocol spreads them over "
            "visits. Try the study with twigsnap simulate and twigsnap analyze.",
        )
    if not 1 <= len({*participants}) <= MAX_SIZES or len({*trials}) > MAX_SIZES:
        raise TwigsnapError(
            "TODO", f"--participants and --trials each take 1 to {MAX_SIZES} numbers."
        )
    for count in participants:
        if not 1 <= count <= MAX_PARTICIPANTS:
            raise TwigsnapError(
                "TODO", f"--participants must be from 1 to {MAX_PARTICIPANTS}, not {count}."
            )
    if not MIN_STUDIES <= studies <= MAX_STUDIES:
        raise TwigsnapError(
            "TODO", f"--studies must be from {MIN_STUDIES} to {MAX_STUDIES}, not {studies}."
        )
    variants = [_with_trials(protocol, count) for count in sorted({*trials})] or _around(protocol)
    total = studies * max(participants) * sum(map(trials_per_person, variants))
    if total > MAX_SIMULATED_TRIALS:
        raise TwigsnapError(
            "TODO",
            f"That is {total:,} simulated trials, and the limit is {MAX_SIMULATED_TRIALS:,}. "
            "Ask for fewer --studies, --participants or --trials.",
        )
    sizes = tuple(sorted({*participants}))
    seed = protocol.seed if seed is None else seed
    return Plan(protocol, population, sizes, tuple(variants), studies, seed)


def counted_visits(protocol: Protocol) -> list[str | None]:
    """One, with no name, if the protocol has none."""
    return [each.name for each in protocol.visits if not each.practice] or [None]


def require_one_task(protocol: Protocol, whose: str) -> None:
    if any((e.task, e.stimuli) != (protocol.task, protocol.stimuli) for e in protocol.variants):
        raise TwigsnapError(
            "TODO",
            f"{whose} has conditions with a task, levels or sounds of their own, which power does "
            "not model. Try the study with twigsnap simulate and twigsnap analyze.",
        )


def parse_counts(lists: Sequence[str], flag: str) -> list[int]:
    words = re.findall(r"[^,;\s]+", " ".join(lists))
    if (lists and not words) or not all(re.fullmatch(r"[1-9][0-9]{0,8}", each) for each in words):
        raise TwigsnapError(
            "TODO",
            f"{flag} takes whole numbers above 0 with commas between them, such as 12,24,36, "
            f"not '{','.join(lists)}'.",
        )
    return [int(each) for each in words]


def trials_per_condition(protocol: Protocol) -> int:
    return protocol.trials.blocks_per_condition * protocol.trials.scored_per_block


def two_interval_trials(protocol: Protocol) -> int:
    """The scored ones."""
    return sum(each.scored_trials for each in protocol.blocks() if TASKS[each.task].intervals == 2)


def trials_per_person(protocol: Protocol) -> int:
    return protocol.scored_trials + protocol.levels.staircase_trials


def _around(protocol: Protocol) -> list[Protocol]:
    """Half and twice the length are left out where they make no valid protocol."""
    counts, variants = protocol.trials, []
    for per_block in (counts.scored_per_block * halves // 2 for halves in (1, 2, 4)):
        with suppress(TwigsnapError):
            variants.append(_with_trials(protocol, per_block * counts.blocks_per_condition))
    return variants


def _with_trials(protocol: Protocol, trials: int) -> Protocol:
    """The same blocks, longer or shorter, with the two-interval trials in proportion."""
    blocks, pairs = protocol.trials.blocks_per_condition, protocol.trials.two_interval
    if trials % blocks:
        raise TwigsnapError(
            "TODO",
            f"--trials {trials} does not divide into a condition's {blocks} blocks. "
            f"Give a multiple of {blocks}, such as {(trials // blocks + 1) * blocks}.",
        )
    settings = protocol.model_dump()
    step = 4 if protocol.trials.two_interval_order == "split" else 1
    steps = max(1, round(pairs * trials / trials_per_condition(protocol) / step))
    settings["trials"] |= {
        "scored_per_block": trials // blocks,
        "two_interval": pairs and step * steps,
    }
    try:
        return Protocol.model_validate(settings)
    except ValidationError as error:
        own = trials_per_condition(protocol)
        remedy = (
            "too few: every block needs both kinds of trial. Give more"
            if trials < own
            else f"too many: a session holds {MAX_SESSION_TRIALS} trials at most, with 5000 in a "
            "block. Give fewer"
        )
        raise TwigsnapError(
            "TODO", f"--trials {trials} is {remedy}; the protocol has {own}."
        ) from error
