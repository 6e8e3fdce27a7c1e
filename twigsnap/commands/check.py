from typer import Exit

from twigsnap import options
from twigsnap.terminal import out, say

_STYLES = {"pass": "green", "warning": "yellow", "failure": "bold red"}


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
        out.print(f"{result.grade.upper():8}", style=_STYLES[result.grade], end="")
        say(f"{result.topic:13}{result.message}")
        has_failed |= result.grade == "failure"
    if facts := preflight.ethics_facts():
        say("\nFor an ethics form")
        for name, fact in facts.items():
            say(f"  {name:19}{fact}")
    if has_failed:
        raise Exit(2)
