from typing import Annotated

from typer import Argument, Option

from experiment.errors import TwigsnapError
from twigsnap import options
from twigsnap.terminal import say, warn


def withdraw(
    participant: Annotated[str, Argument(metavar="ID", help="The participant's ID.")],
    data: options.Data = options.DEFAULT_DATA,
    yes: Annotated[bool, Option("--yes", help="Delete without asking first.")] = False,
) -> None:
    """Delete a person's data for good, and name the results and exports that still hold them."""
    from twigsnap.amending.withdrawing import plan_withdrawal

    plan = plan_withdrawal(data, participant)
    if plan.changes:
        say("\n  ".join([f"Withdrawing {participant} will:", *plan.changes]))
    if plan.changes and not yes:
        warn(*plan.warnings)
        _require_agreement(participant)
        agreed, plan = plan.fingerprint, plan_withdrawal(data, participant)
        plan.require_unchanged(agreed)
    plan.carry_out()
    say(f"{participant} is withdrawn from {data}.")
    warn(*plan.warnings)


def _require_agreement(participant: str) -> None:
    try:
        answer = input(f"This cannot be undone. Withdraw {participant}? [y/N] ")
    except EOFError:
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        raise TwigsnapError(
            "TODO", "Nothing was deleted. To withdraw them, answer y, or add --yes."
        )
