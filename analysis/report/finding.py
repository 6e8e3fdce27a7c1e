"""A question with its answer, and several groups' or visits' answers to one question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_MAX_LISTED = 8


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    evidence: str
    brief: str = ""
    """Its key figure, for where several groups or visits stand side by side."""


def side_by_side(by_name: Mapping[str, Sequence[Finding]]) -> list[Finding]:
    """Each is tested alone, so answers that differ do not show that the groups or visits do."""
    if len(by_name) == 1:
        return list(*by_name.values())
    asked: dict[str, dict[str, Finding]] = {}
    for name, own in by_name.items():
        for each in own:
            # The figures here are the listeners' own, with no ideal beside them.
            asked.setdefault(each.question.replace(", beside the ideal", ""), {})[name] = each
    merged = []
    for question, own_answers in asked.items():
        first, *others = dict.fromkeys(each.answer for each in own_answers.values())
        is_alike = not others and not first[0].isdigit()
        lines = [
            f"{name}: {'' if is_alike else each.answer} {each.brief}".replace(":  ", ": ").strip()
            for name, each in own_answers.items()
            if each.brief or not is_alike
        ]
        if len(lines) > _MAX_LISTED:
            lines = [f"The report has each of the {len(lines)}."]
        scope = "each" if len(own_answers) == len(by_name) else " and in ".join(own_answers)
        answer = (
            f"{first.removesuffix('.')}, in {scope}." if is_alike else "Each has its own answer."
        )
        merged.append(Finding(question, answer, "".join(f"\n{line}" for line in lines)))
    return merged
