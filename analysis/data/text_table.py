"""A table as people really save it -> named columns of text, and their numbers."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from analysis.data.limits import read_bytes
from analysis.data.rows import Codes, frame_rows, read_rows
from analysis.stats.column_names import plain
from experiment.errors import TwigsnapError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "-", "–", "—", "."})
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '’\u00a0\u202f])\d{3}(\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PLAIN_NUMBER = re.compile(r"(-?[0-9]{1,15}(\.[0-9]{1,30})?)?")
_ONE_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class TextTable:
    origin: str
    frame: pd.DataFrame
    """Stripped text, "" where empty, indexed by line number."""
    left_out: dict[str, int]
    codes: Codes = field(default_factory=dict)

    def column(self, name: str) -> str | None:
        """The column of that name, whatever its case, spaces or punctuation."""
        found = self._by_plain_name.get(plain(name), [])
        exact = [each for each in found if each == name]
        if len(exact or found) > 1:
            raise TwigsnapError(f"{self.origin} has two columns called '{name}'. Rename one.")
        return next(iter(exact or found), None)

    def numbers(self, name: str, *, whole: bool = False) -> "pd.Series[float]":
        """NaN where the cell is empty or marks a missing value."""
        texts = self.frame[self.column(name)]
        cells = texts.tolist()
        if codes := self.codes.get(str(texts.name)):
            cells = [codes.get(label, label) for label in cells]
        if not (whole or self._has_commas) and all(map(_PLAIN_NUMBER.fullmatch, cells)):
            return pd.Series([float(text or "nan") for text in cells], texts.index, float)
        values = {}
        for text in dict.fromkeys(cells):
            try:
                values[text] = self._number(text, whole)
            except ValueError as error:
                line = texts.index[cells.index(text)]
                raise TwigsnapError(
                    f"{self.origin}, line {line}, column {name}: '{text[:40]}' {error}."
                ) from None
        return pd.Series([values[text] for text in cells], index=texts.index, dtype=float)

    def _number(self, text: str, whole: bool) -> float:
        if text.casefold() in MISSING:
            return math.nan
        text = text.replace("−", "-").removeprefix("'")
        if _ONE_GROUP.fullmatch(text):
            mark, other = (",", ".") if "," in text else (".", ",")
            if other in self._decimal_marks and mark not in self._decimal_marks:
                text = text.replace(mark, "")
            elif whole or (mark == "," and mark not in self._decimal_marks):
                raise ValueError("could be thousands or decimals. Remove thousands separators")
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
            raise ValueError("is not a number. Write the number alone, or leave the cell empty")
        if whole and not (number.is_integer() and abs(number) < 1e12):
            raise ValueError("is not a whole number")
        return number

    @cached_property
    def _by_plain_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.frame.columns:
            names.setdefault(plain(name), []).append(name)
        return names

    @cached_property
    def _has_commas(self) -> bool:
        """Without one, no point can be taken to part thousands."""
        return "," in "".join(self.frame.to_numpy().ravel().tolist())

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that some cell of the file uses in a way that cannot mean thousands."""
        cells = set(self.frame.to_numpy().ravel().tolist())
        decimals = (re.fullmatch(r"[+−-]?\d+([.,])\d+", cell) for cell in cells)
        return {each[1] for each in decimals if each and not _ONE_GROUP.fullmatch(each[0])}


def read_text_table(
    path: Path, *, expected: Collection[str] = (), sheet: str | None = None
) -> TextTable:
    """`expected` names likely columns, which helps to find a header under a title."""
    return parse_text_table(read_bytes(path), path, expected=expected, sheet=sheet)


def parse_text_table(
    content: bytes, path: Path, *, expected: Collection[str] = (), sheet: str | None = None
) -> TextTable:
    rows, header_at, codes = read_rows(content, path, expected, sheet)
    header = rows[header_at][1]
    while header and not header[-1]:
        header = header[:-1]
    width, folded = len(header), [name.casefold() for name in header]
    names, order = set(folded) - {""}, None
    left_out = Counter({"above the header": sum(any(cells) for _, cells in rows[:header_at])})
    kept = {}
    for line, cells in rows[header_at + 1 :]:
        row = (cells + [""] * width)[:width]
        if not any(cells):
            left_out["empty"] += 1
        elif len(names.intersection(map(str.casefold, cells))) > max(1, len(names) / 2):
            order = _reordering(folded, cells, f"{path}, line {line}")
            left_out["a repeated header"] += 1
        elif any(cells[width:]):
            raise TwigsnapError(
                f"{path}, line {line}: there are more cells than column names. Name every column; "
                "and in a comma-separated file, write decimals with a point."
            )
        else:
            kept[line] = row if order is None else [row[at] for at in order]
    frame = pd.DataFrame(list(kept.values()), index=list(kept), columns=header, dtype=object)
    return TextTable(str(path), frame, dict(+left_out), codes)


def as_text_table(frame: pd.DataFrame) -> TextTable:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names, *text = (cells for _, cells in frame_rows(frame))
    return TextTable(
        "the table", pd.DataFrame(text, range(1, len(text) + 1), names, dtype=object), {}
    )


def _reordering(first: list[str], cells: list[str], where: str) -> list[int] | None:
    """Where each column is found below a repeated header. None: in the same place."""
    again = [cell.casefold() for cell in cells + [""] * len(first)][: len(first)]
    if sorted(again) != sorted(first) or any(cells[len(first) :]):
        raise TwigsnapError(
            f"{where}: a second header has other columns than the first. Give the files "
            "separately, instead of joined."
        )
    return None if again == first else [again.index(name) for name in first]
