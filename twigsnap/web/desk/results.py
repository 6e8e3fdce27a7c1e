"""The study's report, and its exports."""

import datetime
import io
import zipfile
from itertools import count
from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from analysis.export import export_data
from analysis.importers.list_files import find_lists
from analysis.report.folder import REPORT_NAME
from experiment.protocol.pooling import stored_pooling_key
from experiment.session.walking import walk
from twigsnap.web.apps import send_report_file
from twigsnap.web.commands import run_command
from twigsnap.web.desk.state import DATA, inside, the_desk

pages = Blueprint("results", __name__, url_prefix="/results")

_RESULTS, _EXPORTS = Path("results"), Path("exports")
_FORMATS = {"csv": "CSV, for R or JASP", "bids": "BIDS", "psych-ds": "Psych-DS"}


def send_result(folder: Path, name: str) -> ResponseReturnValue:
    return send_report_file(inside(folder, name))


@pages.get("")
def page() -> str:
    report, entries = _RESULTS / REPORT_NAME, the_desk().roster().entries
    made_s = report.stat().st_mtime if report.is_file() else None
    inputs = filter(Path.is_file, (*walk(DATA).named("*.*"), *find_lists(DATA)))
    logs = (each.stat().st_mtime for each in inputs)
    return render_template(
        "results.html",
        sessions=len(entries),
        protocols=len({stored_pooling_key(e.manifest) for e in entries if not e.manifest.pilot}),
        made=made_s and datetime.datetime.fromtimestamp(made_s),
        is_stale=bool(made_s and made_s < max(logs, default=0)),
        report=url_for(".file", name=REPORT_NAME),
        formats=_FORMATS,
        exports=sorted(each.name for each in _EXPORTS.glob("[!.]*") if each.is_dir()),
    )


@pages.post("")
def analyse() -> ResponseReturnValue:
    desk = the_desk()
    with desk.busy("analysing"):
        warnings = run_command(["analyze", str(DATA), *["--pool"] * ("pool" in request.form)])
    desk.tell("done", "The report is ready.")
    desk.tell("warning", *warnings)
    return redirect(url_for(".page"), 303)


@pages.get("/files/<path:name>")
def file(name: str) -> ResponseReturnValue:
    return send_result(_RESULTS, name)


@pages.post("/export")
def export() -> ResponseReturnValue:
    desk, name = the_desk(), request.form["format"]
    if name not in _FORMATS:
        abort(400)
    with desk.busy("exporting"):
        folders = (inside(_EXPORTS, f"{name}-{number}") for number in count(1))
        out = next(each for each in folders if not each.exists())
        exported = export_data(DATA, name, out)
    units = f"{exported.count} {exported.unit}{'s' * (exported.count != 1)}"
    desk.tell("done", " ".join([f"Wrote {units} to {out}.", *exported.remarks]))
    desk.tell("warning", *exported.warnings)
    return redirect(url_for(".page"), 303)


@pages.get("/exports/<name>.zip")
def zipped(name: str) -> ResponseReturnValue:
    if not (folder := inside(_EXPORTS, name)).is_dir():
        abort(404)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in filter(Path.is_file, sorted(folder.rglob("*"))):
            archive.write(inside(_EXPORTS, own := str(path.relative_to(_EXPORTS))), own)
    content.seek(0)
    return send_file(content, as_attachment=True, download_name=f"{name}.zip")
