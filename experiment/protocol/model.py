"""The whole protocol, and the rules that span its sections."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator
from pydantic_core import PydanticKnownError

from experiment.protocol.blocks import Block, Phase
from experiment.protocol.designs import Design, DetectionDesign, LoudnessDesign
from experiment.protocol.fields import AnyCase, Number, Section
from experiment.protocol.payoffs import Condition
from experiment.protocol.sections import (
    Bonus,
    Checks,
    Detection,
    Exclusions,
    Keys,
    Loudness,
    Safety,
    Sounds,
    Timing,
    Trials,
)
from experiment.protocol.task_rules import task_problems
from experiment.tasks import TASKS
from experiment.tasks.base import MAX_RATING_STEPS, Stimulus, Task

MAX_SESSION_TRIALS = 20_000
# How the blocks outside the conditions are titled and logged. No code tells a block by its name.
_PRACTICE, _STAIRCASE, _TWO_INTERVAL = OTHER_BLOCK_NAMES = "practice", "staircase", "two-interval"


def _known_task(name: str) -> str:
    *names, last = [f"'{task.name}'" for task in TASKS.values() if task.intervals == 1]
    if f"'{name}'" not in (*names, last):
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(names)} or {last}"})
    return name


class Protocol(Section):
    name: Annotated[str, Field(min_length=1, max_length=120)] = "default"
    """The study's name, for its reports."""
    design: Annotated[Literal["loudness", "detection"], AnyCase] = "loudness"
    """loudness: every trial has a sound, and a tiger's is louder on average.
    detection: the background alone, against the background with a faint sound."""
    task: Annotated[str, AnyCase, AfterValidator(_known_task)] = "yes_no"
    """yes_no: two keys. rating: confidence, on the number keys."""
    rating_points: Annotated[int, Field(ge=4, le=MAX_RATING_STEPS)] = 6
    """Steps on the rating scale, 4 to 9."""
    feedback: Annotated[Literal["trial", "block", "off"], AnyCase] = "trial"
    """trial: after every answer. block: the points after each block. off: none until the end."""
    conditions: Annotated[tuple[Condition, ...], Field(min_length=1, max_length=26)] = (
        Condition(name="jumpy", hit=10, correct_rejection=2),
        Condition(name="even-keeled", hit=6, correct_rejection=6),
        Condition(name="hungry", hit=2, correct_rejection=10),
    )
    """Each condition's points, which move the listener's criterion. A loss takes a minus sign.
    hit: said tiger, and it was. miss: said prairie, but it was a tiger.
    false_alarm: said tiger, but it was the prairie. correct_rejection: said prairie, and it was.
    signal_probability: the share of trials with a tiger."""
    sounds: Sounds = Sounds()
    """What is heard. A brief sound's level is its RMS over 150 ms. Levels are dB SPL after
    twigsnap calibrate; until then they are nominal, and only their differences are true."""
    loudness: Loudness = Loudness()
    """Levels in the loudness design. The detection design does not use them."""
    detection: Detection = Detection()
    """Levels in the detection design. The loudness design does not use them."""
    trials: Trials = Trials()
    """How many trials there are. twigsnap check prints how long they take."""
    timing: Timing = Timing()
    """The course of one trial, in seconds."""
    keys: Keys = Keys()
    """Which of these means tiger is balanced across people. Space continues, and Escape asks to
    stop. Keys are named by their place on a US keyboard."""
    safety: Safety = Safety()
    """Every sound is checked against these limits before anything plays."""
    checks: Checks = Checks()
    """Checks before the trials, each true or false. The experimenter overrides one with F9."""
    exclusions: Exclusions = Exclusions()
    """Who stays out of the group results. Fix these before the first participant: each session
    keeps the rules that it ran under. Failing to shift the criterion is never a reason."""
    bonus: Bonus = Bonus()
    """Points turned into money. twigsnap status lists what each person is owed."""
    equivalence_margin: Annotated[Number, Field(gt=0, lt=0.5)] = 0.04
    """The area theorem holds if fitted AUC and two-interval accuracy differ by less than this."""
    seed: Annotated[int, Field(ge=0)] = 1
    """This number, the participant's ID and the session's number fix the order and the levels."""
    texts: str | None = None
    """A file beside this one with every word that participants read. Empty: built-in English."""

    @field_validator("conditions")
    @classmethod
    def _names_are_usable(cls, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        taken = set(OTHER_BLOCK_NAMES)
        for name in (condition.name for condition in conditions):
            # A spreadsheet would run or rewrite any other name when it opens the log.
            if not name[0].isalnum() or not name.isprintable() or name != name.strip():
                raise ValueError(f"the name {name!r} must be one line that starts with a letter")
            if name.casefold() in taken:
                raise ValueError(f"the name '{name}' is already in use. Choose another")
            taken.add(name.casefold())
        return conditions

    @model_validator(mode="after")
    def _blocks_can_be_filled(self) -> Self:
        scored = self.trials.scored_per_block
        for condition in self.conditions:
            if not 0 < condition.signal_trials(scored) < scored:
                raise ValueError(
                    f"condition '{condition.name}' would have only one kind of trial. Raise "
                    "trials.scored_per_block, or move its signal_probability toward 0.5"
                )
        blocks = len(self.conditions) * self.trials.blocks_per_condition
        if blocks * (scored + self.trials.warmup_per_block) > MAX_SESSION_TRIALS:
            raise ValueError(f"the blocks hold over {MAX_SESSION_TRIALS} trials. Use fewer")
        return self

    @model_validator(mode="after")
    def _tasks_can_be_run(self) -> Self:
        for task in self.tasks:
            for problem in task_problems(task, self):
                raise ValueError(f"the task '{task.name}' {problem}")
        return self

    def blocks(
        self, order: Sequence[int] | None = None, *, keep_empty: bool = False
    ) -> tuple[Block, ...]:
        """A session's blocks, with the conditions in a cell's order, or else as they are listed."""
        counts, levels = self.trials, self.levels
        order = order or range(len(self.conditions))

        def outside(name: str, task: str, phases: dict[Phase, int]) -> Block:
            points = counts.two_interval_points
            return Block(
                task, Condition(name=name, hit=points, correct_rejection=points), levels, phases
            )

        blocks = [
            outside(_STAIRCASE, "two_interval", {"staircase": levels.staircase_trials}),
            outside(_PRACTICE, self.task, {"practice": counts.practice}),
        ]
        phases: dict[Phase, int] = {
            "warmup": counts.warmup_per_block,
            "main": counts.scored_per_block,
        }
        for sweep in range(counts.blocks_per_condition):
            for index in reversed(order) if sweep % 2 else order:
                condition = self.conditions[index]
                blocks.append(
                    Block(self.task, condition, levels, phases, {"condition": condition.name})
                )
        if counts.two_interval:
            phases = {"warmup": counts.two_interval_warmup, "main": counts.two_interval}
            blocks.append(outside(_TWO_INTERVAL, "two_interval", phases))
        return tuple(block for block in blocks if block.trials or keep_empty)

    def condition(self, name: str) -> Condition:
        return next(condition for condition in self.conditions if condition.name == name)

    @property
    def levels(self) -> Design:
        if self.design == "detection":
            return DetectionDesign(self.detection)
        return LoudnessDesign(self.loudness)

    @property
    def loudest_db(self) -> dict[Stimulus, float]:
        """The highest level in any example or block, for each source that makes a sound."""
        loudest_db = self.levels.loudest_db
        for block in self.blocks():
            for source, level_db in block.levels.loudest_db.items():
                loudest_db[source] = max(level_db, loudest_db.get(source, level_db))
        return loudest_db

    @property
    def story(self) -> str:
        return self.levels.story(self.sounds)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """Those that a session uses."""
        return tuple(TASKS[name] for name in dict.fromkeys(each.task for each in self.blocks()))

    @property
    def has_pairs(self) -> bool:
        return any(task.intervals == 2 for task in self.tasks)

    @property
    def has_unequal_spreads(self) -> bool:
        """Unequal enough to make an equal-variance model wrong by design."""
        spreads_db = self.loudness.noise.sd_db, self.loudness.signal.sd_db
        return self.design == "loudness" and max(spreads_db) > 1.1 * min(spreads_db)

    @property
    def scored_trials(self) -> int:
        return sum(block.scored_trials for block in self.blocks())
