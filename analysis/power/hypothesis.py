"""The user's own hypothesis: which listeners each group and visit has, and which tests it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from analysis.power.plan import Plan, counted_visits
from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.simulation.effects import Effect, effect_values
from experiment.simulation.habits import Habits
from experiment.simulation.listeners import Population

USUAL_POWER = 0.8


@dataclass(frozen=True)
class PlannedTest:
    measure: str
    factors: tuple[str, ...]
    """Among group, visit and condition, in that order."""

    @property
    def name(self) -> str:
        measure = {"c": "c", "d_prime": "d′", "threshold_db": "threshold"}[self.measure]
        return f"{' × '.join(self.factors)} on {measure}"


@dataclass(frozen=True)
class Hypothesis:
    populations: list[list[Population]]
    """[group][visit]."""
    tests: tuple[PlannedTest, ...]
    target_power: float
    typed: str

    @property
    def groups(self) -> int:
        return len(self.populations)


def make_hypothesis(
    plan: Plan, effects: Sequence[Effect], target_power: float | None, typed: str = ""
) -> Hypothesis:
    """With no effect, it is that the conditions move the criterion."""
    protocol, target = plan.protocol, USUAL_POWER if target_power is None else target_power
    target = target / 100 if 50 <= target < 100 else target
    if not 0.5 <= target < 1:
        raise TwigsnapError(
            "TODO",
            f"--target-power must be from 0.5 to under 1, such as 0.8, and not {target_power:g}.",
        )
    tests = [test for effect in effects for test in _tests(effect, protocol)]
    if not effects:
        tests = [PlannedTest("c", ("condition",))]
    if len(protocol.conditions) < 2 and any("condition" in each.factors for each in tests):
        raise TwigsnapError(
            "TODO", "This protocol has one condition, so it has no criterion shift to test."
        )
    populations = [
        [
            replace(plan.population, **effect_values(effects, group, visit))
            for visit in counted_visits(protocol)
        ]
        for group in protocol.group_names or (None,)
    ]
    for count in plan.participants if len(populations) > 1 else ():
        if count % len(populations) or count < 2 * len(populations):
            fitting = len(populations) * max(2, -(-count // len(populations)))
            raise TwigsnapError(
                "TODO",
                f"--participants counts all {len(populations)} groups together, and {count} does "
                f"not make equal groups of two or more. Try {fitting}.",
            )
    return Hypothesis(populations, tuple(dict.fromkeys(tests)), target, typed)


def _tests(effect: Effect, protocol: Protocol) -> Iterator[PlannedTest]:
    if habits := sorted(effect.values.keys() & vars(Habits()).keys()):
        raise TwigsnapError(
            "TODO",
            f"power does not model {habits[0]}. Try the study with twigsnap simulate and twigsnap "
            "analyze.",
        )
    visits = counted_visits(protocol)
    for visit in effect.where & {*protocol.visit_names}:
        if visit not in visits or len(visits) < 2:
            raise TwigsnapError(
                "TODO",
                f"--effect: a change at '{visit}' needs that visit and another to count, and "
                "practice visits do not.",
            )
    levels = {"group": protocol.group_names, "visit": protocol.visit_names}
    factors = tuple(name for name, own in levels.items() if effect.where & {*own})
    for field in effect.values:
        if field == "shift_fraction":
            yield PlannedTest("c", (*factors, "condition"))
        elif field == "threshold_db" and protocol.levels.staircase_trials:
            # The levels follow the staircase, which keeps d' the same.
            yield PlannedTest("threshold_db", factors)
        else:
            yield PlannedTest("d_prime", factors)
