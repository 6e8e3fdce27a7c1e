# MOVED
# fmt: off
# isort: off
from analysis.topics.topic import ReportTable as ReportTable  # noqa
from analysis.topics.topic import table_of as table_of  # noqa
from analysis.report.person_tables import cautions as cautions  # noqa
from analysis.report.person_tables import person_tables as person_tables  # noqa
from analysis.report.person_tables import condition_tables as condition_tables  # noqa
from analysis.topics.conditions import rating_tables as rating_tables  # noqa
