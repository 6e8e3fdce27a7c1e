# MOVED
# fmt: off
# isort: off
from analysis.importers.tables.flags import Columns as Columns  # noqa
from analysis.importers.tables.flags import FlagsNeededError as FlagsNeededError  # noqa
from analysis.importers.tables.flags import asks_for_flags as asks_for_flags  # noqa
