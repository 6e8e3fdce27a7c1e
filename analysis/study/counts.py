# MOVED
# fmt: off
# isort: off
from analysis.study.trials import Counts as Counts  # noqa
from analysis.study.trials import outcome_counts as outcome_counts  # noqa
from analysis.study.trials import rating_counts as rating_counts  # noqa
from analysis.study.trials import condition_places as condition_places  # noqa
from analysis.study.trials import d_primes as d_primes  # noqa
