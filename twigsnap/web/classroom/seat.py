"""One student: the tab that may speak for them, and the thread that runs their sitting."""

import threading
import time
from contextlib import suppress
from functools import partial
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from experiment.errors import Message, TwigsnapError, explained
from experiment.protocol.staircase import StaircaseError
from experiment.rigs.base import Stopped
from experiment.rigs.browser import Answered, Backgrounds, BrowserRig, Exchange, Step
from experiment.run.enrolment import software_versions
from experiment.run.forms import ask_consent, ask_group
from experiment.run.loop import Sitting
from experiment.session.layout import SessionFolder
from experiment.session.writer import SessionWriter
from experiment.sound.sound_set import SoundSet
from twigsnap.message_log import crash_message
from twigsnap.web.classroom.limits import Allowance, max_changes
from twigsnap.web.classroom.register import Register

# A request holds one of the server's threads while it waits. One that brought nothing soon goes.
_WAIT_S, _SHORT_WAIT_S = 2, 0.01
# The volume may have been changed since, so the steps that test it come again.
_LONG_ABSENCE_S = 600
_FLOODED = Message("flooded", "Their page sent far more than a session needs, and is now ignored.")
_Word = Annotated[str, Field(min_length=1, max_length=120)]


class FromPage(BaseModel):
    """What a student's page sends. Sending one again does no harm."""

    model_config = ConfigDict(extra="forbid", strict=True)

    tab: _Word
    claims: bool = False
    """A tab's first message takes the session from any other tab."""
    visit: _Word | None = None
    step: _Word | None = None
    answer: Answered | None = None
    """A step with no answer is one that the page broke off."""


class Seat:
    """One student's place in the class, through all their tabs and visits."""

    def __init__(
        self,
        name: str,
        key_digest: str,
        register: Register,
        sounds: SoundSet,
        backgrounds: Backgrounds,
    ) -> None:
        self.name, self._key_digest, self._register = name, key_digest, register
        self._sounds, self._backgrounds = sounds, backgrounds
        self.allowance, self.heard_s = Allowance(), -float("inf")
        self.problem: Message | None = None
        self._lock = threading.Lock()
        self._tab: str | None = None
        self._exchange: Exchange | None = None
        self._thread: threading.Thread | None = None
        self._writer: SessionWriter | None = None
        self._sessions = register.sessions_of(name)
        self._progress = 0, 1
        for last in self._sessions[-1:]:
            self._progress = len(last.session.records), last.manifest.planned_trials
        protocol = register.materials.protocol
        plans = map(protocol.at_visit, protocol.visit_names or [None])
        trials = sum(block.trials for plan in plans for block in plan.blocks())
        spent = sum(len(entry.session.events) for entry in self._sessions)
        self._changes_left = max_changes(trials) - spent

    @property
    def progress(self) -> tuple[int, int]:
        """Return the trials done and planned, in the latest session."""
        if writer := self._writer:
            return len(writer.records), writer.manifest.planned_trials
        return self._progress

    @property
    def is_over(self) -> bool:
        has_ended = bool(self._sessions) and not self._sessions[-1].has_more_to_sit
        return has_ended and self._exchange is None

    @property
    def has_session(self) -> bool:
        return self._writer is not None or bool(self._sessions)

    @property
    def is_under_way(self) -> bool:
        return self.has_session and not self.is_over

    def may_begin(self, visit: str | None) -> bool:
        """Tell whether a sitting may start. A further visit must be asked for by name."""
        return not self.is_over or self._register.next_visit(self.name) == (visit, None)

    def hear(self, message: FromPage) -> Step:
        """Return the next step, which also says that any answer in the message is on the disk."""
        with self._lock:
            is_arriving = message.tab != self._tab
            if is_arriving and self._tab is not None and not message.claims:
                return {"kind": "elsewhere"}
            if self._changes_left <= 0:
                self.problem = _FLOODED
                return {"kind": "problem"}
            if message.answer is None and time.monotonic() - self.heard_s > _LONG_ABSENCE_S:
                is_arriving = True
                self.close("a long absence")
            self._tab, self.heard_s = message.tab, time.monotonic()
            has_changed = self._take_over(message.visit) if is_arriving else self._pass_on(message)
            self._changes_left -= has_changed
            exchange = self._exchange
        is_due = has_changed and not is_arriving
        if exchange and (step := exchange.step(_WAIT_S if is_due else _SHORT_WAIT_S)):
            return step
        if self._exchange:
            return {"kind": "wait"}
        return {"kind": "over" if self.is_over else "problem" if self.problem else "declined"}

    def close(self, cause: str) -> None:
        if exchange := self._exchange:
            exchange.close(cause)
        if self._thread:
            self._thread.join()

    def _take_over(self, visit: str | None) -> bool:
        """Give the session to a new tab, and tell whether that changed anything."""
        if exchange := self._exchange:
            return exchange.interrupt()
        if not self.may_begin(visit):
            return False
        visit = visit if self.is_over else None
        self.problem, self._exchange = None, Exchange()
        self._thread = threading.Thread(target=self._run, args=(self._exchange, visit), daemon=True)
        self._thread.start()
        return True

    def _pass_on(self, message: FromPage) -> bool:
        """Hand the sitting an answer, and tell whether it was awaited."""
        if (exchange := self._exchange) is None or message.step is None:
            return False
        if message.answer is None:
            return exchange.interrupt(message.step)
        return exchange.answer(message.step, message.answer)

    def _run(self, exchange: Exchange, visit: str | None) -> None:
        # The sitting gets a rig of its own, so that its clock starts after any consent.
        new_rig = partial(BrowserRig, exchange, self._sounds, self._backgrounds)
        try:
            if folder := self._session(new_rig(), visit):
                self._sit(folder, new_rig())
        except Stopped:
            pass
        except (TwigsnapError, OSError) as error:
            self.problem = explained(error)
        except Exception as error:
            self.problem = crash_message(error)
            raise
        finally:
            self._sessions, self._progress = self._register.sessions_of(self.name), self.progress
            self._writer = self._exchange = None
            exchange.close("its end")

    def _session(self, rig: BrowserRig, visit: str | None) -> SessionFolder | None:
        """Return the unfinished session, or else a new one, or None if they do not consent."""
        if self._sessions and visit is None:
            return SessionFolder(self._sessions[-1].session.origin)
        protocol, group = self._register.materials.protocol, None
        if not self._sessions:
            say = rig.worded(self._register.materials.texts)
            if protocol.consent and not ask_consent(rig, say, protocol.consent):
                return None
            if protocol.groups and protocol.groups.assignment == "intake":
                group = ask_group(rig, say, protocol.intake)
        return self._register.begin(self.name, self._key_digest, group, visit)

    def _sit(self, folder: SessionFolder, rig: BrowserRig) -> None:
        with self._register.one_at_a_time:
            writer = self._writer = SessionWriter(folder)
        with writer, suppress(StaircaseError):
            with self._register.one_at_a_time:
                sitting = Sitting(writer, rig)
            writer.begin_sitting(versions=software_versions(in_booth=False))
            sitting.run("browser")
        self._register.read_again(folder)
