# MOVED
# fmt: off
# isort: off
from analysis.importers.sessions.answers import AnswerColumn as AnswerColumn  # noqa
