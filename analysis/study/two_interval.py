# MOVED
# fmt: off
# isort: off
from analysis.study.person_data import NO_ROC as NO_ROC  # noqa
