"""A form's screens while they are being answered: a list of options, or a box to type in."""

import string
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from experiment.protocol.forms import MAX_TYPED
from experiment.rigs.base import CONTINUE_KEY, Question
from experiment.rigs.lab.shapes import Shape, option_shapes, text_box_shapes

# What a response box steps through. The first ends the answer, and the last takes one back.
_DIGITS, _LETTERS = f"\r{string.digits}.-\b", f"\r{string.ascii_lowercase} {string.digits}\b"
_SHOWN_AS = {"\r": "✓", "\b": "←"}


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
        step, confirm = self.question.buttons or (None, None)
        for key in keys:
            if key in (CONTINUE_KEY, "return", "enter", confirm) and self.chosen is not None:
                return True
            if key in own:
                self.chosen = own.index(key)
            elif key in ("down", step):
                self.chosen = 0 if self.chosen is None else (self.chosen + 1) % len(own)
            elif key == "up":
                self.chosen = ((self.chosen or 0) - 1) % len(own)
        return False


@dataclass
class TextBox:
    question: Question
    typed: str
    offered: str = ""
    """The character that a response box has stepped to."""

    def shapes(self) -> list[Shape]:
        cursor = f"[{_SHOWN_AS.get(self.offered, self.offered)}]" if self.offered else "|"
        return text_box_shapes(self.question, self.typed + cursor)

    def spelt(self, keys: Iterable[str]) -> Iterator[str]:
        """The characters that a response box's buttons have picked."""
        item, (step, confirm) = self.question.item, self.question.buttons or (None, None)
        wheel = _DIGITS if item is not None and item.type == "number" else _LETTERS
        for key in keys:
            if key == step:
                self.offered = wheel[(wheel.index(self.offered) + bool(self.offered)) % len(wheel)]
            elif key == confirm and self.offered:
                yield self.offered
                self.offered = ""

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
