# MOVED
# fmt: off
# isort: off
from analysis.stats.factorial import wald_test as wald_test  # noqa
