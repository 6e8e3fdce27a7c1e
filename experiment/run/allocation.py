"""Which group and which counterbalancing cell the next person gets."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from experiment.protocol.cells import all_cells
from experiment.protocol.model import Protocol
from experiment.protocol.schedule import session_seed
from experiment.protocol.visits import Groups


def random_group(groups: Groups, filled: Iterable[str | None], seed: int, participant: str) -> str:
    """One of the places left in the current block, each as likely as any other.

    That is permuted-block randomisation. Counting the places, with no list drawn in advance, lets
    an excluded person's place be filled again.
    """
    counts = Counter(filled)
    sizes = np.array([counts[name] for name in groups.names])
    left = np.maximum((sizes.min() // groups.per_block + 1) * groups.per_block - sizes, 0)
    rng = np.random.default_rng([session_seed(seed, participant, 0), int(sizes.sum())])
    return groups.names[rng.choice(len(left), p=left / left.sum())]


def count_cells(protocol: Protocol, filled: Iterable[str]) -> dict[str, int]:
    counts = Counter(filled)
    return {cell.name: counts[cell.name] for cell in all_cells(protocol)}


def least_filled_cell(protocol: Protocol, filled: Iterable[str]) -> str:
    """`filled` are the cells of the people in the same group."""
    counts = count_cells(protocol, filled)
    return min(counts, key=counts.__getitem__)
