# MOVED
# fmt: off
# isort: off
from experiment.booth.holds import cache_folder as cache_folder  # noqa
from experiment.booth.holds import local_mark as local_mark  # noqa
