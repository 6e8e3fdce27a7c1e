"""Which columns of a table of counts hold what, as in hits, n_signal, lax_fa, old_1 or nR_S1_1."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from analysis.column_names import COLUMN_NAMES, plain
from analysis.importers.tables.flags import FlagsNeededError, offer
from analysis.importers.tables.reader import TableReader
from analysis.importers.tables.vocabulary import NEGATIVE, POSITIVE, folded, listed
from experiment.errors import TwigsnapError

OUTCOMES = {"hit": (True, True), "miss": (True, False), "fa": (False, True), "cr": (False, False)}
SIDES = {"signal": ("hit", "miss"), "noise": ("fa", "cr")}
Layout = dict[str, dict[str, str]]
"""For each condition, the column of each part. A row's only condition is ""."""

COUNT_LAYOUTS = (
    "Counts are named hit, miss, fa, cr; or hit, fa, n_signal, n_noise; or lax_hit, lax_miss and "
    "so on for several conditions on a row. Counts of ratings are named old_1, old_2, … new_1, "
    "new_2, …, upward from sure new; or lie in the three columns rating, noise, signal. Rates "
    "will not do."
)

_ALSO = {
    "hit": ("tp", "true positives?"),
    "miss": ("fn", "false negatives?"),
    "fa": ("fp", "false positives?"),
    "cr": ("tn", "true negatives?", "corr(ect)? rej"),
}
_CLASSES = {"signal": "signal|old|target|present|pos", "noise": "noise|new|lure|foil|absent|neg"}
_N = "n|num|number of"
_OUTCOME_PATTERNS = {
    part: f"(({_N}) )?({'|'.join([*COLUMN_NAMES[part], *also])})( (count|n))?"
    for part, also in _ALSO.items()
}
# By itself, ms may be milliseconds and H a rate, so these count only together.
_SHORT = {"hit": "h|hts?", "miss": "m|ms|mis?", "fa": f"f|{_OUTCOME_PATTERNS['fa']}"}
_SHORT_PATTERNS = _OUTCOME_PATTERNS | {part: f"n?({pattern})" for part, pattern in _SHORT.items()}
# A bare "signal" beside hits may be its level.
_TOTAL_PATTERNS = {
    side: f"({_N}|total) ({words})s?( trials)?|({words}) (trials|total|n)"
    for side, words in _CLASSES.items()
}
_BETWEEN_WORDS = r"[\W_]+|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=\d)|(?<=\d)(?=[A-Za-z])"
_ANSWERS = {
    word: 1 if word in POSITIVE | {"o"} else -1 for word in {"o", *POSITIVE, *NEGATIVE} - {"0", "1"}
}
_SIDED_NAME = re.compile(
    rf"(?P<condition>(.*?[\W_])??)(?i:((?P<signal>{_CLASSES['signal']})|{_CLASSES['noise']})s?)"
    r"(?![a-z])(?P<step>.+)"
)
_NOT_A_STEP = re.compile(r"total|trials|sum|rates?|pct|perc(ent(age)?)?|prop|rts?|time|mean|sd")
_NOT_COUNTS = re.compile(
    r"\b(rates?|pct|perc(ent(age)?)?|prop(ortion)?|rts?|time|mean|median|sd|conf(idence)?)\b|"
    r"^\D*\b(p|prob|z|ms)\b\D*$"
)


def holds_counts(reader: TableReader) -> bool:
    """Tell whether columns named like outcomes hold counts. Two short names weigh as one."""
    ignored, weights = set(map(plain, reader.flags.ignore)), {}
    for name, cells in reader.own_cells().items():
        key = plain(str(name))
        for weight, patterns in ((1, _SHORT_PATTERNS), (2, _OUTCOME_PATTERNS)):
            for part, pattern in patterns.items():
                if key not in ignored and re.fullmatch(pattern.replace(" ", ""), key):
                    numbers = cells[cells.str.fullmatch("[0-9]{1,9}")].astype(int)
                    is_steady = numbers.diff().abs().median() <= 1
                    if numbers.max() > 1 and not is_steady:
                        weights[part] = weight
    return sum(weights.values()) > 3


def outcome_layout(reader: TableReader) -> Layout:
    """Return the conditions that have both classes' counts, whole or with their totals."""
    if named := _outcome_layout(reader, _OUTCOME_PATTERNS | _TOTAL_PATTERNS):
        return named
    short = _outcome_layout(reader, _SHORT_PATTERNS)
    sums = (
        sum(reader.table.numbers(columns[part]) for part in SIDES["signal"])
        for columns in short.values()
    )
    # Beside SD, M is a mean. H and M that add up to 100 may be percentages.
    return {} if reader.unflagged("sd") or all(np.all(total == 100) for total in sums) else short


def _outcome_layout(reader: TableReader, patterns: Mapping[str, str]) -> Layout:
    """Return the conditions whose columns match the patterns for both classes."""
    candidates, whole = _layout(reader, patterns), {}
    for condition, columns in candidates.items():
        # Of each class: its two outcomes, or else one and the total.
        parts = [
            [part for part in (*pair, side) if part in columns][:2] for side, pair in SIDES.items()
        ]
        if all(len(of_class) == 2 for of_class in parts):
            whole[condition] = {
                part: _only(reader, columns[part], part) for of_class in parts for part in of_class
            }
    if "" in whole:
        # R's aggregate writes hit.sum beside hit.n, which is the number of rows.
        if "sum" in whole:
            hits = [name for kind in ("", "sum") for name in candidates[kind].get("hit", [])]
            _only(reader, hits, "hit")
        return {"": whole[""]}
    for condition, columns in candidates.items() if whole else ():
        if condition and condition not in whole and len(columns) > 1:
            names = [name for of_part in columns.values() for name in of_part]
            raise FlagsNeededError(
                "incomplete_counts",
                f"{reader.table.origin}: '{condition}' lacks some of its four counts. Add them.",
                offer("To leave it out instead", ignore=names),
                columns=names,
            )
    return whole


def class_columns(reader: TableReader) -> dict[str, str]:
    """Return the column of each class's counts, in a table with a row for each rating."""
    sides = enumerate(("noise", "signal"), start=1)
    patterns = {side: f"(({_N}) )?({_CLASSES[side]})s?|nr s{number}" for number, side in sides}
    candidates = _layout(reader, patterns).get("", {})
    if len(candidates) != 2:
        return {}
    return {
        side: _only(reader, [name for name in names if plain(name) == side] or names, side)
        for side, names in candidates.items()
    }


def rating_layout(reader: TableReader) -> Layout:
    """Return the columns whose part is a class and a step, as in "signal 3" or "signal 3new"."""
    words = {"noise": f"{_CLASSES['noise']}|nr s1", "signal": f"{_CLASSES['signal']}|nr s2"}
    any_class = "|".join(words.values()).replace(" ", "")
    names = [name for name in reader.spare() if re.search(any_class, plain(name))]
    steps = {step for name in names for step in re.findall(r"(?<!\d)\d{1,3}(?!\d)", name)}

    def layout_of(steps: Mapping[str, str]) -> Layout:
        patterns = {
            f"{side} {step}": f"({words[side]}) {steps[step]}" for side in words for step in steps
        }
        return {
            condition: {part: _only(reader, names, part) for part, names in columns.items()}
            for condition, columns in _layout(reader, patterns).items()
            if len(columns) > 4
        }

    layout = _sided_layout(names) or layout_of({str(int(step)): f"0*{int(step)}" for step in steps})
    # --scale may name steps in any words, so long as it leaves none of these columns out.
    scaled = layout_of({word.strip(): plain(word) for word in reader.flags.scale_words})
    if _columns_in(scaled) >= _columns_in(layout) and all(map(plain, reader.flags.scale_words)):
        layout = scaled
    parts = {part for columns_by_part in layout.values() for part in columns_by_part}
    wanted = {f"{side} {part.partition(' ')[2]}" for part in parts for side in words}
    for condition, columns_by_part in layout.items():
        if lacking := sorted(wanted - set(columns_by_part)):
            raise FlagsNeededError(
                "incomplete_ratings",
                f"{reader.table.origin} has counts of ratings, but no column for "
                f"{listed(f'{condition} {part}'.strip() for part in lacking)}. Add it, with 0 if "
                "nobody gave that rating.",
                lacking=lacking,
            )
    return layout


def _columns_in(layout: Layout) -> set[str]:
    return {name for columns in layout.values() for name in columns.values()}


def answer_in(step: str) -> int:
    """Return 1 for a step whose name holds a yes, as 3old does; -1 for a no; and otherwise 0."""
    return sum(_ANSWERS.get(word, 0) for word in _words(step))


def strength_in(step: str) -> list[str]:
    """Return the words of a step's name, without its answer."""
    return [word for word in _words(step) if word not in _ANSWERS]


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.split(_BETWEEN_WORDS, name) if word]


def _sided_layout(names: list[str]) -> Layout:
    """Return the columns named by a class and then a step that holds an answer, as OLD_3new is."""
    layout: Layout = defaultdict(dict)
    for name in names:
        match = _SIDED_NAME.fullmatch(name)
        if match and not any(map(_NOT_A_STEP.fullmatch, _words(name))):
            side, step = "signal" if match["signal"] else "noise", match["step"].strip(" _.()[]")
            layout[match["condition"].strip(" _.")][f"{side} {step}"] = name
    steps = [part.split(" ", 1) for columns in layout.values() for part in columns]
    answers = {(side, answer_in(step)) for side, step in steps if answer_in(step)}
    return layout if len(answers) == 4 and max(map(len, layout.values())) > 4 else {}


def _layout(reader: TableReader, patterns: Mapping[str, str]) -> dict[str, dict[str, list[str]]]:
    """Return the columns that could be each part, in each condition."""
    candidates: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    compiled = {part: re.compile(pattern.replace(" ", "")) for part, pattern in patterns.items()}
    spelt: dict[str, str] = {}
    for name in reader.free() if patterns else ():
        readings = [
            (part, condition)
            for words, condition in _splits(name)
            for part, pattern in compiled.items()
            if pattern.fullmatch(plain(words))
        ]
        if readings:
            part, condition = min(readings, key=lambda pair: (pair[0] in SIDES, len(pair[1])))
            # A p before a name is a proportion, but a last capital P is as in "present".
            is_last_p = condition == "P" and name.endswith("P")
            if is_last_p or not _NOT_COUNTS.search(" ".join(_words(condition))):
                candidates[spelt.setdefault(folded(condition), condition)][part].append(name)
    return candidates


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Yield each way to read a name as a part and a condition, in either order."""
    yield name, ""
    for gap in re.finditer(_BETWEEN_WORDS, name[:100]):
        before, after = (half.strip(" _.()[]") for half in (name[: gap.start()], name[gap.end() :]))
        yield from ((before, after), (after, before))


def _only(reader: TableReader, names: list[str], part: str) -> str:
    """Return the one column that holds a part's counts, and refuse percentages or a choice."""
    # Names match whatever their punctuation, and whole percentages would pass for 100 trials.
    counts = [name for name in names if "%" not in name]
    if not counts:
        raise TwigsnapError(
            "percentages",
            f"{reader.table.origin}: '{names[0]}' holds percentages, which do not say how many "
            "trials there were. Give counts of trials, under names without %.",
            column=names[0],
        )
    counts = [name for name in counts if name.casefold() in COLUMN_NAMES.get(part, ())] or counts
    if len(counts) > 1:
        raise TwigsnapError(
            "several_candidates",
            f"{reader.table.origin}: {listed(counts)} could each be the {part}. Remove one.",
            offer("To keep it in the file", "ignore"),
            part=part,
        )
    return counts[0]
