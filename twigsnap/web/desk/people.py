"""The roster, with notes, exclusions, payments, and withdrawing or renaming someone."""

import io
from decimal import Decimal
from pathlib import Path

from flask import Blueprint, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from analysis.io.writing import table_bytes
from analysis.progress.notes_and_exclusions import record_judgement
from experiment.errors import TwigsnapError
from experiment.session.judgements import Kind, standing_exclusions
from twigsnap.amending.renaming import plan_renaming
from twigsnap.amending.withdrawing import plan_withdrawal
from twigsnap.web.desk.state import DATA, go_to, the_desk

pages = Blueprint("people", __name__, url_prefix="/people")

_DONE: dict[Kind, str] = {
    "note": "The note on {} is saved.",
    "exclude": "{} is excluded. No data were touched.",
    "undo": "The exclusion of {} is undone.",
}


@pages.get("")
def page() -> str:
    roster = the_desk().roster()
    rows, booths = roster.table().to_dict("records"), roster.booths_of_namesakes()
    exclusions = {}
    for row, entry, remarks in zip(rows, roster.entries, roster.remarks(), strict=True):
        booth = booths.get(entry.session.origin, "")
        row |= {"folder": booth, "remarks": remarks}
        for session, reason in standing_exclusions(entry.session.judgements).items():
            exclusions[entry.participant, session, booth] = reason
    owed, totals = roster.owed(), dict[str, Decimal]()
    for payee, amount in owed.items():
        totals[payee.currency] = totals.get(payee.currency, 0) + amount
    return render_template(
        "people.html",
        roster=roster,
        rows=rows,
        owed=owed,
        totals=totals,
        exclusions=exclusions,
        folders=sorted({*booths.values()}),
        ids=sorted(roster.ids),
        unfinished=roster.unfinished_amendments(),
        chosen=f"{request.args.get('participant')}/{request.args.get('session')}",
    )


def _chosen_folder() -> Path:
    """Return the data folder, or the booth's that was chosen to tell two people apart."""
    if not (chosen := request.values.get("folder", "")):
        return DATA
    roster = the_desk().roster()
    unfinished = (amendment.data for amendment in roster.unfinished_amendments())
    if chosen not in map(str, [DATA, *roster.booths_of_namesakes().values(), *unfinished]):
        raise TwigsnapError(
            "no_such_booth", "That folder no longer has such a person. Nothing was done."
        )
    return Path(chosen)


@pages.post("/judge")
def judge() -> ResponseReturnValue:
    """Log a note, exclusion or undoing. `whom` is an ID, or `ID/number` for one session."""
    who, _, session = request.form["whom"].partition("/")
    kind = next((known for known in _DONE if known == request.form["kind"]), None)
    if kind is None or not (session or "1").isdecimal():
        abort(400)
    number = int(session[:9]) if session else None
    record_judgement(_chosen_folder(), who, number, kind, request.form.get("text", ""))
    the_desk().confirm(_DONE[kind].format(f"{who}'s session {session}" if session else who))
    return go_to("watch.page" if "afterwards" in request.form else ".page")


@pages.post("/rename")
def rename() -> ResponseReturnValue:
    desk, old, new = the_desk(), request.form["id"], request.form["new"].strip()
    with desk.busy("changing an ID"):
        plan = plan_renaming(_chosen_folder(), old, new)
        plan.carry_out()
    desk.confirm("\n".join([f"{old} is now {new}. These steps were taken:", *plan.changes]))
    desk.warn(*plan.warnings)
    return go_to()


@pages.get("/withdraw")
def confirm_withdrawal() -> ResponseReturnValue:
    who = request.args["id"]
    try:
        plan = plan_withdrawal(_chosen_folder(), who)
    except TwigsnapError as error:
        the_desk().fail(error.message)
        return go_to()
    if not plan.changes:
        the_desk().confirm(f"{who} has been withdrawn.")
        return go_to()
    return render_template(
        "withdraw.html", who=who, plan=plan, folder=request.args.get("folder", "")
    )


@pages.post("/withdraw")
def withdraw() -> ResponseReturnValue:
    desk, who = the_desk(), request.form["id"]
    with desk.busy("withdrawing someone"):
        plan = plan_withdrawal(_chosen_folder(), who)
        plan.require_unchanged(request.form["agreed"])
        plan.carry_out()
    desk.confirm(f"{who} is withdrawn.")
    desk.warn(*plan.warnings)
    return go_to()


@pages.get("/payments.csv")
def payments() -> ResponseReturnValue:
    content = io.BytesIO(table_bytes(the_desk().roster().table_with_unread()))
    return send_file(content, as_attachment=True, download_name="payments.csv")
