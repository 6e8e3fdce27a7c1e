# MOVED
# fmt: off
# isort: off
from experiment.booth.opener import play_scene as play_scene  # noqa
