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
    from experiment.run.judging import record_judgement

    log = record_judgement(data, participant, session, "undo" if undo else "exclude", reason or "")
    which = f"Session {session} of {participant}" if session else participant
    outcome = (
        "is no longer excluded by you" if undo else "is excluded. To take that back, use --undo"
    )
    say(f"{which} {outcome}. Logged in {log}")
