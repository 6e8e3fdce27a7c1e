# MOVED
# fmt: off
# isort: off
from twigsnap.terminal import open_page as open_page  # noqa
