# MOVED
# fmt: off
# isort: off
from experiment.rigs.browser import SittingClock as SittingClock  # noqa
from experiment.rigs.browser import time as time  # noqa
