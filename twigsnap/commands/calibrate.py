import datetime
from typing import Annotated

from typer import Option, prompt

from experiment.errors import TwigsnapError
from twigsnap import options
from twigsnap.terminal import say, warn

_INSTRUCTIONS = """\
Take the headphones off: the level is not yet known. Seal one earpiece on the meter's coupler, and
set the meter to slow. A steady noise will play. Turn the volume until the meter shows about 70 dB,
then never touch the volume again: the calibration holds only for that setting."""


def calibrate(
    device: options.Device = None,
    headphones: Annotated[str | None, Option(help="Their make and model.")] = None,
    meter: Annotated[str | None, Option(help="The sound level meter's make and model.")] = None,
) -> None:
    """Measure this computer's levels with a sound level meter, and save them in rig.yaml."""
    from experiment.booth import settings as booth
    from experiment.booth.calibration import STEPS_DB, measured_full_scale_db, meter_noise
    from experiment.rigs.lab.opening import open_speaker
    from experiment.session.record import Calibration

    with open_speaker() as speaker:
        found = speaker.open(device or _ask_device(speaker.names))
        say(f"Calibrating {found.label} at {found.rate_hz} Hz.")
        doubts = booth.bluetooth_warning(found.name), booth.alias_warning(found.name, found.output)
        warn(*filter(None, doubts))
        headphones = headphones or prompt("Headphones (make and model)")
        meter = meter or prompt("Sound level meter (make and model)")
        screen = booth.booth_to_calibrate().screen
        if booth.withdraw_calibration():
            say(
                f"The last calibration no longer counts, and is now {booth.WITHDRAWN_FILE}. If you "
                f"stop before touching the volume, you may rename it {booth.RIG_FILE} again."
            )
        say(_INSTRUCTIONS)
        prompt("Press Enter to start the noise", default="", show_default=False)
        readings_db = []
        for step_db in STEPS_DB:
            speaker.loop(meter_noise(found.rate_hz, step_db))
            lower = f", now {-step_db:g} dB lower" if step_db else ""
            readings_db.append(_ask_reading(f"The meter's reading in dB{lower}"))
            speaker.require_running()
        speaker.loop(None)
    calibration = Calibration(
        device=found.name,
        output=found.output,
        full_scale_db=measured_full_scale_db(readings_db),
        date=datetime.date.today(),
        headphones=headphones.strip() or "not stated",
        meter=meter.strip() or "not stated",
        readings_db=tuple(readings_db),
    )
    booth.save_booth(booth.Booth(device=found.name, screen=screen, calibration=calibration))
    say(f"Saved in {booth.RIG_FILE}: full scale is {calibration.full_scale_db:.1f} dB SPL.")
    say("Next: twigsnap check, which tells you if the protocol's peaks fit under that.")


def _ask_device(names: list[str]) -> str | None:
    if len(names) < 2:
        return None
    numbered = {str(place): name for place, name in enumerate(names, start=1)}
    for place, name in numbered.items():
        say(f"  {place}  {name}")
    typed = str(prompt("The sound device (its number or name)")).strip()
    return numbered.get(typed, typed)


def _ask_reading(question: str) -> float:
    from experiment.booth.calibration import parse_reading

    while True:
        try:
            return parse_reading(prompt(question))
        except TwigsnapError as error:
            warn(str(error))
