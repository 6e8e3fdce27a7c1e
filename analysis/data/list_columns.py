"""Which columns of the lab's list may be shared, and whether each is numbers or categories."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from analysis.data.answers import AnswerColumn, answer_columns
from analysis.data.limits import read_bytes
from analysis.data.text_table import MISSING, TextTable
from analysis.stats.column_names import plain
from experiment.errors import TwigsnapError
from experiment.protocol.forms import GROUP_ITEM, MAX_OPTIONS, Value
from experiment.protocol.model import Protocol

ALWAYS_CATEGORIES = (GROUP_ITEM, "sex", "gender", "handedness")
_PERSONAL = re.compile(
    "name|initials|mail|(?<!head)phone|address|zip|postcode|birth|dob|date|"
    "note|comment|remark|private"
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")
# Of a medication or a dose, "none" is an answer.
_NOT_GIVEN = MISSING - {"none"}
# Longer numbers are telephone, record or account numbers.
_MAX_NUMBER, _MAX_WORDS = 100_000, 3


def shared_columns(
    table: TextTable, id_column: str, protocols: Sequence[Protocol]
) -> tuple[dict[str, dict[int, Value]], list[str]]:
    """Each one's value on each line, under the protocol's spelling; and the names of the rest."""
    asked = {plain(e.name): e for each in protocols for e in answer_columns(each)}
    private, groups = _private_names(protocols), [e for each in protocols for e in each.group_names]
    declared = _declared_levels(Path(table.origin).with_suffix(".json"))
    columns: dict[str, dict[int, Value]] = {}
    withheld = []
    for name in filter(None, table.frame.columns):
        key, cells = plain(name), table.frame[table.column(name)]
        pairs = zip(cells.index, cells, strict=True)
        texts = {line: text for line, text in pairs if text.casefold() not in _NOT_GIVEN}
        if name == id_column or not texts:
            continue
        own, levels = asked.get(key), declared.get(name)
        options = own.items[0].options if own and own.items[0].type == "choice" else ()
        odd = [line for line, text in texts.items() if not _PLAIN_NUMBER.fullmatch(text)]
        is_usual = key in ALWAYS_CATEGORIES
        # Handedness may be a laterality quotient.
        is_quotient = key == "handedness" and any(len(each) > 1 for each in texts.values())
        is_category = levels is not None or bool(options) or (is_usual and not is_quotient)
        if key in private or (not own and levels is None and _PERSONAL.search(key)):
            withheld.append(name)
        elif own and not options:
            columns[own.name] = _answers(table, name, own, texts)
        elif not is_category and (numbers := _numbers(table, name, texts)):
            columns[name] = numbers
        elif not (is_category or is_usual) and 0 < len(odd) < len(texts):
            withheld.append(f"{name} (line {odd[0]} is no plain number)")
        elif levels is not None or (
            (is_category or odd) and _are_categories(texts, is_category or is_usual)
        ):
            known = groups if key == GROUP_ITEM else options
            shown = own.name if own else GROUP_ITEM if key == GROUP_ITEM else name
            columns[shown] = _categories(texts, known, levels or {})
        else:
            withheld.append(name)
    return columns, withheld


def _private_names(protocols: Iterable[Protocol]) -> set[str]:
    """With any visit's name after them, or none."""
    return {
        plain(column.name.removesuffix(column.suffix) + visit)
        for protocol in protocols
        for column in answer_columns(protocol)
        if column.is_withheld
        for visit in ("", *protocol.visit_names)
    }


def _answers(
    table: TextTable, name: str, column: AnswerColumn, texts: dict[int, str]
) -> dict[int, Value]:
    """The list's values for a number, scale or score of the protocol."""
    values, item = _values(table, name), column.items[0]
    for line, text in texts.items():
        is_step = item.type == "scale" and not column.is_score
        if line not in values or (is_step and not item.accepts(values[line])):
            steps = f" from {item.steps[0]} to {item.steps[-1]}" if is_step else ""
            raise TwigsnapError(
                f"{table.origin}, line {line}: {name} must be a number{steps}, as in the protocol, "
                f"not '{text[:40]}'. Mend it, or rename the column if it means something else."
            )
    return values


def _values(table: TextTable, name: str) -> dict[int, Value]:
    numbers = table.numbers(name).dropna()
    pairs = zip(numbers.index, numbers.tolist(), strict=True)
    return {line: int(each) if each.is_integer() else each for line, each in pairs}


def _numbers(table: TextTable, name: str, texts: dict[int, str]) -> dict[int, Value] | None:
    try:
        is_small = table.numbers(name).abs().max() < _MAX_NUMBER
    except TwigsnapError:
        return None
    values = _values(table, name)
    return values if is_small and len(values) == len(texts) else None


def _are_categories(texts: dict[int, str], is_expected: bool) -> bool:
    """Few, short and, unless the name says so, each given twice on average."""
    levels = {each.casefold() for each in texts.values()}
    is_short = len(levels) <= MAX_OPTIONS and all(len(e.split()) <= _MAX_WORDS for e in levels)
    return is_short and (is_expected or 2 * len(levels) <= len(texts))


def _categories(
    texts: dict[int, str], known: Sequence[str], levels: dict[str, object]
) -> dict[int, Value]:
    """A number that codes a category gives way to its words. The first spelling stands for any
    that differ in letter case."""
    words = {
        code: " ".join(meaning.split())
        for code, meaning in levels.items()
        if isinstance(meaning, str) and _PLAIN_NUMBER.fullmatch(code) and code not in known
    }
    said = {line: words.get(text) or text for line, text in texts.items()}
    spelt = {each.casefold(): each for each in reversed([*known, *said.values()])}
    return {line: spelt[text.casefold()] for line, text in said.items()}


def _declared_levels(sidecar: Path) -> dict[str, dict[str, object]]:
    if not sidecar.exists():
        return {}
    try:
        about = json.loads(read_bytes(sidecar))
        return {name: {**each["Levels"]} for name, each in about.items() if "Levels" in each}
    except (ValueError, TypeError, AttributeError) as error:
        raise TwigsnapError(
            f"{sidecar} is not a BIDS sidecar ({error}). Mend it, or move it away."
        ) from error
