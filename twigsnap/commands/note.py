from typing import Annotated

from typer import Argument

from twigsnap import options
from twigsnap.terminal import say


def note(
    participant: Annotated[str, Argument(metavar="ID", help="The participant's ID.")],
    text: Annotated[str, Argument(help="The note, in quotes.")],
    session: options.OneSession = None,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Write a note on a person or a session. Only status and the desk show it."""
    from analysis.progress.judging import record_judgement

    log, _ = record_judgement(data, participant, session, "note", text)
    say(f"Noted in {log}")
