# MOVED
# fmt: off
# isort: off
from experiment.protocol.conditions import GroupSource as GroupSource  # noqa
from experiment.protocol.conditions import Groups as Groups  # noqa
from experiment.protocol.conditions import Visit as Visit  # noqa
from experiment.protocol.conditions import conditions_called as conditions_called  # noqa
from experiment.protocol.conditions import name_among as name_among  # noqa
