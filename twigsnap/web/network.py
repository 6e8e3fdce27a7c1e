# MOVED
# fmt: off
# isort: off
from twigsnap.web.server import Network as Network  # noqa
