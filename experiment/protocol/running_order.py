# MOVED
# fmt: off
# isort: off
from experiment.protocol.blocks import OTHER_BLOCK_NAMES as OTHER_BLOCK_NAMES  # noqa
