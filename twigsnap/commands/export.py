"""`twigsnap export`: write sessions as a dataset to share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from twigsnap.terminal import say, warn, with_progress


def export(
    path: Annotated[Path, Argument(help="A folder of sessions; for csv, a table too.")],
    format_name: Annotated[str, Option("--format", help="bids, psych-ds, or csv for R and JASP.")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
) -> None:
    """Write sessions as a dataset to share, with no dates, device names or paths."""
    from analysis.export import export_data
    from analysis.formatting import count

    exported = export_data(path, format_name, out, with_progress)
    warn(*exported.warnings)
    say(f"Wrote {count(exported.count, exported.unit)} to {out}.")
    for remark in exported.remarks:
        say(remark)
