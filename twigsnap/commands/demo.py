# MOVED
# fmt: off
# isort: off
from twigsnap.commands.first_steps import open_page as open_page  # noqa
from twigsnap.commands.first_steps import _LISTENERS as _LISTENERS  # noqa
