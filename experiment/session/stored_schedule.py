"""A session's planned trials: from its manifest, or in format 1 drawn again from its seed."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.lib import NumpyVersion

from experiment.errors import Message
from experiment.protocol.cells import cell_named
from experiment.protocol.schedule import Draws, Schedule, build_schedule, schedule_of
from experiment.session.record import Manifest

# NumPy does not promise its random streams. These are the first draws of release 1's.
_FIRST_DRAWS, _FIRST_DRAWS_NUMPY = "60414f6eac299a6c", "2.3.5"


def planned_schedule(manifest: Manifest) -> Schedule:
    if manifest.schedule is None:
        cell = cell_named(manifest.protocol, manifest.cell)
        return build_schedule(manifest.protocol, cell, manifest.seed)
    return schedule_of(manifest.blocks, manifest.schedule)


def schedule_hash(cell: str, seed: int, draws: Sequence[Draws]) -> str:
    listed = [each.model_dump(exclude_defaults=True) for each in draws]
    return hashlib.sha256(json.dumps([cell, seed, listed], sort_keys=True).encode()).hexdigest()


def schedule_problem(manifest: Manifest) -> Message | None:
    if manifest.schedule is None:
        return (
            None if manifest.format == 1 else Message("lost_schedule", "it has lost its schedule")
        )
    if schedule_hash(manifest.cell, manifest.seed, manifest.schedule) != manifest.schedule_hash:
        return Message(
            "schedule_changed",
            "its cell, seed or schedule is not the one that the session ran with",
        )
    if len(manifest.schedule) != len(manifest.blocks) or not all(
        map(Draws.fits, manifest.schedule, manifest.blocks)
    ):
        return Message(
            "schedule_not_allowed",
            "its schedule has trials or levels that its protocol does not allow",
        )
    return None


def is_surely_as_drawn(manifest: Manifest) -> bool:
    """Whether `planned_schedule` must be the schedule that the session ran."""
    drawn_by = manifest.versions.get("numpy", "")
    if manifest.schedule is not None or drawn_by == np.__version__:
        return True
    # A stream that is still release 1's was so in every version before this one.
    with suppress(ValueError):
        if all(NumpyVersion(drawn_by) > v for v in (np.__version__, _FIRST_DRAWS_NUMPY)):
            return False
    return _first_draws() == _FIRST_DRAWS


def _first_draws() -> str:
    """A digest of each kind of draw that a schedule makes."""
    rng = np.random.default_rng(2**47 + 1)
    draws = [*rng.permutation(48), *rng.random(24), *rng.permutation([1.5, 2.5, 3.5])]
    draws.append(rng.uniform(0.5, 0.8))
    return hashlib.sha256(" ".join(f"{each:.9f}" for each in draws).encode()).hexdigest()[:16]
