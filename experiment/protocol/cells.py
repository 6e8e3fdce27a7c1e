"""Counterbalancing: each cell is an order of the conditions and a side for the signal's key."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

from experiment.errors import TwigsnapError
from experiment.protocol.blocks import Block
from experiment.protocol.model import Protocol


@dataclass(frozen=True)
class Cell:
    order: tuple[int, ...]
    signal_side: str
    pairs: str | None = None
    """Whether the two-interval block is first or last, where that is counterbalanced."""

    @property
    def name(self) -> str:
        """Such as `BCA-left`, where A is the session's first condition as listed."""
        letters = "".join(ascii_uppercase[index] for index in self.order)
        return "-".join(filter(None, (letters, self.signal_side, self.pairs)))

    def blocks(self, protocol: Protocol, *, keep_empty: bool = False) -> tuple[Block, ...]:
        return protocol.blocks(self.order, pairs_first=self.pairs == "first", keep_empty=keep_empty)


def all_cells(protocol: Protocol) -> list[Cell]:
    """Every cell, listed so that a study which stops early is still nearly balanced.

    The orders form a Williams (1949) design, in which each condition takes each place, and follows
    each other one, equally often. With three conditions that is all six orders.
    """
    count = protocol.conditions_per_session
    first = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
    orders = [tuple((index + shift) % count for index in first) for shift in range(count)]
    if count % 2 and count > 1:
        orders += [order[::-1] for order in orders]
    cells = [
        Cell(order, ("right", "left")[(place + turn) % 2])
        for turn in range(2)
        for place, order in enumerate(orders)
    ]
    if not protocol.trials.two_interval or protocol.trials.two_interval_order != "counterbalanced":
        return cells
    # Each two cells have both sides, so each four have both sides with both places.
    return [
        replace(cell, pairs=("first", "last")[(place // 2 + turn) % 2])
        for turn in range(2)
        for place, cell in enumerate(cells)
    ]


def cell_named(protocol: Protocol, name: str) -> Cell:
    cells = all_cells(protocol)
    for cell in cells:
        if cell.name.lower() == name.strip().lower():
            return cell
    names = ", ".join(cell.name for cell in cells)
    raise TwigsnapError(f"This protocol has no cell '{name}'. Its cells are: {names}.")
