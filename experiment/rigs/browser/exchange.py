# MOVED
# fmt: off
# isort: off
from experiment.rigs.browser import Answered as Answered  # noqa
from experiment.rigs.browser import UnfitAnswerError as UnfitAnswerError  # noqa
from experiment.rigs.browser import Exchange as Exchange  # noqa
from experiment.rigs.browser import Step as Step  # noqa
