# MOVED
# fmt: off
# isort: off
from analysis.study.conditions import ConfidenceStep as ConfidenceStep  # noqa
