"""`calibrate` and `check`: making this computer ready for participants."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, prompt

from experiment.errors import TwigsnapError
from twigsnap import options
from twigsnap.terminal import out, say, warn

if TYPE_CHECKING:
    from experiment.session.record import Calibration

_INSTRUCTIONS = """\
Take the headphones off: the level is not yet known. Seal one earpiece on the meter's coupler, and
set the meter to slow. A steady noise will play. Turn the volume until the meter shows about 70 dB.
twigsnap records the system's volume, but cannot see a knob on the hardware, so tape any knob down.
Once the noise starts, this device's earlier calibration no longer counts, in any study."""
_EAR_INSTRUCTIONS = {
    "left": "Begin with the left earpiece. The noise plays in that one alone.",
    "right": "Now seal the right earpiece on the coupler. Do not touch the volume.",
}
_GRADE_STYLES = {"pass": "green", "warning": "yellow", "failure": "bold red"}


def calibrate(
    device: options.DeviceName = None,
    headphones: Annotated[str | None, Option(help="Their make and model.")] = None,
    meter: Annotated[str | None, Option(help="The sound level meter's make and model.")] = None,
    each_ear: Annotated[
        bool, Option("--each-ear", help="Measure the left earpiece, and then the right.")
    ] = False,
) -> None:
    """Measure this computer's levels with a sound level meter, for all of its studies."""
    from experiment.booth.meter_run import MeterRun

    with closing(MeterRun(device, each_ear, _ask_device)) as run:
        say(f"Calibrating {run.device.label} at {run.device.rate_hz} Hz.")
        warn(*run.warnings)
        run.headphones = headphones or prompt("Headphones (make and model)")
        run.meter = meter or prompt("Sound level meter (make and model)")
        say(_INSTRUCTIONS)
        calibration = None
        while calibration is None:
            if not run.is_playing:
                if each_ear:
                    say(_EAR_INSTRUCTIONS[run.ear])
                prompt("Press Enter to start the noise", default="", show_default=False)
                run.play()
            calibration = run.take(_ask_reading(run.step_db))
    _print_calibration(calibration)


def _ask_device(names: list[str]) -> str | None:
    if len(names) < 2:
        return None
    numbered = {str(place): name for place, name in enumerate(names, start=1)}
    for place, name in numbered.items():
        say(f"  {place}  {name}")
    typed = str(prompt("The sound device (its number or name)")).strip()
    return numbered.get(typed, typed)


def _ask_reading(step_db: float) -> float:
    from experiment.booth.calibration import parse_reading

    lower = f", now {-step_db:g} dB lower" if step_db else ""
    while True:
        try:
            return parse_reading(prompt(f"The meter's reading in dB{lower}"))
        except TwigsnapError as error:
            warn(error.message)


def _print_calibration(calibration: "Calibration") -> None:
    from analysis.formatting import fixed
    from experiment.booth.calibration import log_folder

    scale = f"{fixed(calibration.full_scale_db, 1)} dB SPL"
    if calibration.right_full_scale_db is not None:
        scale += f" on the left, and {fixed(calibration.right_full_scale_db, 1)} on the right"
    if calibration.volume:
        scale += f", with the system's volume at {calibration.volume.percent}%"
    say(f"Full scale is {scale}.")
    say(f"Saved in {log_folder()}, for every study on this computer.")
    say("Next: twigsnap check, which tells you if the protocol's peaks fit under that.")


def check(
    config: options.Config = None,
    preset: options.Preset = None,
    data: options.Data = options.DEFAULT_DATA,
    device: options.DeviceName = None,
    screen: options.Screen = None,
    lsl: options.Lsl = False,
) -> None:
    """Check the protocol and the booth, and print what an ethics form asks for."""
    from experiment.booth.opener import DeviceFlags
    from experiment.booth.preflight import Preflight

    flags = DeviceFlags(device, screen, lsl=lsl)
    preflight, has_failed = Preflight(config, preset, data, flags), False
    for result in preflight.results():
        out.print(f"{result.grade.upper():8}", style=_GRADE_STYLES[result.grade], end="")
        say(f"{result.topic:13}{result.message}")
        has_failed |= result.grade == "failure"
    if facts := preflight.ethics_facts():
        say("\nFor an ethics form")
        for name, fact in facts.items():
            say(f"  {name:19}{fact}")
    if has_failed:
        raise Exit(2)
