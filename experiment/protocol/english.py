# MOVED
# fmt: off
# isort: off
from experiment.protocol.texts import english_values as english_values  # noqa
from experiment.protocol.texts import english_yaml as english_yaml  # noqa
