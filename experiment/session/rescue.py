# MOVED
# fmt: off
# isort: off
from experiment.session.kept_file import rescue as rescue  # noqa
