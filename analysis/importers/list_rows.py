# MOVED
# fmt: off
# isort: off
from analysis.importers.lab_list.files import ListRows as ListRows  # noqa
