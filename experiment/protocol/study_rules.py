# MOVED
# fmt: off
# isort: off
from experiment.protocol.model import MAX_SESSION_TRIALS as MAX_SESSION_TRIALS  # noqa
