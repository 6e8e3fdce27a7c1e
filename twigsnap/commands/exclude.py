from typing import Annotated

from typer import Argument, Option

from twigsnap import options
from twigsnap.terminal import say


def exclude(
    participant: Annotated[str, Argument(metavar="ID", help="The participant's ID.")],
    session: options.OneSession = None,
    reason: Annotated[
        str | None, Option(help="Why. It goes into the report, the methods and exports.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take an exclusion back.")] = False,
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Keep a person or a session out of the results, with a reason. The data are not touched."""
    from analysis.progress.judging import record_judgement

    log, standing = record_judgement(
        data, participant, session, "undo" if undo else "exclude", reason or ""
    )
    which = f"session {session} of {participant}" if session else participant
    if undo:
        say(f"Undid the exclusion of {which}. Logged in {log}")
    else:
        say(f"Excluded {which}. To take that back, use --undo. Logged in {log}")
    for number, why in standing.items() if undo else ():
        say(f"Still excluded: {f'session {number}' if number else 'the whole person'} (“{why}”).")
