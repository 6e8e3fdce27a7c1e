from typing import Annotated

from typer import Argument

from twigsnap import options
from twigsnap.terminal import say, warn


def rename(
    old: Annotated[str, Argument(metavar="OLD", help="The ID as it was typed.")],
    new: Annotated[str, Argument(metavar="NEW", help="The right ID.")],
    data: options.Data = options.DEFAULT_DATA,
) -> None:
    """Put a mistyped ID right, in the sessions, their notes and the list of participants."""
    from twigsnap.amending.renaming import plan_renaming

    plan = plan_renaming(data, old, new)
    plan.carry_out()
    say("\n  ".join([f"{old} is now {new}. These steps were taken:", *plan.changes]))
    warn(*plan.warnings)
