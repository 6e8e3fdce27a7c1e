# MOVED
# fmt: off
# isort: off
from analysis.report.layout import group_tables as group_tables  # noqa
from analysis.topics.metacognition import confidence_table as confidence_table  # noqa
