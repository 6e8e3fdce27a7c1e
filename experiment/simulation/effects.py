"""How simulated listeners differ by group and by visit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace

from experiment.errors import TwigsnapError, near_match
from experiment.protocol.model import Protocol
from experiment.protocol.visits import name_among
from experiment.simulation.habits import Habits
from experiment.simulation.listeners import Population

# By the name of the flag that sets it for everyone.
_FIELDS = {
    "internal-noise": "internal_noise_db",
    "shift": "shift_fraction",
    "lapse-rate": "lapse_rate",
    "threshold": "threshold_db",
    **{each.name: each.name for each in fields(Habits)},
}
_UNUSED = {"loudness": "threshold", "detection": "internal-noise"}


@dataclass(frozen=True)
class Effect:
    where: frozenset[str]
    """A group, a visit, or one of each."""
    values: Mapping[str, float]


def parse_effect(typed: str, protocol: Protocol) -> Effect:
    """Such as `treatment,post:shift=0.6,sigma=1.2`."""
    places, _, settings = typed.partition(":")
    names, values = [*protocol.group_names, *protocol.visit_names], {}
    if not names:
        raise TwigsnapError(
            "TODO",
            "--effect needs a protocol with groups or visits, and this has none. Add them, or try "
            "--preset two-groups.",
        )
    for setting in settings.split(","):
        flag, _, number = (part.strip() for part in setting.partition("="))
        flag = flag.lstrip("-").replace("_", "-").lower()
        try:
            value = float(number)
        except ValueError:
            raise TwigsnapError(
                "TODO",
                f"--effect takes a group or visit, a colon and a value, as in post:shift=0.6 or "
                f"treatment,post:shift=0.6, and not '{typed}'.",
            ) from None
        if flag not in _FIELDS:
            raise TwigsnapError(
                "TODO",
                f"--effect cannot set '{flag}'.{near_match(flag, _FIELDS)} It sets: "
                f"{', '.join(_FIELDS)}.",
            )
        if flag == _UNUSED[protocol.design]:
            raise TwigsnapError(
                "TODO", f"--effect: {flag} does nothing in the {protocol.design} design."
            )
        values[_FIELDS[flag]] = value
    where = frozenset(name_among(each, names, "group or visit") for each in places.split(","))
    if any(len(where & {*own}) > 1 for own in (protocol.group_names, protocol.visit_names)):
        raise TwigsnapError(
            "TODO", f"--effect '{typed}' names two groups or two visits. Give each its own."
        )
    return Effect(where, values)


def effect_values(effects: Iterable[Effect], *here: str | None) -> dict[str, float]:
    """An effect of a group at a visit outranks one of either alone."""
    values: dict[str, float] = {}
    for effect in sorted(effects, key=lambda each: len(each.where)):
        if effect.where <= {*here}:
            values |= effect.values
    return values


def with_values(
    population: Population, habits: Habits, values: Mapping[str, float]
) -> tuple[Population, Habits]:
    of_habits = {name: value for name, value in values.items() if name in vars(habits)}
    others = {name: value for name, value in values.items() if name not in of_habits}
    return replace(population, **others), replace(habits, **of_habits)
