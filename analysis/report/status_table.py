"""The table of `twigsnap status`, as a file for a spreadsheet."""

from pathlib import Path

import pandas as pd

from analysis.io.writing import table_bytes
from experiment.errors import TwigsnapError
from experiment.outputs.ownership import write_file
from experiment.session.layout import SessionFolder


def write_status(table: pd.DataFrame, path: Path, flag: str = "--csv") -> None:
    if SessionFolder(path.parent).manifest.exists():
        raise TwigsnapError(
            "TODO", f"{path} is inside a session's folder. Give {flag} another place."
        )
    write_file(path, table_bytes(table), "status", flag)
