# MOVED
# fmt: off
# isort: off
from experiment.booth.calibration import log_folder as log_folder  # noqa
from experiment.booth.calibration import standing_calibrations as standing_calibrations  # noqa
from experiment.booth.calibration import withdraw_calibration as withdraw_calibration  # noqa
from experiment.booth.calibration import log_calibration as log_calibration  # noqa
