"""How often an answer was right, at each step of the confidence that followed it."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class ConfidenceStep:
    confidence: int
    trials: int
    share: float
    """Of the answers that got a confidence."""
    accuracy: float


def confidence_steps(one_sound: pd.DataFrame) -> tuple[ConfidenceStep, ...]:
    """Only the steps that were used."""
    rated = one_sound[one_sound["confidence"].notna() & one_sound["said_yes"].notna()]
    is_right = (rated["said_yes"] == rated["is_signal"]).astype(float)
    return tuple(
        ConfidenceStep(int(str(step)), len(own), len(own) / len(rated), float(own.mean()))
        for step, own in is_right.groupby(rated["confidence"])
    )
