# MOVED
# fmt: off
# isort: off
from experiment.session.equipment import Volume as Volume  # noqa
from experiment.session.equipment import MUTED_DB as MUTED_DB  # noqa
from experiment.session.events import VOLUME as VOLUME  # noqa
from experiment.session.events import starting_volume as starting_volume  # noqa
