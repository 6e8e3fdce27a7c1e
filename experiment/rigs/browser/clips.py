# MOVED
# fmt: off
# isort: off
from experiment.rigs.browser import timed_clips as timed_clips  # noqa
from experiment.rigs.browser import Backgrounds as Backgrounds  # noqa
from experiment.rigs.browser import SAMPLE_SCALE as SAMPLE_SCALE  # noqa
