"""Printing. Results go to standard output; progress and warnings to standard error."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.progress import track
from rich.table import Table

from experiment.errors import Message
from twigsnap.message_log import log_message

Item = TypeVar("Item")

# Markup is off, so that a name such as [red] is printed as it is.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(message: str) -> None:
    out.print(message, soft_wrap=True)


def warn(*messages: str) -> None:
    for message in messages:
        err.print(f"Warning: {message}", style="yellow", soft_wrap=True)
        log_message(
            "warning", message if isinstance(message, Message) else Message("TODO", message)
        )


def print_error(message: Message) -> None:
    err.print(f"Error: {message}", style="red", soft_wrap=True)
    log_message("error", message)


def with_progress(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    yield from track(
        items, description, total, console=err, transient=True, disable=not err.is_terminal
    )


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*row)
    say(f"\n{title}")
    print_whole(table)


def print_whole(table: Table) -> None:
    """At its full width: squeezed into a narrow terminal, its numbers would be cut."""
    table.width = out.measure(table, options=out.options.update(width=1000)).maximum
    out.print(table, crop=False)
