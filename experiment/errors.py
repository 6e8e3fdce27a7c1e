"""The error that the command prints as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class TwigsnapError(ValueError):
    """Something the user can mend. Its message names the cause and the remedy."""


def explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return (
            f"{error.filename}: {error.strerror}. Check the name, that you may write there, and "
            "that no other program has it open."
        )
    return str(error)


def near_match(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that offers the closest choice, or nothing if none is close."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[close[0]]}'?" if close else ""
