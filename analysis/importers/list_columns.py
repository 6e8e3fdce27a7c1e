"""Which columns of the lab's list are in use, and whether each is numbers or categories."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.column_names import plain
from analysis.importers.list_rows import ListRows
from analysis.importers.sessions.answer_columns import AnswerColumn, answer_columns
from analysis.io.limits import read_bytes
from analysis.io.missing import marks_among_names
from analysis.io.text_table import TextTable, is_number
from experiment.errors import TwigsnapError
from experiment.protocol.forms import GROUP_ITEM, Value
from experiment.protocol.model import Protocol

SHARED_MARK = "(shared)"
"""After a column's name, it lets the column into results and exports."""
_MARK = re.compile(r"[\s_]*[(（]\s*shared?\s*[)）]$", re.IGNORECASE)
_SIDECAR_NAME = re.compile(r"participants\.json(\.txt)?", re.IGNORECASE)
_OFTEN_CODED = (GROUP_ITEM, "sex", "gender", "handedness")


@dataclass(frozen=True)
class ListColumn:
    """A column that holds something."""

    table: TextTable
    heading: str
    texts: dict[int, str]
    """The cells that are filled in, by line."""
    about: Mapping[str, Any]
    """What participants.json says of it."""

    @property
    def name(self) -> str:
        return _MARK.sub("", self.heading)

    @property
    def key(self) -> str:
        return plain(self.name)

    @property
    def is_listed(self) -> bool:
        """A description alone lists nothing, since BIDS asks for one of every column."""
        return self.name != self.heading or "Levels" in self.about or "Units" in self.about

    def without(self, lines: Collection[int]) -> "ListColumn":
        table = replace(self.table, frame=self.table.frame.drop(index=list(lines)))
        texts = {line: text for line, text in self.texts.items() if line not in lines}
        return replace(self, table=table, texts=texts)

    def numbers(self) -> dict[int, Value]:
        """Return each line's number. Any other text is an error."""
        for line, text in self.texts.items():
            if not is_number(text):
                raise self._no_number(line)
        numbers = self.table.numbers(self.heading, may_be_large=True).dropna()
        pairs = zip(numbers.index, numbers.tolist(), strict=True)
        return {line: int(each) if each.is_integer() else each for line, each in pairs}

    def categories(self, known: Sequence[str] = ()) -> dict[int, Value]:
        """Return each line's category, spelt as in `known`. A code gives way to its Levels."""
        words = {
            code: " ".join(meaning.split())
            for code, meaning in self.about.get("Levels", {}).items()
            if isinstance(meaning, str) and is_number(code) and code not in known
        }
        said = {line: words.get(text) or text for line, text in self.texts.items()}
        spelt = {each.casefold(): each for each in known}
        return {line: spelt.get(text.casefold(), text) for line, text in said.items()}

    def answers(self, asked: AnswerColumn) -> dict[int, Value]:
        """Return its corrections of one of the protocol's items or scores."""
        item = asked.items[0]
        if item.type == "choice":
            return self.categories(item.options)
        values = self.numbers()
        for line, value in values.items() if item.type == "scale" and not asked.is_score else ():
            if not item.accepts(value):
                raise self._no_number(line, f" from {item.steps[0]} to {item.steps[-1]}")
        return values

    def values(self) -> dict[int, Value]:
        """Return numbers or categories, as participants.json says or else as the cells show."""
        # Handedness may also be a laterality quotient.
        is_quotient = self.key == "handedness" and any(len(e) > 1 for e in self.texts.values())
        if "Levels" in self.about or (self.key in _OFTEN_CODED and not is_quotient):
            return self.categories()
        has_numbers = "Units" in self.about or any(map(is_number, self.texts.values()))
        return self.numbers() if has_numbers else self.categories()

    def _no_number(self, line: int, steps: str = "") -> TwigsnapError:
        return TwigsnapError(
            "not_a_number",
            f"{self.table.origin}, line {line}: {self.name} must be a number{steps}, not "
            f"'{self.texts[line][:40]}'. Mend it, or leave the cell empty. If the column holds "
            "something else, give it another name, and start each category with a letter.",
            line=line,
            column=self.name,
        )


def list_columns(rows: ListRows) -> Iterator[ListColumn]:
    """Yield each column of a list that has a name and any value, but for the IDs."""
    table, about = rows.table, _sidecar(Path(rows.table.origin).parent)
    for heading, cells in table.frame.items():
        pairs, marks = zip(cells.index, cells, strict=True), marks_among_names(set(cells))
        texts = {line: text for line, text in pairs if text.casefold() not in marks}
        if texts and heading not in ("", rows.id_column):
            name = _MARK.sub("", str(heading))
            yield ListColumn(table, str(heading), texts, about.get(plain(name), {}))


def private_keys(protocols: Iterable[Protocol]) -> set[str]:
    """Return the plain names of the private items, with any visit's name after them, or none."""
    return {
        plain(column.name.removesuffix(column.suffix) + visit)
        for protocol in protocols
        for column in answer_columns(protocol)
        if column.is_withheld
        for visit in ("", *protocol.visit_names)
    }


def _sidecar(folder: Path) -> dict[str, dict[str, Any]]:
    """Return what the folder's participants.json says of each column, by its plain name."""
    found = {}
    for path in sorted(e for e in folder.glob("*") if _SIDECAR_NAME.fullmatch(e.name)):
        try:
            for name, about in json.loads(read_bytes(path)).items():
                own = dict(about) if isinstance(about, dict) else {}
                found[plain(name)] = own | (
                    {"Levels": {**own["Levels"]}} if "Levels" in own else {}
                )
        except (ValueError, TypeError, AttributeError) as error:
            raise TwigsnapError(
                "bad_sidecar",
                f"{path} is not a BIDS sidecar ({error}). Mend it, or move it away.",
                file=str(path),
            ) from error
    return found
