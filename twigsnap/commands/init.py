from pathlib import Path
from typing import Annotated

from typer import Argument

from twigsnap import options
from twigsnap.launcher import write_launcher
from twigsnap.terminal import say


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The new study's folder.")],
    preset: options.Preset = "default",
) -> None:
    """Make a study folder, with a protocol and texts to edit."""
    from experiment.protocol import presets
    from experiment.protocol.study_folder import create_study_folder

    config, texts = create_study_folder(folder, presets.preset(preset or "default"))
    say(f"Wrote {config} (the protocol) and {texts} (what participants read).")
    say(f"To run it without a terminal, double-click {write_launcher(folder)}.")
    say(f"Next, inside {folder.resolve().name}: twigsnap check")
