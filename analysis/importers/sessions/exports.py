# MOVED
# fmt: off
# isort: off
from analysis.importers.sessions.loading import BIDS_SUFFIX as BIDS_SUFFIX  # noqa
from analysis.importers.sessions.loading import PSYCH_DS_SUFFIX as PSYCH_DS_SUFFIX  # noqa
from analysis.importers.sessions.loading import RECORD_KEY as RECORD_KEY  # noqa
from analysis.importers.sessions.loading import is_exported_log as is_exported_log  # noqa
from analysis.importers.sessions.loading import record_path as record_path  # noqa
