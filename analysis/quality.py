"""One session's verdict, for those who hold a session and need no estimates."""

from collections.abc import Callable

from analysis.data.from_sessions import study_data
from analysis.data.sessions import Session
from analysis.study.exclusions import Verdict, judge_trials

Judge = Callable[[Session], Verdict]


def judge(session: Session) -> Verdict:
    data = study_data([session])
    return judge_trials(data.trials, data.participants[0])
