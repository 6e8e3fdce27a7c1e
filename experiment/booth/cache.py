"""Where twigsnap's processes on this computer find one another: a folder in the user's cache."""

import hashlib
import json
import platform
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return user_cache_path("twigsnap", appauthor=False)


def local_mark(*names: str) -> str:
    """Return a file name for something on this computer, which may share its home folder."""
    return hashlib.sha256(json.dumps([platform.node(), *names]).encode()).hexdigest()[:16]
