from pathlib import Path
from typing import Annotated, Any

from rich.box import SIMPLE_HEAD
from rich.table import Table
from typer import Option

from experiment.errors import TwigsnapError
from twigsnap import options
from twigsnap.terminal import out, say, warn


def status(
    data: options.Data = options.DEFAULT_DATA,
    csv: Annotated[Path | None, Option(help="Also write the table to this file.")] = None,
    config: options.Config = None,
    preset: options.Preset = None,
) -> None:
    """List who has run, which cells are open, and each person's bonus."""
    from analysis.roster import Roster
    from experiment.protocol.loading import load_materials

    if not data.is_dir() and data != options.DEFAULT_DATA:
        raise TwigsnapError(f"There is no folder {data}. Check the name given to --data.")
    roster = Roster.read(data)
    warn(*roster.problems)
    rows: list[Any] = list(roster.table().itertuples())
    table = Table("ID", "session", "cell", "state", "trials", "points", "bonus", box=SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(
            *map(str, (row.participant, row.session, row.cell, row.state)),
            f"{row.trials}/{row.planned_trials}",
            f"{row.points:.10g}",
            f"{row.bonus:.2f} {row.currency}",
        )
    out.print(table if rows else f"Nobody has run yet in {data}.")
    if any(row.simulated for row in rows):
        say("These listeners are simulated, and no bonus is owed.")
    for row in rows:
        if row.remarks:
            say(f"{row.participant}, session {row.session}: {row.remarks}")
    if csv is not None:
        from analysis.report.status_table import write_status

        write_status(roster.table_with_unread(), csv)
        say(f"Wrote {csv}")
    materials = load_materials(config, preset)
    counts = roster.cell_counts(materials)
    say(f"Usable people in each cell of {materials.origin}:")
    say("  " + ", ".join(f"{name} {count}" for name, count in counts.items()))
    say(f"Open cells: {', '.join(n for n, c in counts.items() if c == min(counts.values()))}")
    warn(*roster.protocol_warnings(materials))
