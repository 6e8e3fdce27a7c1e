# MOVED
# fmt: off
# isort: off
from experiment.protocol.texts import BOX_TEXTS as BOX_TEXTS  # noqa
from experiment.protocol.texts import optional_texts as optional_texts  # noqa
