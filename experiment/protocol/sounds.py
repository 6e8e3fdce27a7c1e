# MOVED
# fmt: off
# isort: off
from experiment.protocol.sections import Ears as Ears  # noqa
from experiment.protocol.sections import Masker as Masker  # noqa
from experiment.protocol.sections import ToneHz as ToneHz  # noqa
from experiment.protocol.sections import ToneSeconds as ToneSeconds  # noqa
from experiment.protocol.sections import EAR_GAINS as EAR_GAINS  # noqa
from experiment.protocol.sections import Sounds as Sounds  # noqa
