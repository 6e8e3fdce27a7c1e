"""A form's screens while they are being answered: a list of options, or a box to type in."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from experiment.protocol.forms import MAX_TYPED
from experiment.rigs.base import CONTINUE_KEY, Question
from experiment.rigs.lab.shapes import Shape, option_shapes, text_box_shapes


@dataclass
class OptionList:
    """Nothing is chosen at first, and a choice must be confirmed, so no stray key answers."""

    question: Question
    chosen: int | None = None

    def shapes(self) -> list[Shape]:
        return option_shapes(self.question, self.chosen)

    def press(self, keys: Iterable[str]) -> bool:
        """Whether a choice has been confirmed."""
        own = [each.key for each in self.question.options]
        for key in keys:
            if key in (CONTINUE_KEY, "return", "enter") and self.chosen is not None:
                return True
            if key in own:
                self.chosen = own.index(key)
            elif key == "down":
                self.chosen = 0 if self.chosen is None else (self.chosen + 1) % len(own)
            elif key == "up":
                self.chosen = ((self.chosen or 0) - 1) % len(own)
        return False


@dataclass
class TextBox:
    question: Question
    typed: str

    def shapes(self) -> list[Shape]:
        return text_box_shapes(self.question, self.typed)

    def take(self, characters: deque[str]) -> bool:
        """Whether Enter was among them."""
        while characters:
            character = characters.popleft()
            if character == "\r":
                return True
            if character == "\b":
                self.typed = self.typed[:-1]
            elif character.isprintable():
                self.typed = (self.typed + character).lstrip()[:MAX_TYPED]
        return False
