# MOVED
# fmt: off
# isort: off
from analysis.column_names import COLUMN_NAMES as COLUMN_NAMES  # noqa
from analysis.column_names import PERHAPS_PEOPLE as PERHAPS_PEOPLE  # noqa
from analysis.column_names import plain as plain  # noqa
from analysis.column_names import is_named as is_named  # noqa
