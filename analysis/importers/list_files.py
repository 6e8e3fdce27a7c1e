# MOVED
# fmt: off
# isort: off
from analysis.importers.lab_list.files import find_lists as find_lists  # noqa
from analysis.importers.lab_list.files import lists_by_session as lists_by_session  # noqa
