"""People's sessions with the intake answers that a test needs, and their way out."""

import json
from pathlib import Path

import pandas as pd

from analysis.importers.sources import find_sources
from analysis.importers.tables.flags import Columns
from analysis.study.from_sources import read_sample
from experiment.workers import no_progress
from tests.studies import BRIEF, add, disguise_as_real, protocol_of, twigsnap

AGE = {"name": "age", "type": "number", "question": "How old are you?", "min": 1, "max": 110}
PEOPLE_TABLES = {
    "csv": "participants.csv",
    "bids": "participants.tsv",
    "psych-ds": "materials/participants.csv",
}


def asking(*intake, **settings):
    return protocol_of(intake=list(intake), trials=BRIEF | {"two_interval": 0}, **settings)


def sat(data, name, protocol, given=None, **enrolled):
    """Return a person's session, in which these were the answers."""
    folder = disguise_as_real(add(data, name, protocol, **enrolled))
    events = [json.loads(line) for line in folder.events.read_text().splitlines()]
    for details in (event["details"] for event in events if event["kind"] == "answer"):
        details["value"] = (given or {}).get(details["name"], details["value"])
    folder.events.write_text("".join(json.dumps(event) + "\n" for event in events))
    return folder


def sample_of(*paths, pool=False):
    return read_sample(find_sources(list(map(Path, paths))), Columns(), pool, no_progress)


def answers(source, pool=False):
    """Return each ID's answers, which are the same beside each of its sessions."""
    rows = sample_of(source, pool=pool).data.participants
    by_id = {row.id: row.answers for row in rows}
    assert all(row.answers == by_id[row.id] for row in rows)
    return by_id


def warnings(*paths):
    """Return the sample's warnings, by kind."""
    return {warning.kind: warning for warning in sample_of(*paths).warnings}


def exported(data, out):
    """Return the table of people in each format."""
    tables = {}
    for kind, name in PEOPLE_TABLES.items():
        code, _, error = twigsnap("export", data, "--format", kind, "--out", out / kind)
        assert code == 0, error
        tables[kind] = pd.read_csv(out / kind / name, sep="\t" if kind == "bids" else ",")
    return tables
