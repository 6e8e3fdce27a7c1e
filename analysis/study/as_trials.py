# MOVED
# fmt: off
# isort: off
from analysis.study.trial_table import TooManyTrialsError as TooManyTrialsError  # noqa
from analysis.study.trial_table import scored_trials as scored_trials  # noqa
from analysis.study.trial_table import TRIAL_MEANINGS as TRIAL_MEANINGS  # noqa
from analysis.study.trial_table import participant_names as participant_names  # noqa
