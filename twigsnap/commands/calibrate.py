from typing import Annotated

from typer import Option, prompt

from experiment.errors import TwigsnapError
from twigsnap import options
from twigsnap.terminal import say, warn

_INSTRUCTIONS = """\
Take the headphones off: the level is not yet known. Seal one earpiece on the meter's coupler, and
set the meter to slow. A steady noise will play. Turn the volume until the meter shows about 70 dB.
twigsnap records the system's volume, but cannot see a knob on the hardware, so tape any knob down.
Once the noise starts, this device's earlier calibration no longer counts, in any study."""
_EAR_INSTRUCTIONS = {
    "left": "Begin with the left earpiece. The noise plays in that one alone.",
    "right": "Now seal the right earpiece on the coupler. Do not touch the volume.",
}


def calibrate(
    device: options.DeviceName = None,
    headphones: Annotated[str | None, Option(help="Their make and model.")] = None,
    meter: Annotated[str | None, Option(help="The sound level meter's make and model.")] = None,
    each_ear: Annotated[
        bool, Option("--each-ear", help="Measure the left earpiece, and then the right.")
    ] = False,
) -> None:
    """Measure this computer's levels with a sound level meter, for all of its studies."""
    from experiment.booth import settings as booth
    from experiment.booth.calibration import take_readings
    from experiment.booth.calibration_log import log_folder, withdraw_calibration
    from experiment.booth.gain import alias_warning, bluetooth_warning
    from experiment.booth.opener import DeviceFlags, Opener

    booth.booth_to_calibrate()  # Mistyped equipment is refused before any noise plays.
    with Opener(DeviceFlags(device)) as opener:
        speaker = opener.open_speaker(_ask_device)
        found = speaker.device
        say(f"Calibrating {found.label} at {found.rate_hz} Hz.")
        doubts = bluetooth_warning(found.name), alias_warning(found.name, found.output)
        warn(*filter(None, doubts))
        headphones = headphones or prompt("Headphones (make and model)")
        meter = meter or prompt("Sound level meter (make and model)")
        say(_INSTRUCTIONS)
        readings_db: list[list[float]] = []
        for ears in ("left", "right") if each_ear else ("both",):
            if each_ear:
                say(_EAR_INSTRUCTIONS[ears])
            prompt("Press Enter to start the noise", default="", show_default=False)
            if not readings_db:
                withdraw_calibration(found)
            readings_db.append(take_readings(speaker, _ask_reading, ears))
    calibration = booth.save_calibration(
        found, readings_db[0], headphones, meter, *readings_db[1:], volume=speaker.held_volume
    )
    scale = f"{calibration.full_scale_db:.1f} dB SPL"
    if calibration.right_full_scale_db is not None:
        scale += f" on the left, and {calibration.right_full_scale_db:.1f} on the right"
    at = (
        f", with the system's volume at {calibration.volume.percent}%" if calibration.volume else ""
    )
    say(f"Full scale is {scale}{at}.")
    say(f"Saved in {log_folder()}, for every study on this computer.")
    say("Next: twigsnap check, which tells you if the protocol's peaks fit under that.")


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
            warn(str(error))
