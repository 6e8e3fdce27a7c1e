# MOVED
# fmt: off
# isort: off
from analysis.methods.departures import deviations as deviations  # noqa
