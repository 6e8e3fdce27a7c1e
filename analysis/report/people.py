# MOVED
# fmt: off
# isort: off
from analysis.report.listeners import overview as overview  # noqa
