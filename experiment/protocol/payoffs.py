# MOVED
# fmt: off
# isort: off
from experiment.protocol.conditions import OWN_KEYS as OWN_KEYS  # noqa
from experiment.protocol.conditions import TaskName as TaskName  # noqa
from experiment.protocol.conditions import Condition as Condition  # noqa
