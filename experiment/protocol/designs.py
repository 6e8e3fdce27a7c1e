# MOVED
# fmt: off
# isort: off
from experiment.protocol.blocks import Design as Design  # noqa
from experiment.protocol.blocks import LoudnessDesign as LoudnessDesign  # noqa
from experiment.protocol.blocks import DetectionDesign as DetectionDesign  # noqa
