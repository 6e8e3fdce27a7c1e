# MOVED
# fmt: off
# isort: off
from experiment.tasks.base import Choice as Choice  # noqa
from experiment.tasks.base import FollowUp as FollowUp  # noqa
