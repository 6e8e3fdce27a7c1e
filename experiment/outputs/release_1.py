"""Recognising the output of release 1, which kept no digests. What it wrote can never change."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from experiment.outputs.listing import ListedFile, digest

_THEORY_DIGEST = "104d2e126690583a1633e9246873358c29d8cf633e220ff0e3e7172bbc81ba0d"
_STATUS_HEADER = (
    rb"participant,session,cell,state,trials,planned_trials,points,bonus,currency,simulated,remarks"
)
_POWER_HEADER = (
    rb"trials,two_interval_trials,participants,studies,shift_power,[\w,]+,seed,simulated"
)
_RESULTS_HEADER = rb"(id,label|measure,condition|test,measure),[\w,]+"
# An editor such as Inkscape saves another opening.
_SVG_START = rb'<\?xml version="1.0" encoding="utf-8" standalone="no"\?>\s+<!DOCTYPE svg .*'
_PATTERNS = {
    ("analyze", ".html"): rb"<!DOCTYPE html>.*<p>Made with twigsnap ",
    ("analyze", ".json"): rb'\{\s+"format": 1,',
    ("analyze", ".txt"): rb".*twigsnap",
    ("analyze", ".svg"): _SVG_START + rb"Matplotlib",
    ("analyze", ".pdf"): rb"%PDF.*/Producer \(Matplotlib",
    ("power", ".svg"): _SVG_START + rb"<!-- Half-width of the 95% interval -->",
    ("power", ".pdf"): rb"%PDF.*/MediaBox \[ 0 0 720 316\.8 \].*/Producer \(Matplotlib",
    # Mono, 48 kHz and 24 bits, under a name that starts with twigsnap.
    ("sounds", ".wav"): rb"RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0\x80\xbb\0\0.{6}\x18\0data",
    ("sounds", ".png"): rb"\x89PNG.*Software\0Matplotlib",
}
_ONE_RUN_S = 60


def wrote(
    command: str, folder: Path, name: str, content: bytes, listed: Sequence[ListedFile]
) -> bool:
    """Whether this is that command's output, with no sign of a change."""
    suffix = Path(name).suffix
    if command == "theory":
        return digest(content) == _THEORY_DIGEST
    if command == "status":
        return _is_table(content, _STATUS_HEADER)
    if command == "analyze" and not _is_of_listed_run(folder, name, listed):
        return False
    if suffix == ".csv":
        return _is_table(content, _POWER_HEADER if command == "power" else _RESULTS_HEADER)
    pattern = _PATTERNS.get((command, suffix))
    return bool(pattern and re.match(pattern, content, re.DOTALL))


def _is_table(content: bytes, header: bytes) -> bool:
    """A spreadsheet that saves the table turns True into TRUE, or into the local word."""
    if not re.match(BOM_UTF8 + header + rb"\r?\n", content):
        return False
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=""))
    # Results leave it empty where the data do not say.
    values = ("True", "False", "") if header == _RESULTS_HEADER else ("True", "False")
    return all(None not in row and row.get("simulated") in values for row in rows)


def _is_of_listed_run(folder: Path, name: str, listed: Sequence[ListedFile]) -> bool:
    """A run's files share a time, so a `methods.txt` that was filled in later stands out."""
    paths = {file.name: folder / file.name for file in listed if not file.digest}
    times_s = {each: path.stat().st_mtime for each, path in paths.items() if path.is_file()}
    return name in times_s and abs(times_s[name] - median(times_s.values())) <= _ONE_RUN_S
