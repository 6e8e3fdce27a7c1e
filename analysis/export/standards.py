"""A dataset's files, laid out as BIDS or as Psych-DS asks."""

from collections.abc import Iterable
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from analysis.export.dataset import (
    LEVELS,
    Dataset,
    people_table,
    table_text,
    task_sentences,
    trial_rows,
    unit_of,
)
from analysis.export.shared_record import SharedRecords
from analysis.importers.sessions.loading import (
    BIDS_SUFFIX,
    PSYCH_DS_SUFFIX,
    RECORD_KEY,
    Session,
    record_path,
)
from analysis.methods.apparatus import equipment_used, input_words, marker_words
from analysis.topics.results_json import json_text
from experiment.run.screens import opening_story
from experiment.session.equipment import LabEquipment, MarkerCodes

_BIDS_VERSION = "1.10.0"
_ONE_SOUND_TASK = "Auditory signal detection: did the signal source sound?"
# People read and edit these files, in any language.
_json = partial(json_text, ascii_only=False)
_SESSION_COLUMNS = {
    "visit": "The protocol's name for this session.",
    "practice": "Whether the protocol leaves this visit out of the results.",
    "excluded_by_experimenter": "The reason is in the session's sidecar.",
}


def bids_files(dataset: Dataset, root: Path) -> dict[Path, str]:
    """Return BIDS behavioural data: a `_beh.tsv` for each session, and a sidecar describing it."""
    description = {
        "Name": dataset.name,
        "BIDSVersion": _BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "twigsnap", "Version": metadata.version("twigsnap")}],
    }
    people = people_table(dataset)
    files = {
        root / "dataset_description.json": _json(description),
        root / "README": f"{dataset.name}\n\n{dataset.description}\n",
        root / "participants.tsv": _tsv(people.rows),
        root / "participants.json": _json(people.columns),
    }
    columns = {
        name: _describe_column(name, meaning) for name, meaning in dataset.meanings().items()
    }
    records = SharedRecords(dataset.sessions)
    for session in dataset.sessions:
        stored = session.manifest
        subject, visit = f"sub-{dataset.labels[stored.participant]}", f"ses-{stored.session:02d}"
        log = root / subject / visit / "beh" / f"{subject}_{visit}{BIDS_SUFFIX}"
        files[log] = _tsv(trial_rows(session))
        files[record_path(log)] = _json(
            {
                "TaskName": "twigsnap",
                "TaskDescription": task_sentences([session]) or _ONE_SOUND_TASK,
                "Instructions": opening_story(stored.protocol, stored.screen_texts),
                **_equipment(session),
                **{name: columns[name] for name in stored.columns},
                RECORD_KEY: records.of(session),
            }
        )
    return files | _session_lists(dataset, root)


def _equipment(session: Session) -> dict[str, Any]:
    """Describe the equipment as the session began, and at each sitting where it differed."""
    began, *sittings = (_describe_equipment(used.lab) for used in equipment_used(session))
    others = {
        str(number): sitting for number, sitting in enumerate(sittings, start=1) if sitting != began
    }
    if not others:
        return began if session.manifest.equipment else {}
    return began | {"EquipmentInOtherSittings": others}


def _describe_equipment(equipment: LabEquipment) -> dict[str, Any]:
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
    """Return each person's list of sessions, with their visits and the experimenter's rulings."""
    if not any(session.manifest.visit or session.exclusion for session in dataset.sessions):
        return {}
    rows: dict[str, list[tuple[object, ...]]] = {}
    for session in dataset.sessions:
        stored = session.manifest
        flags = (str(flag).lower() for flag in (stored.is_practice, session.exclusion is not None))
        subject = f"sub-{dataset.labels[stored.participant]}"
        rows.setdefault(subject, []).append((f"ses-{stored.session:02d}", stored.visit, *flags))
    files = {}
    for subject, sessions in rows.items():
        path = root / subject / f"{subject}_sessions.tsv"
        files[path] = _tsv([("session_id", *_SESSION_COLUMNS), *sessions])
        about = {name: {"Description": meaning} for name, meaning in _SESSION_COLUMNS.items()}
        files[path.with_suffix(".json")] = _json(about)
    return files


def _describe_column(name: str, meaning: str) -> dict[str, Any]:
    entry = {"Description": meaning, "Units": unit_of(name), "Levels": LEVELS.get(name)}
    return {key: value for key, value in entry.items() if value}


def _tsv(rows: Iterable[Iterable[object]]) -> str:
    return table_text(rows, "\t", "n/a")


def psych_ds_files(dataset: Dataset, root: Path) -> dict[Path, str]:
    """Return Psych-DS: CSV files under `data/`, with their variables in schema.org's terms."""
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": dataset.name,
        "description": dataset.description,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "description": meaning}
            | ({"unitText": unit} if (unit := unit_of(name)) else {})
            for name, meaning in dataset.meanings().items()
        ],
    }
    files = {
        root / "dataset_description.json": _json(description),
        root / "README.md": f"{dataset.description}\n",
    }
    if len((people := people_table(dataset)).columns) > 1:
        files[root / "materials" / "participants.csv"] = table_text(people.rows, ",", "")
        files[root / "materials" / "participants.json"] = _json(people.columns)
    records = SharedRecords(dataset.sessions)
    for session in dataset.sessions:
        stored = session.manifest
        keywords = f"subject-{dataset.labels[stored.participant]}_session-{stored.session:02d}"
        log = root / "data" / f"{keywords}{PSYCH_DS_SUFFIX}"
        files[log] = table_text(trial_rows(session), ",", "")
        files[record_path(log)] = _json({RECORD_KEY: records.of(session)})
    return files
