"""Simulated listeners, taken through the same loop and writer as people."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from experiment.protocol.cells import all_cells
from experiment.protocol.loading import Materials
from experiment.protocol.schedule import session_seed
from experiment.protocol.staircase import StaircaseError
from experiment.rigs.simulated import Behaviour, SimulatedRig
from experiment.run.enrolment import Enrolment, new_manifest
from experiment.run.loop import Sitting
from experiment.run.observers import Observer
from experiment.session.layout import SessionFolder
from experiment.session.writer import SessionWriter, create_session
from experiment.simulation.listeners import Listener, Population, hearing_of
from experiment.sound.safety import safe_sounds


def simulate_study(
    materials: Materials,
    data: Path,
    participants: int,
    seed: int | None = None,
    population: Population | None = None,
) -> Iterator[SessionFolder]:
    """Writes sub-sim001 onward, yielding each session when it is done."""
    protocol, population = materials.protocol, population or Population()
    safe_sounds(materials)
    names = [f"sim{place:03d}" for place in range(1, participants + 1)]
    for name in names:
        SessionFolder.of(data, name, 1).require_new(
            "Simulate into another folder with --data, or delete the simulated sessions there."
        )
    cells = all_cells(protocol)
    for place, name in enumerate(names):
        own_seed = session_seed(protocol.seed if seed is None else seed, name, 1)
        listener = population.draw(protocol, np.random.default_rng([own_seed, 3]))
        enrolment = Enrolment(name, 1, cells[place % len(cells)], own_seed)
        yield simulate_session(materials, data, enrolment, listener)


def simulate_session(
    materials: Materials,
    data: Path,
    enrolment: Enrolment,
    listener: Listener,
    behaviour: Behaviour = "attentive",
    observers: Iterable[Observer] = (),
) -> SessionFolder:
    hearing = hearing_of(listener, materials.protocol)
    folder = SessionFolder.of(data, enrolment.participant, enrolment.session)
    truth = hearing.true_parameters() | {"behaviour": behaviour}
    create_session(folder, new_manifest(materials, enrolment, true_parameters=truth), {})
    # A failed staircase leaves an unfinished session, as it would for a person.
    with SessionWriter(folder, durable=False) as writer, suppress(StaircaseError):
        writer.begin_sitting()
        rig = SimulatedRig(hearing, enrolment.seed, behaviour)
        Sitting(writer, rig, observers).run("simulated")
    return folder
