"""What to test where the factors within people are not fully crossed."""

from collections.abc import Collection, Mapping, Sequence
from math import prod

CONDITION = "condition"
Cell = tuple[str, ...]
"""A level of each factor, in their order. Empty where it has none."""


def crossed(
    levels: Mapping[str, Sequence[str]], cells: Sequence[Cell], of_conditions: Collection[str]
) -> tuple[dict[str, list[str]], dict[Cell, Cell]]:
    """Factors that are fully crossed, and the new place of each cell that is kept.

    Where some visits lack some conditions, the largest full table of the two is kept. Merging
    them into one factor would pass off a change between visits as an effect of the conditions.
    """
    places = {cell: dict(zip(levels, cell, strict=True)) for cell in cells}
    inner, outer = ([n for n in levels if (n in of_conditions) == e] for e in (True, False))

    def side(cell: Cell, names: Sequence[str]) -> Cell:
        return tuple(places[cell][name] for name in names)

    had: dict[Cell, set[Cell]] = {}
    for cell in cells:
        had.setdefault(side(cell, outer), set()).add(side(cell, inner))
    tables = [
        (shared, [visit for visit, own in had.items() if shared <= own])
        for shared in (*had.values(), set.intersection(*had.values()))
    ]
    sides = {CONDITION: list(levels)}
    if tables := [(shared, visits) for shared, visits in tables if shared and visits[1:]]:
        shared, visits = max(tables, key=lambda e: (len(e[0]) * len(e[1]), len(e[0])))
        cells = [e for e in cells if side(e, inner) in shared and side(e, outer) in visits]
        sides = {CONDITION: inner, " and ".join(outer): outer}
    found: dict[str, list[str]] = {}
    for merged, names in sides.items():
        used = {n: [e for e in levels[n] if any(places[c][n] == e for c in cells)] for n in names}
        combinations = dict.fromkeys(side(cell, names) for cell in cells)
        if len(combinations) != prod(map(len, used.values())) or not all(map(all, combinations)):
            labels = {cell: _label(side(cell, names)) for cell in cells}
            used = {merged: list(dict.fromkeys(labels.values()))}
            places = {cell: places[cell] | {merged: labels[cell]} for cell in cells}
        found |= {name: own for name, own in used.items() if len(own) > 1}
    return found, {cell: side(cell, list(found)) for cell in cells}


def _label(cell: Cell) -> str:
    return ", ".join(filter(None, cell))


def cell_names(cells: Sequence[Cell]) -> tuple[str, ...]:
    return tuple(map(_label, cells))
