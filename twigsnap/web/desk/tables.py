"""Another lab's table: its columns picked from lists, and the command that they amount to."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from werkzeug.utils import secure_filename

from analysis.importers.level_order import in_order
from analysis.importers.tables.flags import (
    REPEATING_FLAGS,
    VALUE_FLAGS,
    Columns,
    needed_flags,
    typed,
)
from analysis.importers.tables.reader import few_values
from analysis.importers.tables.reading import read_table
from analysis.importers.tables.vocabulary import PLAIN_NAMES, likely_names
from analysis.io.limits import MAX_FILE_MB, require_size, unpacked_name
from analysis.io.text_table import TextTable, read_text_table
from analysis.report.first_counts import first_counts
from analysis.report.folder import REPORT_NAME
from experiment.errors import TwigsnapError
from experiment.outputs import write_new
from twigsnap.web.apps import send_report_file
from twigsnap.web.commands import run_command
from twigsnap.web.desk.state import go_to, inside, the_desk

pages = Blueprint("tables", __name__, url_prefix="/tables")

_IMPORTS, _RESULTS = Path("imports"), "results"
# In a form, an empty value means that nothing was chosen.
_EMPTY_CELL = "(empty)"
_MAX_VALUES, _MAX_COLUMNS = 60, 2000


def _table_path(mark: str) -> Path:
    """Return an uploaded file. Each has a folder named by its content, so none replaces another."""
    files = [path for path in inside(_IMPORTS, mark).glob("[!.]*") if path.is_file()]
    return inside(_IMPORTS, f"{mark}/{files[0].name}") if files else abort(404)


def _meant(value: str) -> str:
    return "" if value == _EMPTY_CELL else value


def _as_form(flags: Columns) -> dict[str, Any]:
    """Return the flags as the form's fields show them."""
    values = {
        name: [value or _EMPTY_CELL for value in getattr(flags, name)] for name in VALUE_FLAGS
    }
    return vars(flags) | values | {"scale": ",".join(flags.scale_words)}


def _flags(form: MultiDict[str, str]) -> Columns:
    """Return the flags that a submitted form amounts to."""
    given: dict[str, Any] = {}
    for flag in fields(Columns):
        chosen = [*form.getlist(flag.name), *form.getlist(f"{flag.name}_pattern")]
        if values := tuple(dict.fromkeys(map(_meant, filter(None, chosen)))):
            is_list = flag.name in REPEATING_FLAGS
            given[flag.name] = values if is_list else True if flag.default is False else values[0]
    if (column := form.get("where_column")) and (value := form.get("where_value")):
        test = f"{column}{'!=' if form.get('where_test') == '!=' else '='}{_meant(value)}"
        given["where"] = (*given.get("where", ()), test)
    if any("\0" in word for word in Columns(**given).words()):
        abort(400)
    return Columns(**given)


def _command(path: Path, flags: Columns) -> list[str]:
    return ["analyze", str(path), *flags.words(), "--out", str(path.with_name(_RESULTS))]


def _address_with(mark: str, flags: Columns, changes: Mapping[str, Any]) -> str:
    """Return the address of a table's page, with the changes that a remedy offers."""
    chosen = _as_form(flags.changed(changes))
    query = {name: "on" if value is True else value for name, value in chosen.items() if value}
    return f"{url_for('.table', mark=mark)}?{urlencode(query, doseq=True)}"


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
    """Return the values of the first of these columns that the table has."""
    for name in columns:
        if table and name and (column := table.column(name)):
            values = in_order(table.frame[column].unique()[:_MAX_VALUES])
            return [value or _EMPTY_CELL for value in values]
    return []


@pages.get("")
def page() -> str:
    """Show the place to drop a file, and the earlier uploads."""
    earlier = [path for path in sorted(_IMPORTS.glob("*/[!.]*")) if path.is_file()]
    return render_template("tables.html", earlier=earlier, limit_mb=MAX_FILE_MB)


@pages.post("")
def upload() -> ResponseReturnValue:
    """Keep a copy of the file under a safe name, and go to its page."""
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
    return go_to(".table", mark=mark)


@pages.get("/<mark>")
def table(mark: str) -> str:
    """Show a table's columns, and what the chosen fields make of it."""
    path, flags, cells = _table_path(mark), _flags(request.args), None
    shown: dict[str, Any] = {"data": None, "needed": (), "sheets": []}
    try:
        shown["sheets"] = _sheets(path.absolute())
        cells = _cells(path.absolute(), frozenset(likely_names(flags)), flags.sheet)
        shown["data"] = read_table(path, flags)
        shown["counts"] = list(first_counts(shown["data"]))
    except TwigsnapError as error:
        needed = ("sheet",) if error.kind == "sheet_needed" else needed_flags(error.message)
        shown |= {"data": None, "problem": error.message, "needed": needed}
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
        address_with=partial(_address_with, mark, flags),
        **shown,
    )


@pages.post("/<mark>")
def analyse(mark: str) -> ResponseReturnValue:
    """Run the matching command, and go to its report."""
    with the_desk().busy("analysing"):
        inside(_IMPORTS, f"{mark}/{_RESULTS}")
        run_command(_command(_table_path(mark), _flags(request.form)))
    return go_to(".file", mark=mark, name=REPORT_NAME)


@pages.get("/<mark>/results/<path:name>")
def file(mark: str, name: str) -> ResponseReturnValue:
    return send_report_file(inside(_IMPORTS, f"{mark}/{_RESULTS}/{name}"))
