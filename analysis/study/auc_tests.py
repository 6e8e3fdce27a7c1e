# MOVED
# fmt: off
# isort: off
from analysis.study.condition_tests import AucTest as AucTest  # noqa
