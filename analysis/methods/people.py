# MOVED
# fmt: off
# isort: off
from analysis.methods.participants import participants as participants  # noqa
from analysis.methods.participants import listener_model as listener_model  # noqa
from analysis.methods.departures import exclusion_rules as exclusion_rules  # noqa
from analysis.methods.departures import exclusions as exclusions  # noqa
