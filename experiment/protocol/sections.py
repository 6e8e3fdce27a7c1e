"""The protocol's sections, with their defaults and the comments that explain them."""

import math
import string
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from experiment.protocol.fields import (
    AnyCase,
    FixedLevels,
    Fraction,
    Level,
    Number,
    Offsets,
    Section,
    Spread,
    TrialCount,
)

ANSWER_KEYS = (*string.ascii_lowercase, *string.digits, "left", "right", "up", "down")


class Distribution(Section):
    mean_db: Level
    sd_db: Spread = 4


class Loudness(Section):
    noise: Distribution = Distribution(mean_db=52, sd_db=4)
    """The prairie's levels: mean and standard deviation."""
    signal: Distribution = Distribution(mean_db=60, sd_db=4)
    """The tiger's levels. The two spreads may differ."""
    truncate_sd: Annotated[Number, Field(ge=1, le=5)] = 3
    """No level lies further from its mean than this many standard deviations."""
    sampling: Annotated[Literal["stratified", "random"], AnyCase] = "stratified"
    """stratified makes every block equally hard; random draws each level freely."""

    @field_validator("noise", "signal", mode="before")
    @classmethod
    def _default_mean(cls, given: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        return {"mean_db": default.mean_db} | given if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _signal_is_louder(self) -> Self:
        if self.signal.mean_db <= self.noise.mean_db:
            raise ValueError("signal.mean_db must be above noise.mean_db: tigers are the louder")
        return self


class Staircase(Section):
    trials: Annotated[int, Field(ge=10, le=300)] = 80
    """Two-interval trials, placed by QUEST+. The threshold is the level heard 80% correctly."""
    min_db: Level = 5
    """The quietest level that it may try."""
    max_db: Level = 60
    """The loudest level that it, or any later trial, may play."""
    settled_sd_db: Annotated[Number, Field(gt=0, le=20)] = 2.5
    """The session stops if the threshold is less certain than this at the end."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.max_db - self.min_db < 10:
            raise ValueError("max_db must be at least 10 dB above min_db")
        return self


class Detection(Section):
    offsets_db: Offsets = (-2, 0, 2)
    """The signal's levels, relative to the listener's own threshold. Each comes equally often."""
    fixed_db: FixedLevels = ()
    """Levels to use instead, the same for everyone, such as [38, 40, 42]. No staircase runs."""
    example_db: Level = 50
    """The level of the examples, which everyone should hear with ease."""
    staircase: Staircase = Staircase()
    """The adaptive run that finds the threshold."""


class Trials(Section):
    examples: Annotated[int, Field(ge=0, le=20)] = 4
    """Examples of each source."""
    practice: TrialCount = 40
    """Practice trials. They always give feedback, and earn no points."""
    blocks_per_condition: Annotated[int, Field(ge=1, le=50)] = 2
    """Conditions run forwards, then backwards: 2 gives the order ABCCBA."""
    warmup_per_block: TrialCount = 8
    """Unscored trials that open each block, while the criterion settles."""
    scored_per_block: Annotated[int, Field(ge=2, le=5000)] = 48
    """The trials that count."""
    two_interval: TrialCount = 72
    """Trials at the end with one sound from each source, to test the area theorem. 0 for none."""
    two_interval_warmup: TrialCount = 4
    """Unscored trials before those."""
    two_interval_points: Annotated[Number, Field(gt=0, le=100_000)] = 6
    """Points for picking the right one of the two."""
    two_interval_order: Annotated[Literal["last", "first", "split", "counterbalanced"], AnyCase] = (
        "last"
    )
    """last or first; split puts half before the conditions and half after; counterbalanced puts
    them first for half the people. With last or first, fatigue can pass for a failed theorem."""


class Timing(Section):
    wait_min_s: Annotated[Number, Field(ge=0.2, le=10)] = 0.5
    """The shortest pause before the listening interval."""
    wait_max_s: Annotated[Number, Field(ge=0.2, le=10)] = 0.8
    """The longest."""
    listen_s: Annotated[Number, Field(ge=0.3, le=5)] = 0.5
    """The marked listening interval. The sound starts 0.1 s in; a longer sound stretches it."""
    gap_s: Annotated[Number, Field(ge=0.1, le=5)] = 0.4
    """Between the two intervals of a two-interval trial."""
    answer_limit_s: Annotated[Number, Field(ge=0.5, le=60)] = 3
    """Time to answer, from the start of the last sound. After it the trial is a timeout."""
    feedback_s: Annotated[Number, Field(ge=0.05, le=10)] = 0.9
    """How long feedback stays on screen."""
    confidence_limit_s: Annotated[Number, Field(ge=0.5, le=60)] = 4
    """Time to give confidence, from when it is asked for. The answer counts even without it."""
    untimed: bool = False
    """true lifts both time limits."""

    def limit_s(self, timed_s: float) -> float:
        return math.inf if self.untimed else timed_s

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.wait_max_s < self.wait_min_s:
            raise ValueError("wait_max_s must not be below wait_min_s")
        if self.limit_s(self.answer_limit_s) < self.listen_s:
            raise ValueError("answer_limit_s must not be below listen_s: both start with the sound")
        return self


def _known_key(name: str) -> str:
    if name not in ANSWER_KEYS:
        raise ValueError(
            f"'{name}' is not a usable key. Use a to z, 0 to 9, left, right, up, down. A response "
            "box's keys go under response_box in rig.yaml"
        )
    return name


class Keys(Section):
    left: Annotated[str, AnyCase, AfterValidator(_known_key)] = "f"
    """The left hand's key: a letter, a digit, or an arrow (left, right, up, down)."""
    right: Annotated[str, AnyCase, AfterValidator(_known_key)] = "j"
    """The right hand's key."""

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.left == self.right:
            raise ValueError("left and right must be different keys")
        return self


class Safety(Section):
    max_rms_db: Annotated[Number, Field(ge=0, le=75)] = 75
    """The highest level over any 150 ms, background included. It can be lowered, not raised."""
    max_peak_db: Annotated[Number, Field(ge=0, le=100)] = 100
    """The highest instantaneous level. It can be lowered, not raised."""
    require_calibration: bool = False
    """true refuses to run until twigsnap calibrate has been done for the sound device."""
    calibration_warn_days: Annotated[int, Field(ge=1, le=3650)] = 90
    """An older calibration is still used, with a warning."""


class Checks(Section):
    keys: bool = True
    """The participant presses each answer key."""
    listening: bool = True
    """They count soft bursts of noise and say which ear heard them."""
    headphones: bool = True
    """They pick the quietest of three hums, which is hard over loudspeakers."""
    quiz: bool = True
    """They answer two questions on each payoff table."""
    level_db: Level = 55
    """The level of the bursts and hums."""


class Coaching(Section):
    advice: bool = True
    """Says which answer pays better when in doubt, and asks it in the quiz."""
    stories: bool = True
    """Gives each condition its title and its mood story."""

    @model_validator(mode="before")
    @classmethod
    def _one_switch_for_both(cls, given: Any) -> Any:
        if not isinstance(given, str | bool):
            return given
        try:
            return dict.fromkeys(cls.model_fields, TypeAdapter(bool).validate_python(given))
        except ValueError:
            raise ValueError(f"should be true or false, not '{given}'") from None


class Exclusions(Section):
    min_d_prime: Annotated[Number, Field(ge=0, le=5)] = 0.4
    """A d' nearer zero than this is chance responding; further below zero, reversed keys."""
    max_one_key_blocks: Annotated[int, Field(ge=0)] = 0
    """Blocks allowed in which all of 24 or more answers were the same."""
    fast_rt_s: Annotated[Number, Field(ge=0, le=2)] = 0.15
    """An answer sooner than this after the sound is too fast to be a decision."""
    max_fast_fraction: Fraction = 0.1
    """The share of answers that may be too fast (0.1 is 10%)."""
    max_timeout_fraction: Fraction = 0.1
    """The share of trials that may go unanswered."""
    max_audio_fault_fraction: Fraction = 0.1
    """The share of trials on which the sound may have stuttered."""
    min_completed_fraction: Fraction = 0.5
    """The share of the scored trials that an unfinished session needs."""


class Bonus(Section):
    per_point: Annotated[Number, Field(ge=0, le=1e6)] = 0.002
    """Money for each point."""
    floor: Annotated[Number, Field(ge=0, le=1e9)] = 0
    """The least that anyone is paid."""
    cap: Annotated[Number, Field(ge=0, le=1e9)] = 5
    """The most."""
    currency: Annotated[str, Field(max_length=12)] = "EUR"
    """Written after each amount."""
    announce: bool = False
    """true tells participants the rate at the start, and their bonus at the end."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.cap < self.floor:
            raise ValueError("cap must not be below floor")
        return self
