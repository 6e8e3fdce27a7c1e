# MOVED
# fmt: off
# isort: off
from experiment.session.amendment import retirement_mark as retirement_mark  # noqa
from experiment.session.amendment import RetiredIds as RetiredIds  # noqa
