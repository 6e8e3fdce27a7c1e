"""One person's share of the two tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.importers.tidy import SPOILT, ParticipantRow, Presentation, ProtocolSummary
from analysis.study.exclusions import Verdict
from analysis.study.scales import LevelScale
from experiment.workers import Shareable


@dataclass(frozen=True)
class Part:
    """What sets some of a person's trials apart from the rest. Empty where nothing does."""

    visit: str = ""
    task: str = ""
    sounds: str = ""

    @property
    def name(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.visit, self.task, self.sounds))))


@dataclass(frozen=True)
class PersonData(Shareable):
    """The sessions of one person that have one standing in the sample."""

    label: str
    """The ID, with whatever tells it from other data under that ID."""
    rows: tuple[ParticipantRow, ...]
    row_numbers: tuple[int, ...]
    """Their places in the participant table."""
    trials: pd.DataFrame
    verdicts: tuple[Verdict, ...]
    left_out_because: str | None
    parts: tuple["PersonData", ...] = ()
    """Where visits, tasks or sounds are kept apart. A condition's name then says which it is in."""
    part: Part = field(default_factory=Part)
    whole_names: Mapping[str, str] = field(default_factory=dict)
    """In a part: the name of each of its conditions in the whole."""

    @property
    def id(self) -> str:
        return self.rows[0].id

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        sat = dict.fromkeys(name for row in self.rows for name in row.conditions)
        listed = dict.fromkeys(name for row in self.rows for name in row.presentations)
        return tuple(name for name in listed | sat if name in sat)

    @cached_property
    def presentations(self) -> dict[str, Presentation]:
        """Pooled protocols may pay a condition differently, and it then has no optimal beta."""
        found: dict[str, Presentation] = {}
        for row in self.rows:
            for name in filter(row.presentations.__contains__, row.conditions):
                own = row.presentations[name]
                if found.setdefault(name, own).optimal_beta != own.optimal_beta:
                    found[name] = replace(own, optimal_beta=None)
        return found

    @property
    def varied(self) -> list[str]:
        """What differs between the conditions: payoffs, priors, both or neither."""
        every = self.presentations.values()
        kinds = {
            "payoffs": len({e.payoffs for e in every}),
            "priors": len({e.prior for e in every}),
        }
        return [name for name, count in kinds.items() if count > 1]

    @property
    def has_unequal_spreads(self) -> bool:
        return any(each.has_unequal_spreads for each in self.presentations.values())

    @property
    def is_like_pairs(self) -> bool:
        return all(each.is_like_pairs for each in self.presentations.values())

    @property
    def is_two_interval(self) -> bool:
        """Whether the conditions' own trials are, as in a table read with --two-interval."""
        return self.rows[0].is_two_interval

    @property
    def has_two_interval_block(self) -> bool:
        is_planned = any(row.protocol and row.protocol.has_two_interval_block for row in self.rows)
        return is_planned and (self.is_like_pairs or not self.part.name)

    @cached_property
    def pairs_came_last(self) -> bool:
        """Whether every scored two-interval trial followed the others of its session."""
        is_scored = (self.trials["phase"] == "main").to_numpy(bool)
        new_session, steps = (
            np.diff(self.trials[name].to_numpy()[is_scored])
            for name in ("participant_row", "intervals")
        )
        return bool(steps.any() and (steps[new_session == 0] >= 0).all())

    @property
    def group(self) -> str | None:
        return next((row.group for row in self.rows if row.group), None)

    @property
    def visits(self) -> list[str]:
        return list(dict.fromkeys(row.visit for row in self.rows if row.visit))

    @property
    def is_practice(self) -> bool:
        return all(row.is_practice and not row.pilot for row in self.rows)

    @property
    def rating_names(self) -> tuple[str, ...]:
        return self.rows[0].rating_names

    def rating_name(self, step: int) -> str:
        """Return a rating as the source has it. Step 1 is sure noise."""
        return self.rating_names[step - 1] if self.rating_names else str(step)

    def confidence_name(self, step: int) -> str:
        """Return a step of confidence as the source has it."""
        return self.rows[0].confidence_names.get(step, str(step))

    @property
    def rating_steps(self) -> int:
        return max(row.rating_steps for row in self.rows)

    @property
    def protocol(self) -> ProtocolSummary | None:
        return self.rows[0].protocol

    @property
    def sessions(self) -> list[int]:
        return [row.session for row in self.rows if row.session is not None]

    @property
    def finished(self) -> bool | None:
        return all_known([row.finished for row in self.rows])

    @property
    def calibrated(self) -> bool | None:
        return all_known([row.calibrated for row in self.rows])

    @cached_property
    def level_scale(self) -> LevelScale:
        return scale_of_trials(self.trials)

    @property
    def points(self) -> float | None:
        known = [row.points for row in self.rows if row.points is not None]
        return sum(known) if known else None

    @property
    def spoilt_trials(self) -> pd.DataFrame:
        """The scored trials that enter no estimate, because their sound had a gap."""
        return self.trials[self.trials["phase"] == SPOILT]

    @property
    def in_sample(self) -> bool:
        return self.left_out_because is None


def scale_of_trials(trials: pd.DataFrame) -> LevelScale:
    return LevelScale.of(trials["level_scale"].dropna().unique())


def scale_of_people(people: Iterable[PersonData]) -> LevelScale:
    return LevelScale.of(name for person in people for name in person.level_scale.names)


def all_known(flags: Sequence[bool | None]) -> bool | None:
    """Whether all hold. None: the data do not say."""
    return None if None in flags else all(flags)
