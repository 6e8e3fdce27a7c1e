# MOVED
# fmt: off
# isort: off
from analysis.importers.tables.own_tables import is_own_table as is_own_table  # noqa
