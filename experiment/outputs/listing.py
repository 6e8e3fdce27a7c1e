# MOVED
# fmt: off
# isort: off
from experiment.outputs import digest as digest  # noqa
from experiment.outputs import read_listing as read_listing  # noqa
