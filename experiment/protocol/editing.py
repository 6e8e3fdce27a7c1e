# MOVED
# fmt: off
# isort: off
from experiment.protocol.yaml_writing import Typed as Typed  # noqa
from experiment.protocol.yaml_writing import edited as edited  # noqa
