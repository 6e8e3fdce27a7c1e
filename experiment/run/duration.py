# MOVED
# fmt: off
# isort: off
from experiment.run.progress import session_minutes as session_minutes  # noqa
from experiment.run.progress import trial_seconds as trial_seconds  # noqa
