"""What the columns of a table may be called, in a DataFrame or in a file."""

import re
from functools import lru_cache

COLUMN_NAMES = {
    "participant": (
        *("participant", "participant id", "subject", "subject id", "subject nr"),
        *("subj", "subj id", "subj idx", "observer"),
    ),
    "condition": ("condition", "cond"),
    "rating": ("rating",),
    "hit": ("hit", "hits"),
    "miss": ("miss", "misses"),
    "fa": ("fa", "fas", "false alarm", "false alarms"),
    "cr": ("cr", "crs", "correct rejection", "correct rejections"),
    "noise": ("noise",),
    "signal": ("signal",),
}
# These may name people, or only number rows or items. They are enough to refuse a table, and
# never to read one.
PERHAPS_PEOPLE = ("id", "sub", "sub id", "sid", "pid", "pp", "ppt", "person", "listener")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Return a name without its case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_named(label: object, role: str) -> bool:
    """Return whether a column's label is one of the usual names for a role, such as "hit"."""
    return plain(str(label)) in map(plain, COLUMN_NAMES[role])
