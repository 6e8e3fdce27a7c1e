# MOVED
# fmt: off
# isort: off
from analysis.methods.procedure import payoffs as payoffs  # noqa
