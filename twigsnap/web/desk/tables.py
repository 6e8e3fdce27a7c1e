"""Another lab's table: its columns picked from lists, and the command that they amount to."""

import hashlib
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from werkzeug.utils import secure_filename

from analysis.importers.flags import (
    REPEATING_FLAGS,
    VALUE_FLAGS,
    Columns,
    needed_flags,
    typed,
)
from analysis.importers.foreign import read_table
from analysis.importers.level_order import in_order
from analysis.importers.names import PLAIN_NAMES, likely_names
from analysis.importers.reader import few_values
from analysis.io.limits import MAX_FILE_MB, require_size, unpacked_name
from analysis.io.text_table import TextTable, read_text_table
from analysis.report.first_counts import first_counts
from analysis.report.folder import REPORT_NAME
from experiment.errors import TwigsnapError
from experiment.outputs.ownership import write_new
from twigsnap.web.commands import run_command
from twigsnap.web.desk.results import send_result
from twigsnap.web.desk.state import inside, the_desk

pages = Blueprint("tables", __name__, url_prefix="/tables")

_IMPORTS, _RESULTS = Path("imports"), "results"
# In a form, an empty value means that nothing was chosen.
_EMPTY_CELL = "(empty)"
_MAX_VALUES, _MAX_COLUMNS = 60, 2000


def _table_path(mark: str) -> Path:
    """Each upload has a folder named by its content, so none replaces another."""
    found = [each for each in inside(_IMPORTS, mark).glob("[!.]*") if each.is_file()]
    return inside(_IMPORTS, f"{mark}/{found[0].name}") if found else abort(404)


def _meant(value: str) -> str:
    return "" if value == _EMPTY_CELL else value


def _as_form(flags: Columns) -> dict[str, Any]:
    values = {name: [each or _EMPTY_CELL for each in getattr(flags, name)] for name in VALUE_FLAGS}
    return vars(flags) | values | {"scale": ",".join(flags.scale_words)}


def _flags(form: MultiDict[str, str]) -> Columns:
    given: dict[str, Any] = {}
    for each in fields(Columns):
        chosen = [*form.getlist(each.name), *form.getlist(f"{each.name}_pattern")]
        if values := tuple(dict.fromkeys(map(_meant, filter(None, chosen)))):
            is_list = each.name in REPEATING_FLAGS
            given[each.name] = values if is_list else True if each.default is False else values[0]
    if (column := form.get("where_column")) and (value := form.get("where_value")):
        test = f"{column}{'!=' if form.get('where_test') == '!=' else '='}{_meant(value)}"
        given["where"] = (*given.get("where", ()), test)
    if any("\0" in word for word in Columns(**given).words()):
        abort(400)
    return Columns(**given)


def _command(path: Path, flags: Columns) -> list[str]:
    return ["analyze", str(path), *flags.words(), "--out", str(path.with_name(_RESULTS))]


@lru_cache(maxsize=1)
def _cells(path: Path, expected: frozenset[str], sheet: str | None) -> TextTable:
    return read_text_table(path, expected=expected, sheet=sheet)


@lru_cache(maxsize=1)
def _sheets(path: Path) -> list[str]:
    """Return the file's sheets or tables, which the error for a name that none has lists."""
    try:
        read_text_table(path, expected=likely_names(Columns()), sheet="no such sheet")
    except TwigsnapError as error:
        # The reading itself reports any other error.
        if error.kind == "sheet_needed":
            return list(error.message.facts["names"])
    return []


def _values(table: TextTable | None, columns: Iterable[str | None]) -> list[str]:
    """Those of the first of these columns that the table has."""
    for name in columns:
        if table and name and (column := table.column(name)):
            values = in_order(table.frame[column].unique()[:_MAX_VALUES])
            return [each or _EMPTY_CELL for each in values]
    return []


@pages.get("")
def page() -> str:
    earlier = [each for each in sorted(_IMPORTS.glob("*/[!.]*")) if each.is_file()]
    return render_template("tables.html", earlier=earlier, limit_mb=MAX_FILE_MB)


@pages.post("")
def upload() -> ResponseReturnValue:
    file = request.files["table"]
    content, given = file.read(), Path((file.filename or "").replace("\\", "/"))
    require_size(Path(given.name), len(content))
    if not content:
        raise TwigsnapError("empty_file", "Choose a file that is not empty.")
    inner = unpacked_name(given)
    stem, suffix = (secure_filename(part)[:80] for part in (inner.stem, inner.suffix))
    name = f"{stem.lstrip('-') or 'table'}.{suffix or 'txt'}{'' if inner == given else '.gz'}"
    mark = hashlib.sha256(name.encode() + content).hexdigest()[:10]
    if not (path := inside(_IMPORTS, f"{mark}/{name}")).exists():
        write_new({path: content})
    return redirect(url_for(".table", mark=mark), 303)


@pages.get("/<mark>")
def table(mark: str) -> str:
    path, flags, cells = _table_path(mark), _flags(request.args), None
    shown: dict[str, Any] = {"data": None, "problem": "", "missing": (), "sheets": []}
    try:
        shown["sheets"] = _sheets(path.absolute())
        cells = _cells(path.absolute(), frozenset(likely_names(flags)), flags.sheet)
        shown["data"] = read_table(path, flags)
        shown["counts"] = list(first_counts(shown["data"]))
    except TwigsnapError as error:
        shown["problem"], shown["missing"] = error.message, needed_flags(error.message)
    where_column = request.args.get("where_column", "")
    return render_template(
        "table.html",
        mark=mark,
        path=path,
        flags=_as_form(flags),
        columns=list(filter(None, cells.frame.columns))[:_MAX_COLUMNS] if cells else [],
        few_values=few_values(cells) if cells else {},
        stimuli=_values(cells, [flags.stimulus, *PLAIN_NAMES["stimulus"]]),
        answers=_values(cells, [flags.response, *PLAIN_NAMES["response"]]),
        where_column="" if request.args.get("where_value") else where_column,
        where_values=[] if request.args.get("where_value") else _values(cells, [where_column]),
        command=typed(["twigsnap", *_command(path, flags)]),
        **shown,
    )


@pages.post("/<mark>")
def analyse(mark: str) -> ResponseReturnValue:
    with the_desk().busy("analysing"):
        inside(_IMPORTS, f"{mark}/{_RESULTS}")
        run_command(_command(_table_path(mark), _flags(request.form)))
    return redirect(url_for(".file", mark=mark, name=REPORT_NAME), 303)


@pages.get("/<mark>/results/<path:name>")
def file(mark: str, name: str) -> ResponseReturnValue:
    return send_result(_IMPORTS, f"{mark}/{_RESULTS}/{name}")
