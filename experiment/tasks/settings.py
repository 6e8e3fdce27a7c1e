# MOVED
# fmt: off
# isort: off
from experiment.tasks.base import TaskSettings as TaskSettings  # noqa
from experiment.tasks.base import Payoffs as Payoffs  # noqa
