"""The roster, with notes, exclusions, payments, and withdrawing or renaming someone."""

import io
from decimal import Decimal
from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from analysis.io.writing import table_bytes
from analysis.progress.judging import record_judgement
from analysis.progress.roster import Roster
from experiment.errors import TwigsnapError
from experiment.session.amendment import Amendment, unfinished_amendment
from experiment.session.judgements import Kind, standing_exclusions
from experiment.session.layout import SessionFolder
from twigsnap.amending.renaming import plan_renaming
from twigsnap.amending.withdrawing import plan_withdrawal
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
    rows, shared = roster.table().to_dict("records"), _shared_folders(roster)
    owed: dict[tuple[str, str, str], Decimal] = {}
    totals: dict[str, Decimal] = {}
    for row, entry in zip(rows, roster.entries, strict=True):
        row["folder"] = shared.get(entry.session.origin, "")
        if not row["simulated"]:
            amount, currency = Decimal(f"{row['bonus']:.2f}"), row["currency"]
            who = row["participant"], row["folder"], currency
            owed[who] = owed.get(who, 0) + amount
            totals[currency] = totals.get(currency, 0) + amount
    exclusions = {
        (entry.manifest.participant, session, shared.get(entry.session.origin, "")): reason
        for entry in roster.entries
        for session, reason in standing_exclusions(entry.session.judgements).items()
    }
    ids = {row["participant"] for row in rows}
    ids |= {path.parent.name.removeprefix("sub-") for path, _ in roster.unread}
    return render_template(
        "people.html",
        roster=roster,
        rows=rows,
        owed=owed,
        totals=totals,
        exclusions=exclusions,
        folders=sorted({*shared.values()}),
        ids=sorted(ids),
        unfinished=_unfinished(roster),
    )


def _unfinished(roster: Roster) -> list[Amendment]:
    marks = (unfinished_amendment(SessionFolder(path)) for path, _ in roster.unread)
    return sorted(
        {Amendment(e.command, e.data) for e in marks if e and e.data.is_relative_to(DATA)}
    )


def _shared_folders(roster: Roster) -> dict[Path, str]:
    """Return the booth's folder of each session whose ID two people have."""
    homes: dict[str, set[Path]] = {}
    for entry in roster.entries:
        homes.setdefault(entry.manifest.participant, set()).add(entry.session.person_folder)
    shared = (e.session for e in roster.entries if len(homes[e.manifest.participant]) > 1)
    return {each.origin: str(each.origin.parent.parent) for each in shared}


def _chosen_folder() -> Path:
    """Return the data folder, or the booth's that was chosen to tell two people apart."""
    if not (chosen := request.values.get("folder", "")):
        return DATA
    roster = the_desk().roster()
    offered = [DATA, *_shared_folders(roster).values(), *(e.data for e in _unfinished(roster))]
    if chosen not in map(str, offered):
        raise TwigsnapError("TODO", "That folder no longer has such a person. Nothing was done.")
    return Path(chosen)


@pages.post("/judge")
def judge() -> ResponseReturnValue:
    """`whom` is an ID, with a session's number after a slash if it is that session alone."""
    who, _, session = request.form["whom"].partition("/")
    kind = next((each for each in _DONE if each == request.form["kind"]), None)
    if kind is None or not (session or "1").isdecimal():
        abort(400)
    number = int(session[:9]) if session else None
    record_judgement(_chosen_folder(), who, number, kind, request.form.get("text", ""))
    the_desk().tell("done", _DONE[kind].format(f"{who}'s session {session}" if session else who))
    return redirect(url_for("watch.page" if "afterwards" in request.form else ".page"), 303)


@pages.post("/rename")
def rename() -> ResponseReturnValue:
    desk, old, new = the_desk(), request.form["id"], request.form["new"].strip()
    with desk.busy("changing an ID"):
        plan = plan_renaming(_chosen_folder(), old, new)
        plan.carry_out()
    desk.tell("done", "\n".join([f"{old} is now {new}. These steps were taken:", *plan.changes]))
    desk.tell("warning", *plan.warnings)
    return redirect(url_for(".page"), 303)


@pages.get("/withdraw")
def confirm_withdrawal() -> ResponseReturnValue:
    who = request.args["id"]
    try:
        plan = plan_withdrawal(_chosen_folder(), who)
    except TwigsnapError as error:
        the_desk().tell("error", str(error))
        return redirect(url_for(".page"), 303)
    if not plan.changes:
        the_desk().tell("done", f"{who} has been withdrawn.")
        return redirect(url_for(".page"), 303)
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
    desk.tell("done", f"{who} is withdrawn.")
    desk.tell("warning", *plan.warnings)
    return redirect(url_for(".page"), 303)


@pages.get("/payments.csv")
def payments() -> ResponseReturnValue:
    content = io.BytesIO(table_bytes(the_desk().roster().table_with_unread()))
    return send_file(content, as_attachment=True, download_name="payments.csv")
