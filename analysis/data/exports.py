"""A session as it is shared: its record with nothing that identifies, and the way back."""

import datetime
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis.data.limits import read_bytes
from analysis.data.sessions import Session, read_session
from experiment.errors import TwigsnapError
from experiment.session.form_answers import ANSWER
from experiment.session.integrity import DamagedSessionError
from experiment.session.judgements import Judgement
from experiment.session.reader import PARTLY_ANSWERED, parse_manifest
from experiment.session.record import Event

BIDS_SUFFIX, PSYCH_DS_SUFFIX = "_task-twigsnap_beh.tsv", "_task-twigsnap_data.csv"
RECORD_KEY = "TwigsnapSession"


def record_path(log: Path) -> Path:
    """BIDS keeps it in the sidecar. A Psych-DS sidecar may hold only schema.org's terms."""
    if log.name.endswith(BIDS_SUFFIX):
        return log.with_suffix(".json")
    return log.absolute().parents[1] / "materials" / log.name.replace("_data.csv", "_record.json")


def shared_record(session: Session) -> dict[str, Any]:
    manifest = _anonymous(session.manifest.model_dump(mode="json", exclude={"started"}))
    withheld = {item.name for item in session.manifest.protocol.items if item.is_withheld}
    events = [
        event.model_dump(mode="json", exclude={"time"})
        for event in session.events
        # A trial's first answer is in its row by now.
        if event.kind != PARTLY_ANSWERED
        and not (event.kind == ANSWER and event.details["name"] in withheld)
    ]
    rulings = [e.model_dump(exclude={"time"}) for e in session.judgements if e.kind != "note"]
    extras = {"judgements": rulings, "listed": dict(session.listed)}
    return {
        "manifest": manifest,
        "events": [event | {"details": _anonymous(event["details"])} for event in events],
        "rows_left_out": session.left_out,
        **{name: value for name, value in extras.items() if value},
    }


def _anonymous(values: dict[str, Any]) -> dict[str, Any]:
    """A device is often named after its owner or computer, and an error's message has paths."""
    kept = {key: value for key, value in values.items() if key != "message"}
    if kept.get("device"):
        kept["device"] = kept["device"] | {"name": "", "output": None}
    if kept.get("equipment"):
        # A port's name can hold the box's serial number.
        sections = kept["equipment"].items()
        kept["equipment"] = {k: own | {"port": own.get("port") and "serial"} for k, own in sections}
    if kept.get("calibration"):
        undated = {key: value for key, value in kept["calibration"].items() if key != "date"}
        kept["calibration"] = undated | {"device": "", "output": None}
    return kept


def is_exported_log(path: Path) -> bool:
    return path.name.endswith((BIDS_SUFFIX, PSYCH_DS_SUFFIX)) and not path.name.startswith(".")


def find_exported_logs(root: Path) -> list[Path]:
    return sorted(filter(is_exported_log, root.rglob("*_task-twigsnap_*")))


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
        raise TwigsnapError(f"{path} is damaged. Export the sessions again.") from error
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
