"""Starting and resuming a real session. Nothing is written until the booth has opened."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from experiment.booth.opener import DeviceFlags, OpenBooth, Opener
from experiment.booth.settings import WITHDRAWN_FILE, BoothSettings
from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials, Recording, file_sha256
from experiment.rigs.base import CONTINUE_KEY, ESCAPE_KEY, EscapePressed, Page, Stopped
from experiment.rigs.lab.controls import Controls
from experiment.run.enrolment import Enrolment, new_manifest, software_versions
from experiment.run.forms import ask_consent, ask_group
from experiment.run.loop import Sitting
from experiment.run.observers import Observer
from experiment.run.pauses import Pauses
from experiment.run.screens import FOR_EXPERIMENTER, Screens
from experiment.session.form_answers import unanswered
from experiment.session.judgements import read_judgements, standing_exclusions
from experiment.session.layout import SessionFolder, find_sessions
from experiment.session.reader import read_events, read_manifest
from experiment.session.record import Calibration, Manifest
from experiment.session.writer import SessionWriter, create_session, discard_unused

_STORED_CALIBRATION = (
    "There is no calibration in rig.yaml here, so the session's own is used. It holds only if no "
    "volume control has moved."
)
_OTHER_EQUIPMENT = (
    "This session began with other markers, or another response box, than rig.yaml and --lsl now "
    "give."
)
_OTHER_OUTPUT = "This session began on '{output}', and the sound now goes to another output."


@dataclass(frozen=True)
class SittingOptions:
    settings: BoothSettings
    flags: DeviceFlags
    tell: Callable[[str], None]
    warn: Callable[[str], None]
    controls: Controls = field(default_factory=Controls)


class CancelledError(TwigsnapError):
    """The experimenter read the warnings, and chose not to begin."""


class DeclinedError(CancelledError):
    """The participant did not consent."""


def start_session(
    materials: Materials,
    enrolment: Enrolment,
    data: Path,
    options: SittingOptions,
    warnings: Sequence[str] = (),
    observers: Iterable[Observer] = (),
    enrol_in: Callable[[str], Enrolment] | None = None,
) -> None:
    """The experimenter is shown `warnings`, with those about the materials and the booth.

    Where the participant has yet to say their group, `enrol_in` turns that into the enrolment.
    """
    folder = SessionFolder.of(data, enrolment.participant, enrolment.session)
    if enrolment.visit is None:
        folder.require_new()
    else:
        folder.require_new("Add --resume to go on with it, or give --visit and a new --session.")
    if materials.protocol.groups is None or enrolment.group is not None:
        enrol_in = None
    with _open_booth(materials, options, [*materials.warnings, *warnings]) as booth:
        if enrol_in or (materials.protocol.consent and not enrolment.has_consented):
            _confirm_warnings(booth)
            booth = replace(booth, warnings=())
            enrolment = _admitted(booth, materials, enrolment, enrol_in)
        manifest = new_manifest(
            materials,
            enrolment,
            device=booth.device,
            calibration=booth.calibration,
            equipment=booth.equipment,
        )
        create_session(folder, manifest, materials.recording_paths)
        place = {"cell": enrolment.cell.name, "group": enrolment.group, "visit": enrolment.visit}
        named = ", ".join(f"{kind} {name}" for kind, name in place.items() if name)
        options.tell(f"Running {materials.origin} in {named}, into {folder.path}.")
        try:
            with SessionWriter(folder) as writer:
                _sit(writer, booth, observers)
        except CancelledError:
            discard_unused(folder)
            raise


def _admitted(
    booth: OpenBooth,
    materials: Materials,
    enrolment: Enrolment,
    enrol_in: Callable[[str], Enrolment] | None,
) -> Enrolment:
    """What is asked before the session exists, so that a refusal leaves nothing on the disk."""
    protocol, say = materials.protocol, booth.rig.worded(materials.texts)
    pauses = Pauses(
        booth.rig, Screens(protocol, say, "right", 0), lambda *_, **__: None, lambda: False
    )
    try:
        is_due = protocol.consent and not enrolment.has_consented
        consent = partial(ask_consent, booth.rig, say, protocol.consent)
        if is_due and not pauses.through_holds(consent, "page"):
            raise DeclinedError("The participant did not consent. Nothing was stored.")
        if enrol_in:
            ask = partial(ask_group, booth.rig, say, protocol.intake)
            enrolment = enrol_in(pauses.through_holds(ask, "page"))
    except (EscapePressed, Stopped, KeyboardInterrupt):
        raise CancelledError("Cancelled before it began. Nothing was stored.") from None
    return replace(enrolment, has_consented=bool(protocol.consent))


def resume_session(
    folder: SessionFolder, options: SittingOptions, observers: Iterable[Observer] = ()
) -> None:
    """With the session's own protocol, texts and recordings, whatever config.yaml now says."""
    with SessionWriter(folder) as writer:
        manifest = writer.manifest
        if manifest.in_browser:
            raise TwigsnapError(
                f"{folder.path} was begun in a browser, and can go on only there. Start twigsnap "
                "classroom again, as before."
            )
        if manifest.device is None:
            raise TwigsnapError(f"{folder.path} is simulated, so no person can go on with it.")
        if writer.is_finished:
            raise TwigsnapError(f"{folder.path} is finished. {_instead_of_resuming(writer)}")
        materials = Materials(
            manifest.protocol, manifest.screen_texts, str(folder.manifest), _recordings(writer)
        )
        settings, warnings = _settings_to_resume(options.settings, manifest.device.name, manifest)
        warnings += _exclusion_warnings(writer)
        with _open_booth(materials, replace(options, settings=settings), warnings) as booth:
            _require_same_scale(manifest.calibration, booth, settings.calibration)
            if manifest.device.output not in (None, booth.device.output):
                moved = _OTHER_OUTPUT.format(output=manifest.device.output)
                # A calibration that names no output is accepted for any, but cannot hold for both.
                if booth.calibration and booth.calibration.output is None:
                    raise TwigsnapError(f"{moved} Choose the first again, or calibrate this one.")
                options.warn(moved)
                booth = replace(booth, warnings=(*booth.warnings, moved))
            if manifest.equipment not in (None, booth.equipment):
                options.warn(_OTHER_EQUIPMENT)
                booth = replace(booth, warnings=(*booth.warnings, _OTHER_EQUIPMENT))
            options.tell(f"Resuming {folder.path} {_resuming_point(writer)}.")
            _sit(writer, booth, observers)


def _instead_of_resuming(writer: SessionWriter) -> str:
    for other in reversed(find_sessions(writer.folder.path.parent)):
        if other != writer.folder and all(e.kind != "finished" for e in read_events(other)):
            number = read_manifest(other).session
            return f"Session {number} is not: add --session {number}."
    if writer.manifest.visit:
        return "For another visit, leave out --resume and name it with --visit."
    return "For a repeat visit, give another --session number."


def _exclusion_warnings(writer: SessionWriter) -> list[str]:
    stored, judged = writer.manifest, read_judgements(writer.folder.judgements)
    own = (each for each in judged if each.applies_to(stored.participant, stored.session))
    return [
        f"This session is excluded (“{reason}”), and will not count unless that is undone."
        for reason in standing_exclusions(own).values()
    ]


def _settings_to_resume(
    settings: BoothSettings, device: str, manifest: Manifest
) -> tuple[BoothSettings, list[str]]:
    """With any warning. A calibrated session moves from its own `device` to the calibrated one."""
    calibration, warnings = settings.calibration, []
    if manifest.calibration and calibration:
        device = calibration.device
    elif manifest.calibration and not WITHDRAWN_FILE.exists():
        calibration, warnings = manifest.calibration, [_STORED_CALIBRATION]
    return settings.model_copy(update={"device": device, "calibration": calibration}), warnings


def _resuming_point(writer: SessionWriter) -> str:
    """The writer's records include a trial that was cut off between two of its answers."""
    done, planned = len(writer.records), writer.manifest.planned_trials
    if done < planned:
        return f"at trial {done + 1} of {planned}"
    if unanswered(writer.manifest, writer.events, writer.manifest.protocol.debrief):
        return "at its closing questions"
    return f"to log the answer to trial {done} of {planned}. No trial is left to play"


def _recordings(writer: SessionWriter) -> dict[str, Recording]:
    recordings = {}
    for role, path in writer.recording_paths.items():
        sha256 = writer.manifest.recordings[role]
        if not path.is_file() or file_sha256(path) != sha256:
            raise TwigsnapError(f"{path} is missing or has changed. Put the original back.")
        recordings[role] = Recording(path, sha256)
    return recordings


def _require_same_scale(
    before: Calibration | None, booth: OpenBooth, in_rig_file: Calibration | None
) -> None:
    now, output = booth.calibration, booth.device.output
    # Calibrating moves the volume, even if it was done under another name for the same output.
    is_same_output = in_rig_file is not None and output is not None and in_rig_file.output == output
    if before is not None and now is None:
        raise TwigsnapError(
            f"This session was calibrated, on '{before.device}', and the device now in use is not. "
            "Run twigsnap calibrate, so that the levels stay the same."
        )
    if before is None and (now is not None or is_same_output):
        raise TwigsnapError(
            "This session began with nominal levels, and the new calibration would change them. "
            "To go on as before, restore the volume and move rig.yaml aside."
        )


@contextmanager
def _open_booth(
    materials: Materials, options: SittingOptions, warnings: Sequence[str]
) -> Iterator[OpenBooth]:
    with Opener(options.flags, options.settings) as opener:
        booth = opener.open_all(materials, options.controls)
        booth = replace(booth, warnings=(*warnings, *booth.warnings))
        options.tell(f"Sound: {booth.device.label} at {booth.device.rate_hz} Hz.")
        for each in booth.warnings:
            options.warn(each)
        yield booth


def _confirm_warnings(booth: OpenBooth) -> None:
    """On the screen too, because the window covers the terminal."""
    footer, keys = "Press the space bar to go on, or Esc to cancel", (CONTINUE_KEY, ESCAPE_KEY)
    page = Page(FOR_EXPERIMENTER, "\n".join(booth.warnings), footer, keys=keys, calls="warnings")
    with suppress(Stopped):
        if not booth.warnings or booth.rig.show(page) != ESCAPE_KEY:
            return
    raise CancelledError("Cancelled before it began. Mend what was warned of, and run again.")


def _sit(writer: SessionWriter, booth: OpenBooth, observers: Iterable[Observer]) -> None:
    causes = {"SIGINT": "Ctrl-C", "SIGTERM": "a request to quit", "SIGHUP": "a closed terminal"}
    causes["SIGBREAK"] = "Ctrl-Break"
    known = {
        getattr(signal, name): cause for name, cause in causes.items() if hasattr(signal, name)
    }
    before = {
        number: signal.signal(number, lambda number, _: booth.rig.controls.stop(known[number]))
        for number in known
    }
    try:
        sitting = Sitting(writer, booth.rig, observers)
        _confirm_warnings(booth)
        writer.begin_sitting(
            device=booth.device,
            calibration=booth.calibration,
            versions=software_versions(in_booth=True),
            equipment=booth.equipment,
        )
        sitting.run(booth.device.name)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
