"""Who is about to sit which session, and the manifest that records it."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

from experiment.protocol.cells import Cell
from experiment.protocol.loading import Materials, protocol_hash
from experiment.protocol.schedule import draw_blocks
from experiment.protocol.visits import GroupSource
from experiment.session.equipment import LabEquipment
from experiment.session.record import Calibration, Device, Manifest, log_columns, row_type_of
from experiment.session.stored_schedule import schedule_hash
from experiment.session.writer import now

_PACKAGES = ("twigsnap", "numpy", "scipy", "questplus")
_BOOTH_PACKAGES = ("psychopy", "psychtoolbox")


@dataclass(frozen=True)
class Enrolment:
    participant: str
    session: int
    cell: Cell
    seed: int
    pilot: bool = False
    replaces: str | None = None
    group: str | None = None
    group_source: GroupSource | None = None
    visit: str | None = None
    has_consented: bool = False


@cache
def software_versions(*, in_booth: bool) -> dict[str, str]:
    packages = _PACKAGES + (_BOOTH_PACKAGES if in_booth else ())
    versions = {"python": platform.python_version(), "system": platform.system()}
    return versions | {name: metadata.version(name) for name in packages}


def new_manifest(
    materials: Materials,
    enrolment: Enrolment,
    *,
    device: Device | None = None,
    calibration: Calibration | None = None,
    true_parameters: dict[str, Any] | None = None,
    equipment: LabEquipment | None = None,
    in_browser: bool = False,
) -> Manifest:
    protocol, simulated = materials.protocol, true_parameters is not None
    draws = draw_blocks(protocol.at_visit(enrolment.visit), enrolment.cell, enrolment.seed)
    return Manifest(
        participant=enrolment.participant,
        session=enrolment.session,
        started=now(),
        pilot=enrolment.pilot,
        simulated=simulated,
        true_parameters=true_parameters,
        cell=enrolment.cell.name,
        replaces=enrolment.replaces,
        seed=enrolment.seed,
        planned_trials=sum(len(block.stimuli) for block in draws),
        protocol=protocol,
        protocol_hash=protocol_hash(protocol, materials.recording_hashes),
        recordings=materials.recording_hashes,
        device=device,
        calibration=calibration,
        versions=software_versions(in_booth=not (simulated or in_browser)),
        texts=materials.texts,
        columns=log_columns(row_type_of(protocol), equipment is not None),
        schedule_hash=schedule_hash(enrolment.cell.name, enrolment.seed, draws),
        schedule=draws,
        group=enrolment.group,
        group_source=enrolment.group_source,
        visit=enrolment.visit,
        consented=enrolment.has_consented,
        equipment=equipment,
        in_browser=in_browser,
        staircase_skips_gaps=True,
    )
