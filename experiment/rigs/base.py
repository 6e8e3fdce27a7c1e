"""What the trial loop asks of a rig, and the screens that it describes to one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal

from experiment.errors import TwigsnapError
from experiment.protocol.forms import Item
from experiment.protocol.payoffs import Condition
from experiment.protocol.schedule import Trial
from experiment.protocol.texts import Texts
from experiment.session.volume import Volume
from experiment.sound.sound_set import Cue
from experiment.tasks.base import Answer
from experiment.tasks.follow_up import Choice, FollowUp

CONTINUE_KEY, ESCAPE_KEY, REPLAY_KEY, OVERRIDE_KEY = "space", "escape", "r", "f9"
BUTTON_PREFIX, BYTE_PREFIX = "button ", "byte "

Call = Literal[
    "warnings", "check", "timeouts", "audio_faults", "device", "focus", "paused", "stop", "halt"
]
"""Why a page wants the experimenter."""


def button_key(place: int) -> str:
    """The name of a response box's button, by its place from the left."""
    return f"{BUTTON_PREFIX}{place + 1}"


class EscapePressed(BaseException):
    """Someone asked to stop, and has yet to confirm it."""


class Stopped(BaseException):
    """The session was stopped on purpose. The argument says how."""


class Held(BaseException):
    """The session must wait: for the devices or the focus that it `lost`, or the experimenter."""

    def __init__(self, lost: tuple[str, ...], interrupts: bool) -> None:
        self.lost, self.interrupts = lost, interrupts


class Interrupted(BaseException):
    """The listener's page was hidden or reloaded, so the step starts again."""


class SoundError(TwigsnapError):
    """The sound device cannot be opened, or has stopped working."""


@dataclass(frozen=True)
class Press:
    key: str
    time_s: float


@dataclass(frozen=True)
class KeyLabel:
    key: str
    label: str


@dataclass(frozen=True)
class PayoffTable:
    columns: tuple[str, str]
    rows: tuple[tuple[str, str, str], ...]
    """A heading and two payoffs. The right answers lie on the diagonal."""


@dataclass(frozen=True)
class Page:
    """Any screen that is not a trial."""

    title: str
    body: str = ""
    footer: str = ""
    table: PayoffTable | None = None
    labels: tuple[KeyLabel, ...] = ()
    cues: tuple[Cue, ...] = ()
    """Played once, each with a mark, before any key counts."""
    cue_period_s: float = 1.0
    marks_each_cue: bool = True
    """False shows one mark for them all, where counting them is the test."""
    keys: tuple[str, ...] | None = (CONTINUE_KEY,)
    """The keys that end it. None: any."""
    expected_key: str = CONTINUE_KEY
    """What an attentive listener presses, for a simulated one to follow."""
    calls: Call | None = None

    def takes(self, key: str) -> bool:
        """A serial box's other bytes, such as for a release, are not keys."""
        return not key.startswith(BYTE_PREFIX) if self.keys is None else key in self.keys

    @property
    def override_key(self) -> str | None:
        """Where it is a check that the experimenter may skip."""
        return OVERRIDE_KEY if self.takes(OVERRIDE_KEY) and self.calls != "paused" else None


@dataclass(frozen=True)
class Question:
    """One screen of a form, answered by choosing an option or, if there are none, by typing."""

    title: str
    body: str
    footer: str
    options: tuple[KeyLabel, ...] = ()
    """One with no key is reached with the arrows."""
    item: Item | None = None
    """What it stands for, for a simulated listener to answer."""
    buttons: tuple[str, str] | None = None
    """A response box's: one moves on through the options or characters, and one confirms."""


@dataclass(frozen=True)
class TrialView:
    """What stays on screen through a trial."""

    heading: str
    status: str
    score: str
    progress: float
    listen: str
    question: str
    table: PayoffTable | None
    labels: tuple[KeyLabel, ...]


@dataclass(frozen=True)
class Feedback:
    is_right: bool | None
    headline: str
    detail: str


@dataclass(frozen=True)
class Reply:
    answer: Answer | None
    """None on a timeout."""
    onsets_s: tuple[float, ...]
    rt_s: float | None
    early_presses: int = 0
    underruns: int = 0


@dataclass(frozen=True)
class FollowUpReply:
    choice: Choice
    rt_s: float
    """From when the question appeared."""


class Rig(ABC):
    """The seam is a whole trial, so that sound scheduling and the key clock stay together.

    Any method may raise `EscapePressed`, `Stopped` or `SoundError`, but neither `present` nor
    `ask` does so once it has an answer.
    """

    keep_answer: Callable[[Reply], None] | None = None
    """Is given a trial's reply so far, where `present` has an answer but must finish the sound."""

    @abstractmethod
    def show(self, page: Page) -> str:
        """Returns the key that ended the page."""

    @abstractmethod
    def present(self, trial: Trial, answers: tuple[Answer, ...], view: TrialView) -> Reply: ...

    @abstractmethod
    def ask(self, follow_up: FollowUp, view: TrialView) -> FollowUpReply | None:
        """A further question on the trial just presented. None on a timeout."""

    @abstractmethod
    def give_feedback(self, view: TrialView, feedback: Feedback) -> None: ...

    @abstractmethod
    def choose(self, question: Question) -> int:
        """The place of the option that was chosen and confirmed."""

    @abstractmethod
    def type_in(self, question: Question, typed: str) -> str:
        """The text that was entered. `typed` stands in the box at first."""

    @abstractmethod
    def set_background(self, playing: bool) -> None: ...

    @abstractmethod
    def use_sounds(self, condition: Condition | None) -> None:
        """For the background and for pages from now on. None: the protocol's own."""

    def holdable(self, by_devices: bool = True) -> AbstractContextManager[None]:
        """Within it, a method may raise `Held`: for the experimenter or focus, or `by_devices`."""
        return nullcontext()

    def hold_volume(self) -> Volume | None:
        """Raise `SoundError` from now on if the system's volume moves. Returns it, if known."""
        return None

    def missing_devices(self) -> Sequence[str]:
        return ()

    def reconnect(self) -> None:
        """Raises a `TwigsnapError` if a lost device is still away."""
        return

    def worded(self, texts: Texts) -> Texts:
        """The texts as they suit this rig's keys or buttons."""
        return texts

    def keys_to_test(self, keys: Sequence[str]) -> Sequence[str]:
        """What the listener will press in place of these."""
        return keys
