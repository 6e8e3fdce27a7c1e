# MOVED
# fmt: off
# isort: off
from analysis.importers.sessions.counting import manifests_by_id as manifests_by_id  # noqa
from analysis.importers.sessions.counting import people_among as people_among  # noqa
