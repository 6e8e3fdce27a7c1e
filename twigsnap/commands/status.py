from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.box import SIMPLE_HEAD
from rich.table import Table
from typer import Option

from experiment.errors import TwigsnapError
from twigsnap import options
from twigsnap.terminal import out, say, warn

if TYPE_CHECKING:
    from analysis.progress.roster import Roster


def status(
    data: options.Data = options.DEFAULT_DATA,
    csv: Annotated[Path | None, Option(help="Also write the table to this file.")] = None,
    config: options.Config = None,
    preset: options.Preset = None,
    answers: Annotated[
        Path | None,
        Option(help="Write the intake and debrief answers to this file, private ones included."),
    ] = None,
) -> None:
    """List who has run, is running or is due, which cells are open, and each person's bonus."""
    from analysis.progress.roster import Roster
    from analysis.report.status_table import write_status
    from experiment.protocol.loading import DEFAULT_CONFIG, load_materials

    if not data.is_dir() and data != options.DEFAULT_DATA:
        raise TwigsnapError("TODO", f"There is no folder {data}. Check the name given to --data.")
    roster = Roster.read(data)
    warn(*roster.problems)
    _print_sessions(roster, data)
    if csv is not None:
        write_status(roster.table_with_unread(), csv)
        say(f"Wrote {csv}")
    if answers is not None:
        write_status(roster.answer_table(), answers, "--answers")
        say(f"Wrote {answers}. It holds any free text and private answers, so do not share it.")
        warn(*roster.answer_warnings())
    is_named = config or preset or DEFAULT_CONFIG.exists()
    materials = (None if is_named else roster.latest_design()) or load_materials(config, preset)
    for visit, people in roster.due(materials).items():
        say(f"Due for {visit}: {', '.join(people)}")
    for group in materials.protocol.group_names or (None,):
        counts = roster.cell_counts(materials, group)
        whose = f", in the group {group} ({sum(counts.values())})" if group else ""
        say(f"Usable people in each cell of {materials.origin}{whose}:")
        say("  " + ", ".join(f"{name} {count}" for name, count in counts.items()))
        say(f"Open cells: {', '.join(n for n, c in counts.items() if c == min(counts.values()))}")
    warn(*roster.protocol_warnings(materials))


def _print_sessions(roster: "Roster", data: Path) -> None:
    frame = roster.table()
    rows: list[Any] = list(frame.itertuples())
    names = [name for name in ("session", "group", "visit", "cell", "state") if name in frame]
    table = Table("ID", *names, "trials", "points", "bonus", box=SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(
            *(str(getattr(row, name)) for name in ("participant", *names)),
            f"{row.trials}/{row.planned_trials}",
            f"{row.points:.10g}",
            f"{row.bonus:.2f} {row.currency}",
        )
    if "group" in names or "visit" in names:
        # With more columns, a narrow terminal would break every word.
        table.width = out.measure(table, options=out.options.update(width=1000)).maximum
    out.print(table if rows else f"Nobody has run yet in {data}.", crop=False)
    if any(row.simulated for row in rows):
        say("These listeners are simulated, and no bonus is owed.")
    for row in rows:
        if row.remarks:
            say(f"{row.participant}, session {row.session}: {row.remarks}")
    for row in rows:
        if row.state.startswith("running"):
            done = f"{row.trials} of {row.planned_trials} trials"
            say(f"Running now: {row.participant}, session {row.session}, after {done}")
