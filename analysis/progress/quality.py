"""One session's verdict, for those who hold a session and need no estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analysis.importers.sessions.level_scales import sitting_scales
from analysis.importers.sessions.loading import Session
from analysis.importers.sessions.to_tables import study_data
from analysis.study.exclusions import Verdict, judge_trials
from analysis.study.scales import LevelScale
from experiment.session.form_answers import unanswered
from experiment.session.record import Manifest

Judge = Callable[[Session], Verdict]


def judge(session: Session) -> Verdict:
    data = study_data([session])
    return judge_trials(data.trials, data.participants[0])


def scale_of_sessions(sessions: Sequence[Session]) -> LevelScale:
    return LevelScale.of(name for own in sitting_scales(sessions) for name in own.values())


def standing(session: Session, verdict: Verdict, can_resume: bool = False) -> str:
    words = "EXCLUDED by the protocol." if verdict.excluded else "usable."
    if session.exclusion is not None:
        words = "EXCLUDED by the experimenter."
    elif can_resume and verdict.excluded:
        words = "not yet usable. Resume it, or the protocol will exclude it."
    if session.manifest.is_practice:
        words += " A practice visit stays out of the results."
    if session.manifest.pilot:
        words += " A pilot stays out of the sample."
    return words


@dataclass(frozen=True)
class JudgedSession:
    session: Session
    verdict: Verdict
    is_running: bool = False

    @property
    def manifest(self) -> Manifest:
        return self.session.manifest

    @property
    def holds_a_place(self) -> bool:
        """In its cell and group. A running session is still too short to judge, and practice
        is not judged."""
        if self.is_running or (self.manifest.is_practice and self.session.is_finished):
            return self.session.exclusion is None
        return not self.verdict.excluded

    @property
    def is_abandoned(self) -> bool:
        """Resuming it would be no use."""
        return self.session.exclusion is not None or self.session.staircase_failed

    @property
    def has_more_to_sit(self) -> bool:
        is_due = unanswered(self.manifest, self.session.events, self.manifest.protocol.debrief)
        return not self.is_abandoned and (not self.session.is_finished or bool(is_due))

    @property
    def can_resume(self) -> bool:
        """In a booth."""
        is_of_booth = not (self.manifest.simulated or self.manifest.in_browser)
        return is_of_booth and not self.is_running and self.has_more_to_sit

    @property
    def state(self) -> str:
        progress = "finished" if self.session.is_finished else "unfinished"
        progress = "running" if self.is_running else progress
        if self.manifest.pilot or self.manifest.is_practice:
            return f"{progress}, {'pilot' if self.manifest.pilot else 'practice'}"
        return progress if self.holds_a_place else f"{progress}, excluded"
