"""The marks that stand for a missing value, in any table."""

from collections.abc import Collection

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "nan", "<na>", "none", "null", "[]", "timeout", "-", "–", "—", "."}
)
"""In lower case."""


def marks_among_names(cells: Collection[str]) -> frozenset[str]:
    """Return the marks that still mean missing in a column of names, such as people's groups."""
    # Of a medication or a cue, "none" is an answer. So is a minus, beside a plus.
    return MISSING - {"none", *(("-", "–") if "+" in cells else ())}
