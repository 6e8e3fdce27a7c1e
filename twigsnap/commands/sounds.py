from pathlib import Path
from typing import Annotated

from typer import Option

from twigsnap import options
from twigsnap.terminal import say, warn


def sounds(
    out: Annotated[Path, Option(help="The folder to write to.")] = Path("sounds"),
    config: options.Config = None,
    preset: options.Preset = None,
) -> None:
    """Write the protocol's sounds as WAV files, with a picture of them."""
    from experiment.protocol.loading import load_materials
    from experiment.sound.audition import write_sounds

    materials = load_materials(config, preset)
    warn(*materials.warnings)
    paths = write_sounds(materials, out)
    for path in paths:
        say(f"Wrote {path}")
    say("The scene is noise and signal in turn, over the background. Levels are nominal.")
    if any(path.stem[-1].isdigit() for path in paths):
        say("A numbered scene is of the condition at that place in the list, with its own sounds.")
