"""One session's verdict and scale of levels, for those who hold sessions and need no estimates."""

from collections.abc import Callable, Sequence

from analysis.importers.sessions.level_scales import sitting_scales
from analysis.importers.sessions.loading import Session
from analysis.importers.sessions.to_tables import study_data
from analysis.study.exclusions import Verdict, judge_trials
from analysis.study.scales import LevelScale

Judge = Callable[[Session], Verdict]


def judge(session: Session) -> Verdict:
    """Return what the protocol's exclusion rules, and the experimenter, make of a session."""
    data = study_data([session])
    return judge_trials(data.trials, data.participants[0])


def scale_of_sessions(sessions: Sequence[Session]) -> LevelScale:
    """Return the scale, or the mixture of scales, on which the sessions' levels were played."""
    return LevelScale.of(name for scales in sitting_scales(sessions) for name in scales.values())
