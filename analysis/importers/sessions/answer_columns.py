"""The columns that a protocol's questions fill, and when two of them ask the same."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from experiment.protocol.forms import GROUP_ITEM, Item, by_score
from experiment.protocol.model import Protocol
from experiment.protocol.visits import Visit


@dataclass(frozen=True)
class AnswerColumn:
    """An item's answer, or a score. One that is asked at several visits has a column for each."""

    name: str
    items: tuple[Item, ...]
    visit: str | None
    is_score: bool
    suffix: str = ""
    """What its visit adds to its name."""

    @property
    def is_withheld(self) -> bool:
        """A sum would give away a private item, once the others are known."""
        return any(item.is_withheld for item in self.items)

    @property
    def is_only_summed(self) -> bool:
        """Whether it is one of the items of a score."""
        return bool(self.items and self.items[0].sum) and not self.is_score

    @cached_property
    def question(self) -> object:
        """What must be equal for two sessions' answers to share a column."""
        asked = frozenset((item.name, *_aspects(item).values()) for item in self.items)
        return self.name, self.is_score, asked

    @property
    def meaning(self) -> str:
        at = f" At the visit {self.visit}." if self.visit else ""
        if not self.items:
            return "From the lab's own participants.tsv."
        if not self.is_score:
            return " ".join(self.items[0].question.split()) + at
        names = (item.name + (" (reversed)" if item.reversed else "") for item in self.items)
        return f"The sum of {', '.join(names)}. Empty if any is unanswered.{at}"

    def differences(self, other: "AnswerColumn") -> list[str]:
        """Return a phrase for each way in which this question departs from another."""
        if self.is_score or other.is_score:
            return ["what it sums"]
        own, others = _aspects(self.items[0]), _aspects(other.items[0])
        return [f"its {k} ({own[k]}, against {others[k]})" for k in own if own[k] != others[k]]


def _aspects(item: Item) -> dict[str, str]:
    """Describe what gives an answer its meaning. A translation in texts.yaml plays no part."""
    ends = (item.steps[0], item.steps[-1]) if item.type == "scale" else (item.min, item.max)
    direction = "reversed in" if item.reversed else "added to"
    return {
        "wording": f"“{' '.join(item.question.split())}”",
        "type": item.type,
        "options": " / ".join(f"“{each}”" for each in item.options) or "none",
        "range": " to ".join("any" if each is None else f"{each:.12g}" for each in ends),
        "scoring": f"{direction} {item.sum}" if item.sum else "none",
    }


def answer_columns(protocol: Protocol) -> tuple[AnswerColumn, ...]:
    """Return a column for each item and score, at each visit that asks it."""
    return _columns_of(protocol.intake, protocol.debrief, protocol.visits)


@lru_cache(maxsize=32)
def _columns_of(
    intake: tuple[Item, ...], debrief: tuple[Item, ...], planned: tuple[Visit, ...]
) -> tuple[AnswerColumn, ...]:
    """Work them out once for all of a study's sessions. A whole protocol is not hashable."""
    protocol = Protocol.model_construct(intake=intake, debrief=debrief, visits=planned)
    asked = [(item.name, [item], False) for item in protocol.items if item.name != GROUP_ITEM]
    asked += [(name, items, True) for name, items in by_score(protocol.items).items()]
    columns = []
    for name, items, is_score in asked:
        visits = protocol.visits_asking(items[0])
        for visit in visits:
            suffix = "_" + re.sub(r"\W+", "_", str(visit)) if len(visits) > 1 else ""
            columns.append(AnswerColumn(name + suffix, tuple(items), visit, is_score, suffix))
    return tuple(columns)
