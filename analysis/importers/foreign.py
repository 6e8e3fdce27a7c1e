# MOVED
# fmt: off
# isort: off
from analysis.importers.tables.flags import Columns as Columns  # noqa
