"""The whole protocol, and what it comes to at one visit or under one condition."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from experiment.protocol.blocks import Block
from experiment.protocol.designs import Design, DetectionDesign, LoudnessDesign
from experiment.protocol.fields import AnyCase, Number, OneOrMore, Section
from experiment.protocol.forms import GROUP_ITEM, Item, Page
from experiment.protocol.payoffs import Condition
from experiment.protocol.running_order import OTHER_BLOCK_NAMES, running_order
from experiment.protocol.sections import (
    Bonus,
    Checks,
    Coaching,
    Detection,
    Exclusions,
    Keys,
    Loudness,
    Safety,
    Timing,
    Trials,
)
from experiment.protocol.sounds import Sounds
from experiment.protocol.study_rules import design_problems
from experiment.protocol.task_rules import TaskName, task_problems
from experiment.protocol.visits import Groups, Visit
from experiment.tasks import TASKS
from experiment.tasks.base import STIMULI, Stimulus, Task
from experiment.tasks.confidence import ConfidencePoints
from experiment.tasks.rating import RatingPoints

MAX_CONDITIONS = 100


class Protocol(Section):
    name: Annotated[str, Field(min_length=1, max_length=120)] = "default"
    """The study's name, for its reports."""
    design: Annotated[Literal["loudness", "detection"], AnyCase] = "loudness"
    """loudness: every trial has a sound, and a tiger's is louder on average.
    detection: the background alone, against the background with a faint sound."""
    task: TaskName = "yes_no"
    """yes_no: two keys. rating: one scale from sure no to sure yes, on the number keys.
    confidence: yes or no, and then how sure. two_interval: two sounds, and which was the tiger."""
    rating_points: RatingPoints = 6
    """Steps on the rating scale, 4 to 9."""
    confidence_points: ConfidencePoints = 4
    """Steps of confidence, 2 to 6."""
    feedback: Annotated[Literal["trial", "block", "off"], AnyCase] = "trial"
    """trial: after every answer. block: the points after each block. off: none until the end."""
    conditions: Annotated[tuple[Condition, ...], Field(min_length=1, max_length=MAX_CONDITIONS)] = (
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
    stop. Letters follow the keyboard's layout."""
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
    coaching: Coaching = Coaching()
    """false leaves the payoff table to speak for itself."""
    groups: Groups | None = None
    """Groups of people. Each person is in one."""
    visits: Annotated[tuple[Visit, ...], Field(max_length=60)] = ()
    """The sessions that each person sits, in order. Their results are kept apart."""
    consent: Annotated[tuple[Page, ...], OneOrMore, Field(max_length=12)] = ()
    """Pages to agree to before anything is stored, in your ethics committee's words."""
    intake: Annotated[tuple[Item, ...], Field(max_length=200)] = ()
    """Questions before the trials, each of type choice, number, scale or text."""
    debrief: Annotated[tuple[Item, ...], Field(max_length=200)] = ()
    """Questions after the trials. Text, and any item with private: true, is never exported."""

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
    def _design_is_sound(self) -> Self:
        for problem in design_problems(self):
            raise ValueError(problem)
        return self

    @model_validator(mode="after")
    def _tasks_can_be_run(self) -> Self:
        for task in self.tasks:
            for problem in task_problems(task, self):
                raise ValueError(f"the task '{task.name}' {problem}")
        return self

    def blocks(
        self,
        order: Sequence[int] | None = None,
        *,
        pairs_first: bool = False,
        keep_empty: bool = False,
    ) -> tuple[Block, ...]:
        """A session's blocks, with the conditions in a cell's order, or else as they are listed."""
        blocks = running_order(self, order or range(len(self.conditions)), pairs_first)
        return tuple(block for block in blocks if block.trials or keep_empty)

    def at_visit(self, name: str | None) -> Self:
        """With only that visit's conditions. Cells and the hash belong to the whole protocol."""
        if name is None:
            return self
        return self.model_copy(update={"conditions": self.visit(name).chosen_from(self.conditions)})

    def under(self, condition: Condition | None) -> Self:
        """With the condition's own task, levels and sounds in place of the protocol's."""
        if condition is None:
            return self
        changed: dict[str, Any] = {"task": condition.task} if condition.task else {}
        for section in ("sounds", "detection"):
            if own := condition.own(section):
                changed[section] = getattr(self, section).model_copy(update=own)
        for key, value_db in condition.own("loudness").items():
            source, _, name = key.partition("_")
            levels = changed.get("loudness", self.loudness)
            spread = getattr(levels, source).model_copy(update={name: value_db})
            changed["loudness"] = levels.model_copy(update={source: spread})
        return self.model_copy(update=changed) if changed else self

    @property
    def variants(self) -> list[Self]:
        """As it stands for the examples, practice and pairs, and then under each condition."""
        return [self, *map(self.under, self.conditions)]

    @property
    def stimuli(self) -> tuple[Sounds, Design]:
        """Equal for two variants that sound alike."""
        return self.sounds, self.levels

    @property
    def has_conditions_with_own_sounds(self) -> bool:
        """Whether some condition differs from the protocol in its sounds or levels."""
        return any(variant.stimuli != self.stimuli for variant in self.variants)

    def visit(self, name: str) -> Visit:
        return next(visit for visit in self.visits if visit.name == name)

    @property
    def visit_names(self) -> tuple[str, ...]:
        return tuple(visit.name for visit in self.visits)

    @property
    def group_names(self) -> tuple[str, ...]:
        return self.groups.names if self.groups else ()

    @property
    def counted_session_sizes(self) -> list[int]:
        """The numbers of conditions that visits have, practice aside, largest first."""
        sizes = {len(e.chosen_from(self.conditions)) for e in self.visits if not e.practice}
        return sorted(sizes or {len(self.conditions)}, reverse=True)

    @property
    def factor_levels(self) -> dict[str, list[str]]:
        levels: dict[str, dict[str, None]] = {}
        for name, level in (pair for each in self.conditions for pair in each.factors.items()):
            levels.setdefault(name, {})[level] = None
        return {name: list(own) for name, own in levels.items()}

    @property
    def items(self) -> tuple[Item, ...]:
        return self.intake + self.debrief

    def visits_asking(self, item: Item) -> tuple[str | None, ...]:
        names = self.visit_names or (None,)
        usual = names[:1] if item in self.intake else names[-1:]
        return tuple(name for name in names if name in item.visits) or usual

    def asked_at(self, visit: str | None, form: Sequence[Item]) -> list[Item]:
        """Without the question that gives the group, which comes before the session exists."""
        return [e for e in form if visit in self.visits_asking(e) and e.name != GROUP_ITEM]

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
        loudest_db: dict[Stimulus, float] = {}
        for _, levels in self.played:
            for source, level_db in levels.loudest_db.items():
                loudest_db[source] = max(level_db, loudest_db.get(source, level_db))
        return loudest_db

    @property
    def played(self) -> list[tuple[Condition | None, Design]]:
        """The levels of the opening examples, and of each condition's blocks with their sounds."""
        blocks = {(each.condition.name, each.levels): each for each in self.blocks()}
        return [(None, self.levels), *((each.condition, each.levels) for each in blocks.values())]

    @property
    def staircase_settings(self) -> Detection:
        """With every condition's offsets, for all of which the threshold must leave room."""
        offsets_db = {each for own in self.variants for each in own.detection.offsets_db}
        return self.detection.model_copy(update={"offsets_db": tuple(sorted(offsets_db))})

    @property
    def plays_tone(self) -> bool:
        return any(getattr(self.sounds, role) == "tone" for role in self.levels.loudest_db)

    @property
    def sound_names(self) -> dict[str, str]:
        """By role. A condition's own background is `background_N`, numbered as first named."""
        names = {role: getattr(self.sounds, role) for role in (*STIMULI, "background")}
        own = dict.fromkeys(each.background for each in self.conditions if each.background)
        return names | {f"background_{place}": name for place, name in enumerate(own, start=1)}

    @property
    def story(self) -> str:
        return self.levels.story(self.sounds)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """Those that a session uses."""
        return tuple(TASKS[name] for name in dict.fromkeys(each.task for each in self.blocks()))

    @property
    def condition_tasks(self) -> tuple[Task, ...]:
        """The tasks of the conditions, without that of the staircase and the closing pairs."""
        names = (condition.task or self.task for condition in self.conditions)
        return tuple(TASKS[name] for name in dict.fromkeys(names))

    @property
    def has_pairs(self) -> bool:
        """Whether any trial has more than one interval."""
        return any(task.intervals > 1 for task in self.tasks)

    @property
    def has_unequal_spreads(self) -> bool:
        """Unequal enough to make an equal-variance model wrong by design."""
        spreads_db = self.loudness.noise.sd_db, self.loudness.signal.sd_db
        return self.design == "loudness" and max(spreads_db) > 1.1 * min(spreads_db)

    @property
    def scored_trials(self) -> int:
        return sum(block.scored_trials for block in self.blocks())
