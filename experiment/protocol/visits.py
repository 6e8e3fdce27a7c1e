"""A study's groups of people, and the visits that each person makes."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from experiment.errors import TwigsnapError, near_match
from experiment.protocol.fields import AnyCase, Label, OneOrMore, Section, require_distinct
from experiment.protocol.payoffs import Condition

GroupSource = Literal["given", "intake", "random"]


class Groups(Section):
    names: Annotated[tuple[Label, ...], Field(min_length=2, max_length=12)]
    assignment: Annotated[GroupSource, AnyCase] = "given"
    """given: by twigsnap run --group. intake: by the answer to the intake item named group.
    random: drawn in balanced blocks."""
    per_block: Annotated[int, Field(ge=1, le=20)] = 2
    """Under random assignment, each group gets this many people before any gets more."""

    @model_validator(mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        return {"names": given} if isinstance(given, list | tuple) else given

    @field_validator("names")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        require_distinct(names)
        return names


class Visit(Section):
    """Its `conditions` are names, or levels of a factor; with none it has them all.

    A `practice` visit stays out of the results. It is due `after_days` from the one before.
    """

    name: Label
    conditions: Annotated[tuple[str, ...], OneOrMore] = ()
    practice: bool = False
    after_days: Annotated[int, Field(ge=0, le=3650)] = 0

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    def chosen_from(self, conditions: Sequence[Condition]) -> tuple[Condition, ...]:
        if not self.conditions:
            return tuple(conditions)
        chosen = {each.name for word in self.conditions for each in called(word, conditions)}
        return tuple(each for each in conditions if each.name in chosen)


def called(word: str, conditions: Sequence[Condition]) -> list[Condition]:
    """The condition of that name, or else all that have that level of a factor."""
    word = word.casefold()
    return [each for each in conditions if each.name.casefold() == word] or [
        each for each in conditions if word in map(str.casefold, each.factors.values())
    ]


def name_among(typed: str, names: Iterable[str], kind: str) -> str:
    """A group or visit as the protocol spells it."""
    known = {name.casefold(): name for name in names}
    if not known:
        raise TwigsnapError("TODO", f"There is no {kind} '{typed}': this protocol names none.")
    if typed.strip().casefold() not in known:
        raise TwigsnapError(
            "TODO",
            f"This protocol has no {kind} '{typed}'.{near_match(typed, known.values())} "
            f"It has: {', '.join(known.values())}.",
        )
    return known[typed.strip().casefold()]
