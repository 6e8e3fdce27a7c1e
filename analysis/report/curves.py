# MOVED
# fmt: off
# isort: off
from analysis.topics.shared.curves import BOUNDARIES as BOUNDARIES  # noqa
from analysis.topics.shared.curves import BOUNDARY_STYLE as BOUNDARY_STYLE  # noqa
from analysis.topics.shared.curves import DASHED as DASHED  # noqa
from analysis.topics.shared.curves import DOTTED as DOTTED  # noqa
from analysis.topics.shared.curves import STRAIGHT as STRAIGHT  # noqa
from analysis.topics.shared.curves import condition_curve as condition_curve  # noqa
from analysis.topics.shared.curves import condition_free_lines as condition_free_lines  # noqa
from analysis.topics.shared.curves import condition_z_lines as condition_z_lines  # noqa
from analysis.topics.shared.curves import free_line as free_line  # noqa
from analysis.topics.shared.curves import ideal_line as ideal_line  # noqa
from analysis.topics.shared.curves import level_line as level_line  # noqa
from analysis.topics.shared.curves import roc_plot as roc_plot  # noqa
from analysis.topics.shared.curves import thinned as thinned  # noqa
from analysis.topics.shared.curves import with_area as with_area  # noqa
from analysis.topics.shared.curves import z_lines as z_lines  # noqa
from analysis.topics.shared.curves import z_roc_plot as z_roc_plot  # noqa
from analysis.topics.shared.curves import model_curve as model_curve  # noqa
from analysis.topics.shared.look import step_name as step_name  # noqa
