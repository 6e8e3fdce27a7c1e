# MOVED
# fmt: off
# isort: off
from experiment.protocol.schedule import MARK_LEAD_S as MARK_LEAD_S  # noqa
from experiment.protocol.schedule import IntervalTiming as IntervalTiming  # noqa
