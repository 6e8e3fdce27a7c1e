# MOVED
# fmt: off
# isort: off
from experiment.session.events import FOCUS as FOCUS  # noqa
from experiment.session.events import EXPERIMENTER as EXPERIMENTER  # noqa
from experiment.session.events import lost_devices as lost_devices  # noqa
from experiment.session.events import standing_events as standing_events  # noqa
