# MOVED
# fmt: off
# isort: off
from experiment.rigs.browser import BrowserRig as BrowserRig  # noqa
