"""The booth: its devices, its calibration and its check."""

import multiprocessing
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from experiment import disk
from experiment.booth import settings
from experiment.booth.calibration import parse_reading
from experiment.booth.meter_run import MeterRun
from experiment.booth.opener import DeviceFlags, require_psychopy
from experiment.booth.preflight import CheckResult, Preflight
from experiment.booth.settings import RIG_FILE, BoothSettings
from experiment.errors import TwigsnapError
from experiment.protocol.yaml_file import parse_yaml
from experiment.rigs.base import SoundError
from experiment.rigs.lab.peripherals import port_names
from experiment.rigs.lab.speaker import Speaker
from twigsnap.web.desk.settings_form import FormField, changed_content, require_current, version_of
from twigsnap.web.desk.state import DATA, go_to, the_desk

pages = Blueprint("booth", __name__, url_prefix="/booth")

# The noise ends by itself if the page is abandoned.
_PATIENCE_S = 300
_SETTINGS = {
    "Sound and screen": {"device": "Sound device", "screen": "Participant's monitor"},
    "Markers": {
        "markers.lsl": "Lab Streaming Layer",
        "markers.port": "Trigger box's port",
        "markers.baud": "Its baud rate",
    },
    "Response box": {
        "response_box.keys": "Its keys, if it acts as a keyboard",
        "response_box.port": "Or its serial port",
        "response_box.baud": "Its baud rate",
        "response_box.bytes": "Its buttons' bytes",
    },
}


def _fields(booth: BoothSettings) -> dict[str, list[FormField]]:
    return {
        heading: [FormField.of(booth, name, label) for name, label in labels.items()]
        for heading, labels in _SETTINGS.items()
    }


def _sound_devices() -> list[str]:
    try:
        require_psychopy()
        with Speaker() as speaker:
            return speaker.names
    except TwigsnapError as error:
        the_desk().warn(error.message)
        return []


@pages.get("")
def page(typed: Mapping[str, str] | None = None) -> str:
    """Show the booth, or a calibration's next step. `typed` is a form that was refused."""
    desk = the_desk()
    if desk.is_calibrating:
        return render_template("calibrating.html", run=desk.meter_run)
    try:
        booth = settings.load_booth()
        calibration = booth.usual_calibration()
    except TwigsnapError as error:
        booth, calibration = settings.booth_to_calibrate(), None
        desk.fail(error.message)
    sections = _fields(booth)
    devices = list(dict.fromkeys([booth.device or "", *_sound_devices()]))
    first = sections["Sound and screen"]
    first[0] = replace(first[0], choices=devices, about="")
    return render_template(
        "booth.html",
        booth=booth,
        calibration=calibration,
        devices=devices,
        ports=port_names(),
        sections=sections,
        typed=typed or {},
        version=version_of(RIG_FILE),
    )


@pages.post("")
def save() -> ResponseReturnValue:
    require_current(RIG_FILE, request.form)
    desk = the_desk()
    fields = [field for row in _fields(settings.load_booth()).values() for field in row]
    try:
        if content := changed_content(RIG_FILE, fields, request.form):
            settings.booth_in(parse_yaml(content, RIG_FILE))
            disk.replace(RIG_FILE, content)
            desk.checked = []
    except TwigsnapError as error:
        desk.refuse_to_save(error.message)
        return page(request.form), 400
    desk.confirm(f"Saved {RIG_FILE}. Check the booth." if content else "Nothing was changed.")
    return go_to()


def _preflight() -> list[CheckResult]:
    return list(Preflight(None, None, DATA, DeviceFlags()).results())


@pages.post("/check")
def check() -> ResponseReturnValue:
    desk, spawn = the_desk(), multiprocessing.get_context("spawn")
    # A window needs a main thread, and a driver may crash whatever opens one.
    with desk.busy("checking the booth"), ProcessPoolExecutor(1, spawn) as apart:
        try:
            desk.checked = apart.submit(_preflight).result()
        except BrokenProcessPool as error:
            raise TwigsnapError(
                "check_crashed", "A driver crashed the check. Restart the computer."
            ) from error
    return go_to()


@pages.post("/calibration")
def begin() -> ResponseReturnValue:
    """Open the sound device for a calibration. No noise plays yet."""
    desk, form = the_desk(), request.form
    with desk.busy("calibrating"):
        if not desk.is_calibrating:
            run = MeterRun(form.get("device") or None, "each_ear" in form, patience_s=_PATIENCE_S)
            run.headphones, run.meter = form.get("headphones", ""), form.get("meter", "")
            desk.meter_run = run
            desk.warn(*run.warnings)
    return go_to()


@pages.post("/calibration/step")
def step() -> ResponseReturnValue:
    """Start the noise, take a reading or cancel, whichever the form asks."""
    desk, form = the_desk(), request.form
    with desk.busy("calibrating", wait_s=5):
        run, desk.checked = desk.meter_run, []
        if run is None or not run.is_open:
            raise TwigsnapError(
                "calibration_ended", "That calibration has ended. If it was not saved, begin again."
            )
        # A form sent twice must not count as the next step's reading.
        is_awaited = run.is_playing and form.get("taken") == str(len(run.readings_db))
        try:
            if "cancel" in form:
                run.close()
            elif not run.is_playing and "reading" not in form:
                run.play()
            elif is_awaited and "reading" in form and run.take(parse_reading(form["reading"])):
                desk.confirm("The calibration is saved. Now check the booth.")
        except SoundError:
            run.close()
            raise
    return go_to()
