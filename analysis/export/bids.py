"""BIDS behavioural data: one `_beh.tsv` a session, with a sidecar that describes every column."""

from importlib import metadata
from pathlib import Path
from typing import Any

from analysis.export.dataset import LEVELS, Dataset, json_text, table_text, trial_rows, unit_of
from analysis.export.people import people_table
from analysis.export.shared_record import SharedRecords
from analysis.importers.sessions.exports import BIDS_SUFFIX, RECORD_KEY, record_path
from analysis.importers.sessions.loading import Session
from analysis.methods.apparatus import equipment_used
from analysis.methods.equipment import input_words, marker_words
from experiment.run.screens import opening_story
from experiment.session.equipment import LabEquipment, MarkerCodes

_BIDS_VERSION = "1.10.0"
_SESSION_COLUMNS = {
    "visit": "The protocol's name for this session.",
    "practice": "Whether the protocol leaves this visit out of the results.",
    "excluded_by_experimenter": "The reason is in the session's sidecar.",
}


def bids_files(dataset: Dataset, root: Path) -> dict[Path, str]:
    description = {
        "Name": dataset.name,
        "BIDSVersion": _BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "twigsnap", "Version": metadata.version("twigsnap")}],
    }
    people = people_table(dataset)
    files = {
        root / "dataset_description.json": json_text(description),
        root / "README": f"{dataset.name}\n\n{dataset.description}\n",
        root / "participants.tsv": _tsv(people.rows),
        root / "participants.json": json_text(people.about),
    }
    columns = {name: _column(name, meaning) for name, meaning in dataset.meanings().items()}
    records = SharedRecords(dataset.sessions)
    for session in dataset.sessions:
        stored = session.manifest
        subject, visit = f"sub-{dataset.labels[stored.participant]}", f"ses-{stored.session:02d}"
        log = root / subject / visit / "beh" / f"{subject}_{visit}{BIDS_SUFFIX}"
        files[log] = _tsv(trial_rows(session))
        files[record_path(log)] = json_text(
            {
                "TaskName": "twigsnap",
                "TaskDescription": "Auditory signal detection: did the signal source sound?",
                "Instructions": opening_story(stored.protocol, stored.screen_texts),
                **_equipment(session),
                **{name: columns[name] for name in stored.columns},
                RECORD_KEY: records.of(session),
            }
        )
    return files | _session_lists(dataset, root)


def _equipment(session: Session) -> dict[str, Any]:
    """As the session began, and for each later sitting that differed from that."""
    began, *sittings = (_about(each.lab) for each in equipment_used(session))
    others = {str(n): own for n, own in enumerate(sittings, start=1) if own != began}
    if not others:
        return began if session.manifest.equipment else {}
    return began | {"EquipmentInOtherSittings": others}


def _about(equipment: LabEquipment) -> dict[str, Any]:
    about: dict[str, Any] = {"ResponseDevice": input_words(equipment)}
    if equipment.markers.is_used:
        about["Markers"] = {
            "Description": marker_words(equipment.markers),
            "Codes": {
                str(code): {"Name": name, "Description": MarkerCodes.model_fields[name].description}
                for name, code in equipment.markers.codes
                if code
            },
        }
    return about


def _session_lists(dataset: Dataset, root: Path) -> dict[Path, str]:
    """Which visit each session was, and whether the experimenter excluded it."""
    if not any(each.manifest.visit or each.exclusion for each in dataset.sessions):
        return {}
    rows: dict[str, list[tuple[object, ...]]] = {}
    for session in dataset.sessions:
        stored = session.manifest
        flags = (str(each).lower() for each in (stored.is_practice, session.exclusion is not None))
        own = rows.setdefault(f"sub-{dataset.labels[stored.participant]}", [])
        own.append((f"ses-{stored.session:02d}", stored.visit, *flags))
    files = {}
    for subject, own in rows.items():
        path = root / subject / f"{subject}_sessions.tsv"
        files[path] = _tsv([("session_id", *_SESSION_COLUMNS), *own])
        about = {name: {"Description": meaning} for name, meaning in _SESSION_COLUMNS.items()}
        files[path.with_suffix(".json")] = json_text(about)
    return files


def _column(name: str, meaning: str) -> dict[str, Any]:
    entry = {"Description": meaning, "Units": unit_of(name), "Levels": LEVELS.get(name)}
    return {key: value for key, value in entry.items() if value}


def _tsv(rows: Any) -> str:
    return table_text(rows, "\t", "n/a")
