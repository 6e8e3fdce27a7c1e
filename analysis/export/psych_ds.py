"""Psych-DS: CSV files under `data/`, and their variables described in schema.org's terms."""

from pathlib import Path

from analysis.export.dataset import Dataset, json_text, table_text, trial_rows, unit_of
from analysis.export.people import people_table
from analysis.export.shared_record import SharedRecords
from analysis.importers.sessions.exports import PSYCH_DS_SUFFIX, RECORD_KEY, record_path


def psych_ds_files(dataset: Dataset, root: Path) -> dict[Path, str]:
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
        root / "dataset_description.json": json_text(description),
        root / "README.md": f"{dataset.description}\n",
    }
    if len((people := people_table(dataset)).about) > 1:
        files[root / "materials" / "participants.csv"] = table_text(people.rows, ",", "")
        files[root / "materials" / "participants.json"] = json_text(people.about)
    records = SharedRecords(dataset.sessions)
    for session in dataset.sessions:
        stored = session.manifest
        keywords = f"subject-{dataset.labels[stored.participant]}_session-{stored.session:02d}"
        log = root / "data" / f"{keywords}{PSYCH_DS_SUFFIX}"
        files[log] = table_text(trial_rows(session), ",", "")
        files[record_path(log)] = json_text({RECORD_KEY: records.of(session)})
    return files
