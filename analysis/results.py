# MOVED
# fmt: off
# isort: off
from analysis.topics.results import Results as Results  # noqa
from analysis.topics.results import analyse as analyse  # noqa
