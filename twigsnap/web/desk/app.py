"""The desk's app: its pages, and the rules that hold on all of them."""

import re
import threading
from pathlib import Path
from typing import Any

from flask import Flask, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from analysis.io.limits import MAX_FILE_BYTES
from experiment.errors import TwigsnapError, explained
from twigsnap.web.apps import new_app
from twigsnap.web.desk import booth, people, results, running, setup, studies, tables, watch
from twigsnap.web.desk.state import Desk, the_desk

# The commands' messages name flags, where the desk has a button.
_IN_DESK_WORDS = {
    r"([Rr])un twigsnap calibrate( --each-ear)?": r"\1un a calibration, under Booth",
    r"Name one with --device, or ": "Choose one under Booth, or ",
    r" To go on, give the same command with --resume\.": "",
    r"Add --resume to go on with it, .*": "Resume it, or change the ID or the session.",
    r"Give (.*)'s group with --group": r"Choose \1's group",
    r"twigsnap check lists them": "Checking the booth lists them",
    r"a new --session number": "a new session number, under More",
    r"Give one, or remove the line": "Give one",
    r"(rig\.yaml holds no .* lines\.) twigsnap init writes an example": r"\1 Delete that file",
    r"--resume asks them": "resuming asks them",
    r'Say why, as in --reason "fire alarm"': "Say why",
    r"To finish it, give this again: twigsnap .*": "Finish it under People.",
    r"with twigsnap rename and their booth's --data": "under People",
    r"Name (one booth's folder|one of those folders) with --data": "Choose one booth's folder",
    r" Check the ID and --data\.": "",
}


def create_desk(root: Path) -> tuple[Flask, Desk]:
    # A little over a table's limit, so that one just past it gets the importers' own message.
    app = new_app(__name__, MAX_FILE_BYTES + 1_000_000)
    desk = app.extensions["desk"] = Desk(root)
    app.jinja_env.globals |= {"desk": desk, "take_messages": _take_messages}
    app.add_template_filter(_in_desk_words, "desk_words")
    for page in (studies, setup, booth, running, watch, people, results, tables):
        app.register_blueprint(page.pages)
    app.add_url_rule("/", "home", lambda: redirect(url_for("running.page")))
    app.add_url_rule("/close", "close", _close, methods=["POST"])
    app.before_request(_admit)
    for kind in (TwigsnapError, OSError):
        app.register_error_handler(kind, _explain)
    return app, desk


def _admit() -> ResponseReturnValue | None:
    desk, is_post = the_desk(), request.method == "POST"
    if request.blueprint is None:
        return None
    if is_post and request.form.get("study", str(desk.study)) != str(desk.study):
        raise TwigsnapError(
            "TODO", "That page was of another study than is open now. Nothing was done."
        )
    if desk.study is None and request.blueprint != "studies":
        return redirect(url_for("studies.page"), 303)
    # A sound would reach the listener, and analysis could cause gaps.
    if request.blueprint != "watch" and desk.is_in_session:
        if is_post and request.blueprint != "running":
            desk.tell("error", "Nothing was done, because a session is running.")
        return redirect(url_for("watch.page"), 303)
    return None


def _explain(error: Exception) -> ResponseReturnValue:
    the_desk().tell("error", explained(error))
    if request.method == "POST":
        is_ours = (request.referrer or "").startswith(request.root_url)
        return redirect(request.referrer if is_ours else url_for("home"), 303)
    return render_template("base.html"), 400


def _take_messages() -> list[Any]:
    desk = the_desk()
    messages, desk.messages = desk.messages, []
    return messages


def _in_desk_words(text: str) -> str:
    for pattern, words in _IN_DESK_WORDS.items():
        text = re.sub(pattern, words, text)
    return text


def _close() -> str:
    threading.Timer(1, the_desk().is_closing.set).start()
    return render_template("closed.html")
