"""Who had which order of the conditions, and which key."""

from collections import Counter
from collections.abc import Iterator, Sequence

from analysis.importers.sessions.loading import Session
from analysis.methods.wording import count, listed, one_each, paragraph
from experiment.protocol.cells import Cell, all_cells, cell_named, lettered, williams_orders
from experiment.protocol.model import Protocol


def counterbalancing(sessions: Sequence[Session]) -> str:
    protocol = sessions[0].manifest.protocol
    noun, counted = ("listener", one_each(sessions)) if protocol.visits else ("session", sessions)
    held = [(each.protocol_group, cell_named(protocol, each.manifest.cell)) for each in counted]
    cells, possible = Counter(cell for _, cell in held), all_cells(protocol)
    sentences = list(_orders(protocol, cells, noun))
    left = sum(how_many for cell, how_many in cells.items() if cell.signal_side == "left")
    tasks = (task for task in protocol.tasks if task.intervals == 1)
    answer = " or ".join(dict.fromkeys(e.methods_wording(protocol).signal_answer for e in tasks))
    sentences.append(
        f"The {answer} was on the left in {count(left, noun)} and on the right in "
        f"{len(held) - left}."
    )
    if possible[0].pairs:
        first = sum(how_many for cell, how_many in cells.items() if cell.pairs == "first")
        sentences.append(
            f"The two-interval block came first in {count(first, noun)} and last in "
            f"{len(held) - first}."
        )
    filled = Counter(held)
    groups = {name for each in sessions for name in each.manifest.protocol.group_names or [None]}
    sizes = {filled[group, cell] for group in groups for cell in possible}
    where = f"in each of {len(possible)} cells" + (" of each group" if any(groups) else "")
    uneven = [
        str(size)
        for size in protocol.counted_session_sizes
        if len(set(_order_counts(Counter(possible), size).values())) > 1
    ]
    if len(sizes) == 1:
        but = f" except at visits with {listed(uneven, 'or')} conditions" if uneven else ""
        balance = f"complete{but}, with {count(min(sizes), noun)} {where}"
    else:
        balance = f"incomplete, with {min(sizes)} to {max(sizes)} {where}"
    kept = "A listener kept their cell at every visit." if protocol.visits else ""
    return paragraph(*sentences, f"Counterbalancing was {balance}.", kept)


def _order_counts(cells: Counter[Cell], size: int) -> dict[str, int]:
    counts = dict.fromkeys(sorted(map(lettered, williams_orders(size))), 0)
    for cell, how_many in cells.items():
        counts[lettered(cell.order_of(size))] += how_many
    return counts


def _orders(protocol: Protocol, cells: Counter[Cell], noun: str) -> Iterator[str]:
    repeats = ", reversed on each repetition" if protocol.trials.blocks_per_condition > 1 else ""
    key = "letters for each visit's conditions in the order listed"
    plans = [protocol.at_visit(name) for name in protocol.visit_names]
    if all(plan.conditions == protocol.conditions for plan in plans):
        key = listed(f"{chr(ord('A') + i)} = {e.name}" for i, e in enumerate(protocol.conditions))
    sizes = protocol.counted_session_sizes
    for size in (each for each in sizes if each > 1):
        orders = _order_counts(cells, size)
        which = f" with {size} conditions" if len(sizes) > 1 else ""
        yield (
            f"Each session{which} had one of {len(orders)} orders of the conditions from a "
            f"Williams (1949) design{repeats}."
        )
        yield (
            f"With {key}, the numbers of {noun}s were "
            f"{listed(f'{order} {how_many}' for order, how_many in orders.items())}."
        )
