# MOVED
# fmt: off
# isort: off
from experiment.session.events import ANSWER as ANSWER  # noqa
from experiment.session.events import given_answers as given_answers  # noqa
from experiment.session.events import unanswered as unanswered  # noqa
