# MOVED
# fmt: off
# isort: off
from analysis.study.layouts import CONDITION as CONDITION  # noqa
from analysis.study.layouts import crossed as crossed  # noqa
