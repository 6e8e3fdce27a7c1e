# MOVED
# fmt: off
# isort: off
from analysis.progress.quality import so_far as so_far  # noqa
