# MOVED
# fmt: off
# isort: off
from analysis.importers.sources import Sources as Sources  # noqa
from analysis.importers.sources import find_sources as find_sources  # noqa
from analysis.study.from_sources import Sample as Sample  # noqa
from analysis.study.from_sources import read_sample as read_sample  # noqa
from analysis.study.from_sources import sample_of_frame as sample_of_frame  # noqa
from experiment.workers import Progress as Progress  # noqa
from experiment.workers import no_progress as no_progress  # noqa
