"""Which columns of a table of counts hold what, as in hits, n_signal, lax_fa, old_1 or nR_S1_1."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from analysis.importers.coding import folded, listed
from analysis.importers.reader import TableReader
from analysis.stats.column_names import COLUMN_NAMES, plain
from experiment.errors import TwigsnapError

OUTCOMES = {"hit": (True, True), "miss": (True, False), "fa": (False, True), "cr": (False, False)}
SIDES = {"signal": ("hit", "miss"), "noise": ("fa", "cr")}
Layout = dict[str, dict[str, str]]
"""For each condition, the column of each part. A row's only condition is ""."""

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
# A bare "signal" beside hits may be its level.
_TOTAL_PATTERNS = {
    side: f"({_N}|total) ({words})s?( trials)?|({words}) (trials|total|n)"
    for side, words in _CLASSES.items()
}
_BETWEEN_WORDS = r"[\W_]+|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=\d)|(?<=\d)(?=[A-Za-z])"
_NOT_COUNTS = re.compile(
    r"\b(rates?|pct|perc(ent(age)?)?|prop(ortion)?|rts?|time|mean|median|sd|conf(idence)?)\b|"
    r"^\D*\b(p|prob|z|ms)\b\D*$"
)


def outcome_layout(reader: TableReader) -> Layout:
    """The conditions that have both classes' counts, whole or with their totals."""
    found, whole = _layout(reader, _OUTCOME_PATTERNS | _TOTAL_PATTERNS), {}
    for condition, own in found.items():
        # Of each class: its two outcomes, or else one and the total.
        parts = [[e for e in (*pair, side) if e in own][:2] for side, pair in SIDES.items()]
        if all(len(each) == 2 for each in parts):
            whole[condition] = {e: _only(reader, own[e], e) for each in parts for e in each}
    if "" in whole:
        return {"": whole[""]}
    for condition, own in found.items() if whole else ():
        if condition and condition not in whole and len(own) > 1:
            reader.warnings.append(f"'{condition}' lacks some of its four counts, and is left out.")
    return whole


def class_columns(reader: TableReader) -> dict[str, str]:
    """Of a table with a row for each rating."""
    patterns = {side: f"(({_N}) )?({words})s?" for side, words in _CLASSES.items()}
    patterns = {side: f"{patterns[side]}|nr s{n}" for n, side in ((1, "noise"), (2, "signal"))}
    own = _layout(reader, patterns).get("", {})
    exact = {side: [e for e in names if plain(e) == side] or names for side, names in own.items()}
    return (
        {side: _only(reader, names, side) for side, names in exact.items()} if len(own) == 2 else {}
    )


def rating_layout(reader: TableReader) -> Layout:
    """Each part is a class and a step, as in "signal 3"."""
    words = {"noise": f"{_CLASSES['noise']}|nr s1", "signal": f"{_CLASSES['signal']}|nr s2"}
    any_class = "|".join(words.values()).replace(" ", "")
    names = (name for name in reader.spare() if re.search(any_class, plain(name)))
    steps = {step for name in names for step in re.findall(r"(?<!\d)\d{1,3}(?!\d)", name)}
    patterns = {f"{side} {int(n)}": f"({words[side]}) 0*{int(n)}" for side in words for n in steps}
    layout = {
        condition: {part: _only(reader, names, part) for part, names in own.items()}
        for condition, own in _layout(reader, patterns).items()
        if len(own) > 4
    }
    parts = {part for own in layout.values() for part in own}
    wanted = {f"{side} {part.split()[1]}" for part in parts for side in words}
    for condition, own in layout.items():
        if lacking := sorted(wanted - set(own)):
            raise TwigsnapError(
                f"{reader.table.origin} has counts of ratings, but no column for "
                f"{listed(f'{condition} {each}'.strip() for each in lacking)}. Add it, with 0 if "
                f"nobody gave that rating. {reader.all_columns()}"
            )
    return layout


def _layout(reader: TableReader, patterns: Mapping[str, str]) -> dict[str, dict[str, list[str]]]:
    """The columns that could be each part, in each condition."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    compiled = {part: re.compile(each.replace(" ", "")) for part, each in patterns.items()}
    spelt: dict[str, str] = {}
    for name in reader.free():
        readings = [
            (part, condition)
            for words, condition in _splits(name)
            for part, pattern in compiled.items()
            if pattern.fullmatch(plain(words))
        ]
        if readings:
            part, condition = min(readings, key=lambda e: (e[0] in SIDES, len(e[1])))
            if not _NOT_COUNTS.search(re.sub(_BETWEEN_WORDS, " ", condition).casefold()):
                found[spelt.setdefault(folded(condition), condition)][part].append(name)
    return found


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read it as a part and a condition, in either order."""
    yield name, ""
    for gap in re.finditer(_BETWEEN_WORDS, name[:100]):
        before, after = (e.strip(" _.()[]") for e in (name[: gap.start()], name[gap.end() :]))
        yield from ((before, after), (after, before))


def _only(reader: TableReader, names: list[str], part: str) -> str:
    # Names match whatever their punctuation, and whole percentages would pass for 100 trials.
    counts = [name for name in names if "%" not in name]
    if not counts:
        raise TwigsnapError(
            f"{reader.table.origin}: '{names[0]}' holds percentages, which do not say how many "
            "trials there were. Give counts of trials, under names without %."
        )
    counts = [name for name in counts if name.casefold() in COLUMN_NAMES.get(part, ())] or counts
    if len(counts) > 1:
        raise TwigsnapError(
            f"{reader.table.origin}: {listed(counts)} could each be the {part}. Remove one, or "
            "name it with --ignore."
        )
    return counts[0]
