# MOVED
# fmt: off
# isort: off
from experiment.outputs import write_new as write_new  # noqa
from experiment.outputs import write_folder as write_folder  # noqa
from experiment.outputs import write_file as write_file  # noqa
