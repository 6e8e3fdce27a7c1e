# MOVED
# fmt: off
# isort: off
from experiment.run.enrolment import random_group as random_group  # noqa
from experiment.run.enrolment import count_cells as count_cells  # noqa
from experiment.run.enrolment import least_filled_cell as least_filled_cell  # noqa
