"""Where a sitting's thread and a page's requests meet: one step is out at a time."""

import secrets
import threading
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from experiment.protocol.forms import MAX_TYPED
from experiment.rigs.base import Interrupted, Stopped

Step = dict[str, Any]
"""What the page is to show and play, as JSON values."""
_Read = TypeVar("_Read")
_Seconds = Annotated[float, Field(ge=0, le=1e7)]


class Answered(BaseModel):
    """All that a page can say of a step."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    key: Annotated[str, Field(pattern=r"^[a-z0-9]{1,12}$")] | None = None
    onset_s: _Seconds | None = None
    """On the page's own sound clock."""
    rt_s: _Seconds | None = None
    early_presses: Annotated[int, Field(ge=0, le=10_000)] = 0
    place: int | None = None
    typed: Annotated[str, Field(max_length=MAX_TYPED)] | None = None


class UnfitAnswerError(ValueError):
    """No honest page could have given it. The step stays out."""


class Exchange:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._step: Step | None = None
        self._read: Callable[[Answered], Any] = repr
        self._outcome: Any = None
        self._is_timed = self._was_sent = False
        self._closed_by = ""

    def ask(self, step: Step, read: Callable[[Answered], _Read], is_timed: bool = False) -> _Read:
        """For the sitting, which waits. `read` may raise `UnfitAnswerError`."""
        with self._changed:
            # Never the same twice, so that no late answer fits a step after a restart.
            self._step = step | {"id": secrets.token_hex(8)}
            self._read, self._is_timed, self._was_sent = read, is_timed, False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._step is None or self._closed_by)
            if self._step is not None:
                self._step = None
                raise Stopped(self._closed_by)
            if self._outcome is Interrupted:
                raise Interrupted
            outcome: _Read = self._outcome
            return outcome

    def answer(self, step_id: str, answered: Answered) -> bool:
        """Whether it was taken. One that is sent again, or too late, is not."""
        with self._changed:
            if self._step is None or self._step["id"] != step_id:
                return False
            self._settle(self._read(answered))
            return True

    def interrupt(self, step_id: str | None = None) -> bool:
        """Whether a trial that the page may have begun is now to start again."""
        with self._changed:
            is_out = self._step is not None and step_id in (None, self._step["id"])
            if is_begun := is_out and self._is_timed and self._was_sent:
                self._settle(Interrupted)
            return is_begun

    def step(self, wait_s: float) -> Step | None:
        """The sitting puts out a step only once every answer before it is on the disk."""
        with self._changed:
            self._changed.wait_for(lambda: self._step is not None or self._closed_by, wait_s)
            self._was_sent = self._step is not None
            return None if self._closed_by else self._step

    def close(self, cause: str) -> None:
        with self._changed:
            self._closed_by = cause
            self._changed.notify_all()

    def _settle(self, outcome: Any) -> None:
        self._outcome, self._step = outcome, None
        self._changed.notify_all()
