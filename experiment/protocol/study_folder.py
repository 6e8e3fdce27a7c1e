# MOVED
# fmt: off
# isort: off
from experiment.protocol.loading import create_study_folder as create_study_folder  # noqa
