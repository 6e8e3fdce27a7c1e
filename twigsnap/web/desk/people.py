"""The roster, with notes, exclusions and payments."""

import io
from decimal import Decimal

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from analysis.data.writing import table_bytes
from analysis.judging import record_judgement
from experiment.session.judgements import Kind, standing_exclusions
from twigsnap.web.desk.state import DATA, the_desk

pages = Blueprint("people", __name__, url_prefix="/people")

_DONE: dict[Kind, str] = {
    "note": "The note on {} is saved.",
    "exclude": "{} is excluded. No data were touched.",
    "undo": "The exclusion of {} is undone.",
}


@pages.get("")
def page() -> str:
    roster = the_desk().roster()
    rows = roster.table().to_dict("records")
    owed: dict[tuple[str, str], Decimal] = {}
    totals: dict[str, Decimal] = {}
    for row in (each for each in rows if not each["simulated"]):
        who, amount = (row["participant"], row["currency"]), Decimal(f"{row['bonus']:.2f}")
        owed[who] = owed.get(who, 0) + amount
        totals[who[1]] = totals.get(who[1], 0) + amount
    exclusions = {
        (entry.manifest.participant, session): reason
        for entry in roster.entries
        for session, reason in standing_exclusions(entry.session.judgements).items()
    }
    return render_template(
        "people.html", roster=roster, rows=rows, owed=owed, totals=totals, exclusions=exclusions
    )


@pages.post("/judge")
def judge() -> ResponseReturnValue:
    """`whom` is an ID, with a session's number after a slash if it is that session alone."""
    who, _, session = request.form["whom"].partition("/")
    kind = next((each for each in _DONE if each == request.form["kind"]), None)
    if kind is None or not (session or "1").isdecimal():
        abort(400)
    number = int(session[:9]) if session else None
    record_judgement(DATA, who, number, kind, request.form.get("text", ""))
    the_desk().tell("done", _DONE[kind].format(f"{who}'s session {session}" if session else who))
    return redirect(url_for("watch.page" if "afterwards" in request.form else ".page"), 303)


@pages.get("/payments.csv")
def payments() -> ResponseReturnValue:
    content = io.BytesIO(table_bytes(the_desk().roster().table_with_unread()))
    return send_file(content, as_attachment=True, download_name="payments.csv")
