# MOVED
# fmt: off
# isort: off
from experiment.run.loop import record_of as record_of  # noqa
from experiment.run.loop import with_device_faults as with_device_faults  # noqa
from experiment.run.loop import with_follow_up as with_follow_up  # noqa
