"""Choosing a study, or making one from a preset."""

import re

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from experiment.errors import TwigsnapError
from experiment.protocol.loading import create_study_folder
from experiment.protocol.presets import PRESETS, PURPOSES, preset
from twigsnap.launcher import write_launcher
from twigsnap.web.desk.state import go_to, the_desk

pages = Blueprint("studies", __name__, url_prefix="/studies")


@pages.get("")
def page() -> str:
    return render_template("studies.html", presets={name: PURPOSES[name] for name in PRESETS})


@pages.post("/open")
def choose() -> ResponseReturnValue:
    desk = the_desk()
    study = {folder.name: folder for folder in desk.shelved()}.get(request.form.get("name", ""))
    if study is None:
        raise TwigsnapError("no_such_study", f"That study is no longer in {desk.root}.")
    with desk.busy("opening a study"):
        desk.open(study)
    return go_to("running.page")


@pages.post("/new")
def make() -> ResponseReturnValue:
    desk, name = the_desk(), request.form.get("name", "").strip()
    if desk.is_shelf and not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise TwigsnapError(
            "unfit_study_name", "Name the study with up to 60 letters, digits, spaces, - and _."
        )
    folder = desk.root / name if desk.is_shelf else desk.root
    if folder.is_symlink():
        raise TwigsnapError(
            "study_is_link", f"{name} is a link to another place. Choose another name."
        )
    with desk.busy("making a study"):
        create_study_folder(folder, preset(request.form.get("preset", "default")))
        launcher = write_launcher(folder)
        desk.open(folder)
    desk.confirm(f"Made the study. Next time, you can double-click {launcher}.")
    return go_to("setup.page")
