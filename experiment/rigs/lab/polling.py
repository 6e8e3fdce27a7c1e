# MOVED
# fmt: off
# isort: off
from experiment.rigs.lab.presentation import interval_redraws as interval_redraws  # noqa
from experiment.rigs.lab.presentation import Poller as Poller  # noqa
from experiment.rigs.lab.presentation import Redraw as Redraw  # noqa
