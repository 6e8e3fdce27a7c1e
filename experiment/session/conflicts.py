# MOVED
# fmt: off
# isort: off
from experiment.session.layout import is_version_of as is_version_of  # noqa
from experiment.session.layout import conflicted_copies as conflicted_copies  # noqa
from experiment.session.layout import fullest_version as fullest_version  # noqa
from experiment.session.layout import has_rival as has_rival  # noqa
