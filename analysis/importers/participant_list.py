# MOVED
# fmt: off
# isort: off
from analysis.importers.lab_list.merging import with_groups as with_groups  # noqa
