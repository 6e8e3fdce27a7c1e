# MOVED
# fmt: off
# isort: off
from analysis.methods.design import counterbalancing as counterbalancing  # noqa
