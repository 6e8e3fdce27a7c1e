"""BIDS behavioural data: one `_beh.tsv` a session, with a sidecar that describes every column."""

from importlib import metadata
from pathlib import Path
from typing import Any

from analysis.data.exports import BIDS_SUFFIX, RECORD_KEY, record_path, shared_record
from analysis.export.dataset import LEVELS, Dataset, json_text, table_text, trial_rows, unit_of

_BIDS_VERSION = "1.10.0"


def bids_files(dataset: Dataset, root: Path) -> dict[Path, str]:
    description = {
        "Name": dataset.name,
        "BIDSVersion": _BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "twigsnap", "Version": metadata.version("twigsnap")}],
    }
    people = [(f"sub-{label}", name) for name, label in sorted(dataset.labels.items())]
    files = {
        root / "dataset_description.json": json_text(description),
        root / "README": f"{dataset.name}\n\n{dataset.description}\n",
        root / "participants.tsv": _tsv([("participant_id", "twigsnap_id"), *people]),
        root / "participants.json": json_text(
            {"twigsnap_id": {"Description": "The ID as it stands in the trials."}}
        ),
    }
    columns = {name: _column(name, meaning) for name, meaning in dataset.meanings().items()}
    for session in dataset.sessions:
        stored = session.manifest
        subject, visit = f"sub-{dataset.labels[stored.participant]}", f"ses-{stored.session:02d}"
        log = root / subject / visit / "beh" / f"{subject}_{visit}{BIDS_SUFFIX}"
        files[log] = _tsv(trial_rows(session))
        files[record_path(log)] = json_text(
            {
                "TaskName": "twigsnap",
                "TaskDescription": "Auditory signal detection: did the signal source sound?",
                "Instructions": stored.texts["story"],
                **{name: columns[name] for name in stored.columns},
                RECORD_KEY: shared_record(session),
            }
        )
    return files


def _column(name: str, meaning: str) -> dict[str, Any]:
    entry = {"Description": meaning, "Units": unit_of(name), "Levels": LEVELS.get(name)}
    return {key: value for key, value in entry.items() if value}


def _tsv(rows: Any) -> str:
    return table_text(rows, "\t", "n/a")
