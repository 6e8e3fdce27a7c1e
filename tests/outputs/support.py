from pathlib import Path

from tests.studies import twigsnap

POWER = "power --participants 4 --trials 48 --studies 10"


def run(command):
    """The exit code, and standard error."""
    code, _, message = twigsnap(*command.split())
    return code, message


def snapshot():
    """Every file and folder under the current one, hidden ones too."""
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
