# MOVED
# fmt: off
# isort: off
from analysis.study.conditions import Times as Times  # noqa
from analysis.study.conditions import OUTCOMES as OUTCOMES  # noqa
from analysis.study.conditions import reaction_times as reaction_times  # noqa
