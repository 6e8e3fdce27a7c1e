# MOVED
# fmt: off
# isort: off
from experiment.rigs.lab.rig import OptionList as OptionList  # noqa
from experiment.rigs.lab.rig import TextBox as TextBox  # noqa
