# MOVED
# fmt: off
# isort: off
from experiment.booth.opener import box_warnings as box_warnings  # noqa
from experiment.booth.opener import NO_RECORDER as NO_RECORDER  # noqa
