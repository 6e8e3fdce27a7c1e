"""One file of the lab's list: its table, and whose each row is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.importers.sessions.loading import restore_name
from analysis.io.text_table import TextTable, read_text_table
from experiment.errors import TwigsnapError

_ID_COLUMNS = ("participant_id", "participant", "id", "subject")
_USUAL_COLUMNS = ("group", "age", "sex", "gender", "handedness")


@dataclass(frozen=True)
class ListRows:
    table: TextTable
    id_column: str

    @classmethod
    def read(cls, path: Path) -> "ListRows":
        table = read_text_table(path, expected=(*_ID_COLUMNS, *_USUAL_COLUMNS))
        table.require_computed(*table.frame.columns)
        id_column = next(filter(None, map(table.column, _ID_COLUMNS)), None)
        if id_column is None:
            raise TwigsnapError(
                "no_id_column",
                f"{path} needs a column participant_id, with IDs such as sub-007.",
                file=str(path),
            )
        return cls(table, id_column)

    def ids_by_line(self, ids: Sequence[str]) -> dict[int, str]:
        """Return each line's ID as `ids` spell it, where it is one of those: 7 may be 007."""
        cells = self.table.frame[self.id_column]
        return {
            line: cell if cell in ids else restore_name(re.sub("(?i)^sub-", "", cell), ids)
            for line, cell in zip(cells.index, cells, strict=True)
        }
