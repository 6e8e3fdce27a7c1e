"""Starting and resuming a real session. Nothing is written until the booth has opened."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from experiment.booth.calibration import standing_calibrations
from experiment.booth.gain import CALIBRATE, Gain, calibrated_gain, nominal_gain, volume_moved
from experiment.booth.opener import DeviceFlags, GainRule, OpenBooth, Opener
from experiment.booth.settings import BoothSettings
from experiment.errors import Message, Remedy, TwigsnapError
from experiment.protocol.loading import Materials, Recording, file_sha256
from experiment.rigs.base import CONTINUE_KEY, ESCAPE_KEY, EscapePressed, Page, Stopped
from experiment.rigs.lab.controls import Controls
from experiment.run.enrolment import Enrolment, new_manifest, software_versions
from experiment.run.forms import ask_consent, ask_group
from experiment.run.loop import Sitting
from experiment.run.observers import Observer
from experiment.run.pauses import Pauses
from experiment.run.screens import FOR_EXPERIMENTER, Screens
from experiment.session.equipment import Volume
from experiment.session.events import starting_volume, unanswered
from experiment.session.judgements import judgements_of, standing_exclusions
from experiment.session.layout import SessionFolder, find_sessions
from experiment.session.reader import read_events, read_manifest
from experiment.session.record import Calibration, Device
from experiment.session.writer import SessionWriter, create_session, discard_unused

_STORED_CALIBRATION = Message(
    "stored_calibration",
    "This computer has no calibration for the device, so the session's own is used. It holds only "
    "if no knob has been turned.",
)
_OTHER_EQUIPMENT = Message(
    "other_equipment",
    "This session began with other markers, or another response box, than are now in use.",
    Remedy("command_line", "Check rig.yaml and --lsl."),
)


@dataclass(frozen=True)
class SittingOptions:
    """What a sitting takes from the command line and rig.yaml, and how it speaks to them."""

    settings: BoothSettings
    flags: DeviceFlags
    tell: Callable[[str], None]
    warn: Callable[[Message], None]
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
    warnings: Sequence[Message] = (),
    observers: Iterable[Observer] = (),
    enrol_in: Callable[[str], Enrolment] | None = None,
) -> None:
    """Open the booth, ask for consent, create the session, and sit it.

    The experimenter is shown `warnings`, with those about the materials and the booth. Where the
    participant has yet to say their group, `enrol_in` turns that into the enrolment.
    """
    folder = SessionFolder.of(data, enrolment.participant, enrolment.session)
    folder.require_new(has_visits=enrolment.visit is not None)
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
            calibration=booth.gain.calibration,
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
    """Ask for consent and the group before the session exists, so a refusal stores nothing."""
    protocol, say = materials.protocol, booth.rig.worded(materials.texts)
    pauses = Pauses(
        booth.rig, Screens(protocol, say, "right", 0), lambda *_, **__: None, lambda: False
    )
    try:
        is_due = protocol.consent and not enrolment.has_consented
        consent = partial(ask_consent, booth.rig, say, protocol.consent)
        if is_due and not pauses.through_holds(consent, "page"):
            raise DeclinedError("declined", "The participant did not consent. Nothing was stored.")
        if enrol_in:
            ask = partial(ask_group, booth.rig, say, protocol.intake)
            enrolment = enrol_in(pauses.through_holds(ask, "page"))
    except (EscapePressed, Stopped, KeyboardInterrupt):
        raise CancelledError(
            "cancelled", "Cancelled before it began. Nothing was stored."
        ) from None
    return replace(enrolment, has_consented=bool(protocol.consent))


def resume_session(
    folder: SessionFolder, options: SittingOptions, observers: Iterable[Observer] = ()
) -> None:
    """Go on with a session, under its own protocol, texts and recordings, and not config.yaml's."""
    with SessionWriter(folder) as writer:
        manifest = writer.manifest
        if manifest.in_browser:
            raise TwigsnapError(
                "begun_in_browser",
                f"{folder.path} was begun in a browser, and can go on only there.",
                Remedy("command_line", "Start twigsnap classroom again, as before."),
            )
        if manifest.device is None:
            raise TwigsnapError(
                "session_simulated", f"{folder.path} is simulated, so no person can go on with it."
            )
        if writer.is_finished:
            raise TwigsnapError(
                "session_finished", f"{folder.path} is finished.", _instead_of_resuming(writer)
            )
        materials = Materials(
            manifest.protocol, manifest.screen_texts, str(folder.manifest), _recordings(writer)
        )
        standing = standing_calibrations(manifest.calibration, options.settings.calibration)
        device = manifest.device.name
        # If its own calibration is void, a calibrated session moves to a calibrated device.
        is_void = all(made.device.strip() != device.strip() for made in standing)
        if manifest.calibration and standing and is_void:
            device = standing[0].device
        settings = options.settings.model_copy(update={"device": device})
        rule = partial(_gain_to_resume, writer, settings, standing)
        warnings = _exclusion_warnings(writer)
        with _open_booth(materials, replace(options, settings=settings), warnings, rule) as booth:
            if manifest.device.output not in (None, booth.device.output):
                began_on = manifest.device.output
                problem = f"This session began on '{began_on}', and now has another sound output."
                moved = Message("other_output", problem, output=began_on)
                # A calibration that names no output is accepted for any, but cannot hold for both.
                if booth.gain.calibration and booth.gain.calibration.output is None:
                    problem += " Choose the first again, or calibrate this one."
                    raise TwigsnapError("other_output", problem, output=began_on)
                options.warn(moved)
                booth = replace(booth, warnings=(*booth.warnings, moved))
            if manifest.equipment not in (None, booth.equipment):
                options.warn(_OTHER_EQUIPMENT)
                booth = replace(booth, warnings=(*booth.warnings, _OTHER_EQUIPMENT))
            options.tell(f"Resuming {folder.path} {_resuming_point(writer)}.")
            _sit(writer, booth, observers)


def _instead_of_resuming(writer: SessionWriter) -> Remedy:
    """Return what someone who asked to resume a finished session may have meant."""
    who: dict[str, object] = {"participant": writer.manifest.participant}
    for other in reversed(find_sessions(writer.folder.path.parent)):
        if other != writer.folder and all(event.kind != "finished" for event in read_events(other)):
            number = read_manifest(other).session
            advice = f"Session {number} is not: add --session {number}."
            return Remedy("resume", advice, who | {"session": number})
    if writer.manifest.visit:
        return Remedy(
            "command_line", "For another visit, leave out --resume and name it with --visit."
        )
    return Remedy("new_session", "For a repeat visit, give another --session number.", who)


def _exclusion_warnings(writer: SessionWriter) -> list[Message]:
    judgements = judgements_of(writer.folder, writer.manifest)
    return [
        Message(
            "session_excluded",
            f"This session is excluded (“{reason}”), and will not count unless that is undone.",
        )
        for reason in standing_exclusions(judgements).values()
    ]


def _gain_to_resume(
    writer: SessionWriter,
    settings: BoothSettings,
    standing: Sequence[Calibration],
    materials: Materials,
    device: Device,
    volume: Volume | None,
) -> Gain:
    """Return the gain at which the session's levels mean what they did when it began."""
    before, began_on = writer.manifest.calibration, writer.manifest.device
    is_same = began_on and (began_on.output or began_on.name) == (device.output or device.name)
    began_at = starting_volume(writer.events) if writer.records and is_same else None
    if before is None:
        return nominal_gain(materials, device, volume, standing, began_at)
    gain = calibrated_gain(materials, device, volume, standing)
    if gain.calibration is None:
        raise TwigsnapError(
            "calibration_lost",
            f"This session was calibrated, on '{before.device}', and the device now in use is not, "
            "so its levels would change.",
            CALIBRATE,
        )
    # A calibration that records no volume is held to the one that the session had.
    is_unchecked = gain.calibration == before and before.volume is None
    if is_unchecked and began_at and volume and not volume.matches(began_at):
        raise volume_moved(volume, began_at)
    if gain.calibration not in settings.calibrations():
        return replace(gain, warnings=(_STORED_CALIBRATION, *gain.warnings))
    return gain


def _resuming_point(writer: SessionWriter) -> str:
    """Say where the session goes on. Its records include a trial cut off between two answers."""
    done, planned = len(writer.records), writer.manifest.planned_trials
    if done < planned:
        return f"at trial {done + 1} of {planned}"
    if unanswered(writer.manifest, writer.events, writer.manifest.protocol.debrief):
        return "at its closing questions"
    return f"to log the answer to trial {done} of {planned}. No trial is left to play"


def _recordings(writer: SessionWriter) -> dict[str, Recording]:
    """Return the session's copies of its recordings, and refuse any that has changed."""
    recordings = {}
    for role, path in writer.recording_paths.items():
        sha256 = writer.manifest.recordings[role]
        if not path.is_file() or file_sha256(path) != sha256:
            raise TwigsnapError(
                "recording_changed",
                f"{path} is missing or has changed. Put the original back.",
                role=role,
            )
        recordings[role] = Recording(path, sha256)
    return recordings


@contextmanager
def _open_booth(
    materials: Materials,
    options: SittingOptions,
    warnings: Sequence[Message],
    rule: GainRule | None = None,
) -> Iterator[OpenBooth]:
    with Opener(options.flags, options.settings) as opener:
        booth = opener.open_all(materials, options.controls, rule)
        booth = replace(booth, warnings=(*warnings, *booth.warnings))
        options.tell(f"Sound: {booth.device.label} at {booth.device.rate_hz} Hz.")
        for warning in booth.warnings:
            options.warn(warning)
        yield booth


def warnings_page(warnings: Sequence[Message], controls: Controls) -> Page:
    """Return the warnings as a page, since the window covers the terminal.

    It gives their commands and flags too, unless the experimenter has a desk's buttons instead.
    """
    body = "\n".join(warning.problem if controls.is_from_desk else warning for warning in warnings)
    footer, keys = "Press the space bar to go on, or Esc to cancel", (CONTINUE_KEY, ESCAPE_KEY)
    return Page(FOR_EXPERIMENTER, body, footer, keys=keys, calls="warnings")


def _confirm_warnings(booth: OpenBooth) -> None:
    """Show any warnings in the window, and let Escape cancel."""
    page = warnings_page(booth.warnings, booth.rig.controls)
    with suppress(Stopped):
        if not booth.warnings or booth.rig.show(page) != ESCAPE_KEY:
            return
    raise CancelledError(
        "cancelled", "Cancelled before it began. Mend what was warned of, and run again."
    )


def _sit(writer: SessionWriter, booth: OpenBooth, observers: Iterable[Observer]) -> None:
    """Run the sitting, with the system's signals turned into an orderly stop."""
    causes = {"SIGINT": "Ctrl-C", "SIGTERM": "a request to quit", "SIGHUP": "a closed terminal"}
    causes["SIGBREAK"] = "Ctrl-Break"
    known = {getattr(signal, name): causes[name] for name in causes if hasattr(signal, name)}
    before = {
        number: signal.signal(number, lambda number, _: booth.rig.controls.stop(known[number]))
        for number in known
    }
    try:
        sitting = Sitting(writer, booth.rig, observers)
        _confirm_warnings(booth)
        writer.begin_sitting(
            device=booth.device,
            calibration=booth.gain.calibration,
            full_scale_db=booth.gain.sounds.ear_scales_db,
            versions=software_versions(in_booth=True),
            equipment=booth.equipment,
        )
        sitting.run(booth.device.name)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
