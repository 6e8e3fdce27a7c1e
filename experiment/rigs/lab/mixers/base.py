# MOVED
# fmt: off
# isort: off
from experiment.rigs.lab.mixers import Route as Route  # noqa
from experiment.rigs.lab.mixers import OutputGoneError as OutputGoneError  # noqa
from experiment.rigs.lab.mixers import Mixer as Mixer  # noqa
from experiment.rigs.lab.mixers import volume_of as volume_of  # noqa
from experiment.rigs.lab.mixers import decibels as decibels  # noqa
from experiment.rigs.lab.mixers import named_like as named_like  # noqa
