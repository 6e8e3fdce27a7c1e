# MOVED
# fmt: off
# isort: off
from experiment.protocol.sections import bonus_amount as bonus_amount  # noqa
from experiment.protocol.settings import points_range as points_range  # noqa
