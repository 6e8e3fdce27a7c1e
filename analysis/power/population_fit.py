# MOVED
# fmt: off
# isort: off
from analysis.power.pilot import fit_population as fit_population  # noqa
