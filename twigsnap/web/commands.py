"""Running twigsnap's own commands, each in a process of its own."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from experiment.errors import TwigsnapError

# Without -P, a study's own stimuli.py or analysis.py would be imported in place of ours.
TWIGSNAP = (sys.executable, "-P", "-m", "twigsnap")


def run_command(words: Sequence[str], folder: Path | None = None) -> list[str]:
    """Returns its warnings."""
    done = subprocess.run(
        [*TWIGSNAP, *words],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise TwigsnapError("TODO", error_in(done.stderr) or "The command ended with no result.")
    return [each.strip() for each in f"\n{done.stderr}".split("\nWarning: ")[1:]]


def error_in(output: str) -> str:
    _, _, message = f"\n{output}".partition("\nError: ")
    _, start, crash = output.partition("Traceback (most recent call last)")
    return message.strip() or start + crash
