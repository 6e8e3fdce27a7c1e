# MOVED
# fmt: off
# isort: off
from experiment.run.pauses import AudioFaultWatch as AudioFaultWatch  # noqa
