"""A real sitting: open the booth, check the levels, and only then touch the data folder."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from experiment.booth.settings import (
    WITHDRAWN_FILE,
    Booth,
    bluetooth_warning,
    calibration_for,
    full_scale_db,
)
from experiment.errors import TwigsnapError
from experiment.protocol.loading import Materials, Recording, file_sha256
from experiment.rigs.base import CONTINUE_KEY, ESCAPE_KEY, Page
from experiment.rigs.lab import opening
from experiment.rigs.lab.rig import LabRig
from experiment.run.enrolment import Enrolment, new_manifest, software_versions
from experiment.run.loop import Sitting
from experiment.run.screens import FOR_EXPERIMENTER
from experiment.session.layout import SessionFolder
from experiment.session.record import Calibration, Device
from experiment.session.writer import SessionWriter, create_session, discard_unused
from experiment.sound.safety import require_within_limits, safe_sounds

_STORED_CALIBRATION = (
    "There is no calibration in rig.yaml here, so the session's own is used. It holds only if no "
    "volume control has moved."
)
_OTHER_OUTPUT = "This session began on '{output}', and the sound now goes to another output."


@dataclass(frozen=True)
class Setup:
    booth: Booth
    device: str | None
    windowed: bool
    tell: Callable[[str], None]
    warn: Callable[[str], None]
    warnings: tuple[str, ...] = ()
    """For the experimenter, once the booth has opened."""
    screen: int | None = None


class CancelledError(TwigsnapError):
    """The experimenter read the warnings, and chose not to begin."""


@dataclass(frozen=True)
class _OpenBooth:
    rig: LabRig
    device: Device
    calibration: Calibration | None
    warnings: tuple[str, ...]


def start_session(materials: Materials, enrolment: Enrolment, data: Path, setup: Setup) -> None:
    folder = SessionFolder.of(data, enrolment.participant, enrolment.session)
    folder.require_new()
    with _open_booth(materials, setup, setup.device or setup.booth.device) as booth:
        manifest = new_manifest(
            materials, enrolment, device=booth.device, calibration=booth.calibration
        )
        create_session(folder, manifest, materials.recording_paths)
        setup.tell(f"Running {materials.origin} in cell {enrolment.cell.name}, into {folder.path}.")
        try:
            with SessionWriter(folder) as writer:
                _sit(writer, booth)
        except CancelledError:
            discard_unused(folder)
            raise


def resume_session(folder: SessionFolder, setup: Setup) -> None:
    """With the session's own protocol, texts and recordings, whatever config.yaml now says."""
    with SessionWriter(folder) as writer:
        manifest, done = writer.manifest, len(writer.records)
        if manifest.device is None:
            raise TwigsnapError(f"{folder.path} is simulated, so no person can go on with it.")
        if writer.is_finished:
            raise TwigsnapError(
                f"{folder.path} is finished. For a repeat visit, give another --session number."
            )
        materials = Materials(
            manifest.protocol, manifest.screen_texts, str(folder.manifest), _recordings(writer)
        )
        device = manifest.device.name
        if manifest.calibration and setup.booth.calibration:
            device = setup.booth.calibration.device
        elif manifest.calibration and not WITHDRAWN_FILE.exists():
            warnings = (*setup.warnings, _STORED_CALIBRATION)
            stored = setup.booth.model_copy(update={"calibration": manifest.calibration})
            setup = replace(setup, booth=stored, warnings=warnings)
        with _open_booth(materials, setup, setup.device or device) as booth:
            _require_same_scale(manifest.calibration, booth, setup.booth.calibration)
            if manifest.device.output not in (None, booth.device.output):
                moved = _OTHER_OUTPUT.format(output=manifest.device.output)
                # A calibration that names no output is accepted for any, but cannot hold for both.
                if booth.calibration and booth.calibration.output is None:
                    raise TwigsnapError(f"{moved} Choose the first again, or calibrate this one.")
                setup.warn(moved)
                booth = replace(booth, warnings=(*booth.warnings, moved))
            setup.tell(f"Resuming {folder.path} at trial {done + 1} of {manifest.planned_trials}.")
            _sit(writer, booth)


def _recordings(writer: SessionWriter) -> dict[str, Recording]:
    recordings = {}
    for role, path in writer.recording_paths.items():
        sha256 = writer.manifest.recordings[role]
        if not path.is_file() or file_sha256(path) != sha256:
            raise TwigsnapError(f"{path} is missing or has changed. Put the original back.")
        recordings[role] = Recording(path, sha256)
    return recordings


def _require_same_scale(
    before: Calibration | None, booth: _OpenBooth, in_rig_file: Calibration | None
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
def _open_booth(materials: Materials, setup: Setup, device: str | None) -> Iterator[_OpenBooth]:
    protocol = materials.protocol
    require_within_limits(materials)
    opening.require_psychopy()
    opening.require_display()
    typesetter = opening.typesetter_for(protocol, materials.texts)
    with opening.open_speaker() as speaker:
        found = speaker.open(device)
        calibration, warning = calibration_for(
            setup.booth, found.name, protocol.safety, found.output
        )
        sounds = safe_sounds(materials, found.rate_hz, full_scale_db(calibration))
        screen = setup.booth.screen if setup.screen is None else setup.screen
        with opening.open_window(typesetter, setup.windowed, screen) as window:
            setup.tell(f"Sound: {found.label} at {found.rate_hz} Hz.")
            warnings = (*setup.warnings, *filter(None, (warning, bluetooth_warning(found.name))))
            for each in warnings:
                setup.warn(each)
            yield _OpenBooth(LabRig(window, speaker, sounds), found, calibration, warnings)


def _confirm_warnings(booth: _OpenBooth) -> None:
    """On the screen too, because the window covers the terminal."""
    footer, keys = "Press the space bar to go on, or Esc to cancel", (CONTINUE_KEY, ESCAPE_KEY)
    page = Page(FOR_EXPERIMENTER, "\n".join(booth.warnings), footer, keys=keys)
    if booth.warnings and booth.rig.show(page) == ESCAPE_KEY:
        raise CancelledError("Cancelled before it began. Mend what was warned of, and run again.")


def _sit(writer: SessionWriter, booth: _OpenBooth) -> None:
    causes = {"SIGINT": "Ctrl-C", "SIGTERM": "a request to quit", "SIGHUP": "a closed terminal"}
    causes["SIGBREAK"] = "Ctrl-Break"
    known = {
        getattr(signal, name): cause for name, cause in causes.items() if hasattr(signal, name)
    }
    before = {
        number: signal.signal(number, lambda number, _: booth.rig.request_stop(known[number]))
        for number in known
    }
    try:
        sitting = Sitting(writer, booth.rig)
        _confirm_warnings(booth)
        writer.begin_sitting(
            device=booth.device,
            calibration=booth.calibration,
            versions=software_versions(in_booth=True),
        )
        sitting.run(booth.device.name)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
