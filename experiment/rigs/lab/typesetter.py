"""Text as pictures, wrapped and shrunk to fit, in whichever installed fonts have its characters.

PsychoPy's own text has no font fallback and cannot be measured before it is drawn, so a long or
non-Latin translation would overflow, or show as boxes, with no warning.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont, features

from experiment.errors import TwigsnapError, near_match

_BUNDLED = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_REGULAR, _BOLD = str(_BUNDLED / "DejaVuSans.ttf"), str(_BUNDLED / "DejaVuSans-Bold.ttf")
_LINE_HEIGHT, _PARAGRAPH_GAP = 1.36, 0.6
_CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
# Chinese and Japanese may break between any two characters, but not before closing punctuation.
_WORD = re.compile(rf"(?:[{_CJK}][、。，！？：；」』）ー]*|[^ {_CJK}]+) *")
_NEEDS_SHAPING = re.compile("[\u0590-\u109f\u1780-\u17ff]")
# Pillow's wheels have the rest of what shaping needs, and look for this library when they load.
_FRIBIDI_REMEDIES = {
    "win32": "Install Miniforge, enter `conda create -p C:\\fribidi fribidi` in its prompt, and "
    f"copy fribidi-0.dll from C:\\fribidi\\Library\\bin into {sys.base_prefix}.",
    "darwin": "Install Homebrew, and enter `brew install fribidi`. On Apple silicon, also link "
    "/opt/homebrew/lib/libfribidi.dylib into /usr/local/lib.",
}
_LINUX_REMEDY = "Install it: libfribidi0 on Debian and Ubuntu, and fribidi elsewhere."


class Typesetter:
    """Chooses fonts that have every character of a study's texts, and draws text in them."""

    def __init__(self, font: str, texts: Iterable[str]) -> None:
        everything = "".join(texts)
        if _NEEDS_SHAPING.search(everything) and not features.check("raqm"):
            raise TwigsnapError(
                "fribidi_missing",
                "The texts use a script whose letters join or run right to left, which needs the "
                f"FriBiDi library. {_FRIBIDI_REMEDIES.get(sys.platform, _LINUX_REMEDY)}",
            )
        self._fonts = [_REGULAR] if font.lower() == "auto" else [_named(font), _REGULAR]
        wanted = {char for char in everything if unicodedata.category(char)[0] not in "CZ"}
        while missing := {
            char for char in wanted if not any(char in _characters(path) for path in self._fonts)
        }:
            best = max(_installed(), key=lambda path: len(missing & _characters(path)))
            if not missing & _characters(best):
                raise TwigsnapError(
                    "characters_lack_font",
                    f"No installed font has these characters of the texts: "
                    f"{' '.join(sorted(missing)[:12])}. Install one that does, such as Noto Sans.",
                )
            self._fonts.append(best)

    def render(self, text: str, box_px: tuple[int, int], size_px: float, bold: bool) -> Image.Image:
        """Return a coverage mask of centred lines, no larger than the box."""
        fonts = [_BOLD if bold and path == _REGULAR else path for path in self._fonts] + [_REGULAR]
        size = round(size_px)
        while True:
            paragraphs = [_wrap(part, fonts, size, box_px[0]) for part in text.split("\n") if part]
            rows = sum(map(len, paragraphs)) * _LINE_HEIGHT + (len(paragraphs) - 1) * _PARAGRAPH_GAP
            splits_a_word = any(
                _width(word.rstrip(), fonts, size) > box_px[0] for word in _WORD.findall(text)
            )
            is_small = size < 0.7 * size_px
            if size <= 4 or (rows * size <= box_px[1] and (is_small or not splits_a_word)):
                break
            size -= max(1, size // 20)
        paragraphs = [_balanced(part, fonts, size, box_px[0]) for part in text.split("\n") if part]
        width = max(
            (_width(line, fonts, size) for wrapped in paragraphs for line in wrapped), default=0
        )
        # Even sides put the centre between pixels, which keeps the edges sharp.
        image = Image.new("L", (2 * round(width / 2 + 1), 2 * max(1, round(rows * size / 2))))
        draw, top = ImageDraw.Draw(image), 0.0
        for lines in paragraphs:
            for line in lines:
                left = (image.width - _width(line, fonts, size)) / 2
                for path, run in _runs(line, fonts)[:: -1 if _is_right_to_left(text) else 1]:
                    face = _face(path, size)
                    draw.text((left, top + 1.03 * size), run, fill=255, font=face, anchor="ls")
                    left += face.getlength(run)
                top += _LINE_HEIGHT * size
            top += _PARAGRAPH_GAP * size
        return image


def _wrap(paragraph: str, fonts: list[str], size: int, width_px: int) -> list[str]:
    lines = [""]
    for word in _WORD.findall(paragraph):
        for piece in [word] if _width(word.rstrip(), fonts, size) <= width_px else word:
            is_mark = unicodedata.category(piece[0])[0] == "M"
            if not is_mark and _width((lines[-1] + piece).rstrip(), fonts, size) > width_px:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines if line.strip()]


def _balanced(paragraph: str, fonts: list[str], size: int, width_px: int) -> list[str]:
    """Return as many lines as `_wrap` does, but of even length, so that no word is left alone."""
    lines = _wrap(paragraph, fonts, size, width_px)
    if len(lines) < 2:
        return lines
    widest_word = max(_width(word.rstrip(), fonts, size) for word in _WORD.findall(paragraph))
    narrowest = max(widest_word, _width(paragraph, fonts, size) / len(lines))
    for narrower_px in range(int(narrowest) + 1, width_px, size):
        if len(even := _wrap(paragraph, fonts, size, narrower_px)) == len(lines):
            return even
    return lines


def _runs(line: str, fonts: list[str]) -> list[tuple[str, str]]:
    """Split a line into stretches of one font, each with that font's path."""
    runs: list[tuple[str, str]] = []
    for char in line:
        current = [runs[-1][0]] if runs else []
        path = next((font for font in current + fonts if char in _characters(font)), fonts[0])
        if current == [path]:
            runs[-1] = path, runs[-1][1] + char
        else:
            runs.append((path, char))
    return runs


def _width(line: str, fonts: list[str], size: int) -> float:
    return sum(_face(path, size).getlength(run) for path, run in _runs(line, fonts))


def _is_right_to_left(text: str) -> bool:
    strong = (way for way in map(unicodedata.bidirectional, text) if way in ("L", "R", "AL"))
    return next(strong, "L") != "L"


@lru_cache(maxsize=128)
def _face(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


@lru_cache(maxsize=16)
def _characters(path: str) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(path).get_charmap()))


@cache
def _installed() -> dict[str, str]:
    """Return each scalable font's family by its path, the plainest sans-serif ones first."""
    families = {_REGULAR: "DejaVu Sans"}
    for path in font_manager.findSystemFonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        is_plain = font.style_name in ("Regular", "Book", "Roman", "Normal")
        if font.scalable and is_plain and "lastresort" not in font.family_name.lower():
            families[path] = font.family_name
    return dict(sorted(families.items(), key=lambda pair: ("Sans" not in pair[1], pair[0])))


def _named(family: str) -> str:
    for path, name in _installed().items():
        if name.casefold() == family.casefold():
            return path
    raise TwigsnapError(
        "no_such_font",
        f"The texts ask for the font '{family}', which is not installed."
        f"{near_match(family, _installed().values())} Install it, or write font: auto.",
    )
