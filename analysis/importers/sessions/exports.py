"""Where an export keeps a session, and the way back from it."""

import datetime
import json
from dataclasses import replace
from pathlib import Path

from analysis.importers.sessions.loading import Session, read_session
from analysis.io.limits import read_bytes
from experiment.errors import TwigsnapError
from experiment.session.integrity import DamagedSessionError
from experiment.session.judgements import Judgement
from experiment.session.reader import parse_manifest
from experiment.session.record import Event

BIDS_SUFFIX, PSYCH_DS_SUFFIX = "_task-twigsnap_beh.tsv", "_task-twigsnap_data.csv"
RECORD_KEY = "TwigsnapSession"


def record_path(log: Path) -> Path:
    """BIDS keeps it in the sidecar. A Psych-DS sidecar may hold only schema.org's terms."""
    if log.name.endswith(BIDS_SUFFIX):
        return log.with_suffix(".json")
    return log.absolute().parents[1] / "materials" / log.name.replace("_data.csv", "_record.json")


def is_exported_log(path: Path) -> bool:
    return path.name.endswith((BIDS_SUFFIX, PSYCH_DS_SUFFIX)) and not path.name.startswith(".")


def load_exported(log: Path) -> Session:
    path = record_path(log)
    content = read_bytes(path)
    try:
        record = json.loads(content)[RECORD_KEY]
        stored = record["manifest"] | {"started": ""}
        if stored["calibration"]:
            stored["calibration"]["date"] = datetime.date.min.isoformat()
        events = [Event.model_validate(event | {"time": ""}) for event in record["events"]]
        left_out, listed = dict(record["rows_left_out"]), dict(record.get("listed", {}))
        judged = tuple(
            Judgement.model_validate(each | {"time": ""}) for each in record.get("judgements", ())
        )
    except (ValueError, KeyError, TypeError) as error:
        raise TwigsnapError(
            "damaged_export", f"{path} is damaged. Export the sessions again.", file=str(path)
        ) from error
    manifest = parse_manifest(json.dumps(stored).encode(), str(path))
    try:
        session = read_session(log, manifest, events, log)
    except DamagedSessionError as error:
        remedy = (
            f"In an export, session.json and events.jsonl are both in {path}. Undo any edit, or "
            "export the sessions again. Failing that, a copy of the table under another name can "
            "still be analysed, unchecked."
        )
        raise DamagedSessionError(log, error.problem, remedy) from error
    home = log.absolute().parents[2] if log.name.endswith(BIDS_SUFFIX) else None
    left_out |= session.left_out
    return replace(session, left_out=left_out, judgements=judged, listed=listed, home=home)
