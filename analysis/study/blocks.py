# MOVED
# fmt: off
# isort: off
from analysis.study.condition_tests import block_anova as block_anova  # noqa
from analysis.study.condition_tests import BlockTest as BlockTest  # noqa
