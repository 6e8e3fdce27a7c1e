from typer import Exit

from twigsnap import options
from twigsnap.terminal import out, say

_STYLES = {"pass": "green", "warning": "yellow", "failure": "bold red"}


def check(
    config: options.Config = None,
    preset: options.Preset = None,
    data: options.Data = options.DEFAULT_DATA,
    device: options.Device = None,
    screen: options.Screen = None,
) -> None:
    """Check the protocol and the booth, and print what an ethics form asks for."""
    from experiment.booth.preflight import Preflight

    preflight, has_failed = Preflight(config, preset, data, device, screen), False
    for finding in preflight.findings():
        out.print(f"{finding.grade.upper():8}", style=_STYLES[finding.grade], end="")
        say(f"{finding.topic:13}{finding.message}")
        has_failed |= finding.grade == "failure"
    if facts := preflight.ethics_facts():
        say("\nFor an ethics form")
        for name, fact in facts.items():
            say(f"  {name:19}{fact}")
    if has_failed:
        raise Exit(2)
