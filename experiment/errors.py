"""Errors and warnings: a kind and remedies for code to act on, and sentences for people."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from typing import Any, Self


@dataclass(frozen=True)
class Remedy:
    """Something that the user can do, which the terminal and the desk each offer in their way."""

    action: str
    """A code, such as `calibrate` or `resume`."""
    at_terminal: str
    """A sentence, which may name commands and flags."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the action applies to, such as a participant or a session number."""


class Message(str):
    """An error or a warning. As text, it is what the terminal prints.

    `kind` is a code for the cause, and `facts` holds the numbers and names that code may need.
    `problem` says the same in sentences that hold anywhere, so it names no command or flag.
    """

    kind: str
    problem: str
    remedies: tuple[Remedy, ...]
    facts: Mapping[str, Any]

    def __new__(cls, kind: str, problem: str, /, *remedies: Remedy, **facts: Any) -> Self:
        message = super().__new__(cls, " ".join([problem, *(r.at_terminal for r in remedies)]))
        message.kind, message.problem = kind, problem
        message.remedies, message.facts = remedies, facts
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.kind, self.problem, *self.remedies)

    @property
    def actions(self) -> list[str]:
        return [remedy.action for remedy in self.remedies]

    def to_json(self) -> dict[str, Any]:
        remedies = [asdict(remedy) for remedy in self.remedies]
        return {
            "kind": self.kind,
            "problem": self.problem,
            "remedies": remedies,
            "facts": self.facts,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        remedies = (Remedy(**remedy) for remedy in stored["remedies"])
        return cls(stored["kind"], stored["problem"], *remedies, **stored["facts"])


class TwigsnapError(ValueError):
    """Something that the user can mend. It is shown as one message, with no traceback."""

    def __init__(self, kind: str, problem: str, /, *remedies: Remedy, **facts: Any) -> None:
        self.message = Message(kind, problem, *remedies, **facts)
        super().__init__(str(self.message))

    def __reduce__(self) -> tuple[Any, ...]:
        # An error may come back from a helper process, and subclasses take other arguments.
        return type(self).__new__, (type(self), *self.args), vars(self)

    @property
    def kind(self) -> str:
        return self.message.kind

    @classmethod
    def of(cls, message: Message) -> Self:
        return cls(message.kind, message.problem, *message.remedies, **message.facts)


def explained(error: Exception) -> Message:
    """Return the message that a user should see for any error."""
    if isinstance(error, TwigsnapError):
        return error.message
    if isinstance(error, OSError) and error.filename:
        return Message(
            "file_unavailable",
            f"{error.filename}: {error.strerror}. Check the name, that you may write there, and "
            "that no other program has it open.",
            file=str(error.filename),
        )
    return Message("system_error", str(error))


def near_match(word: str, choices: Iterable[str]) -> str:
    """Return a sentence to append that offers the closest choice, or nothing if none is close."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[close[0]]}'?" if close else ""
