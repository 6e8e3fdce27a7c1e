# MOVED
# fmt: off
# isort: off
from experiment.booth.opener import require_psychopy as require_psychopy  # noqa
from experiment.booth.opener import require_display as require_display  # noqa
