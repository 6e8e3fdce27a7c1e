"""The layout of the Confidence Database (Rahnev et al., 2020), as the flags that read it."""

from dataclasses import replace

from analysis.column_names import plain
from analysis.importers.coding import canonical
from analysis.importers.flags import Columns
from analysis.io.missing import MISSING
from analysis.io.text_table import TextTable

_COLUMNS = ("Subj_idx", "Stimulus", "Response", "Confidence")
_TIMES = ("RT_dec", "RT_decision", "RT_decConf")


def database_flags(table: TextTable, flags: Columns) -> Columns:
    """Only with its codes of 1 and 2, and no flag for the answers. Flags that are given stand."""
    has_own_answers = flags.yes or flags.no or flags.correct or flags.rating
    if has_own_answers or flags.response or flags.stimulus or not all(map(table.column, _COLUMNS)):
        return flags
    for name in _COLUMNS[1:3]:
        codes = set(map(canonical, table.frame[table.column(name)].unique()))
        # A timeout often has a code of its own.
        strays = {"0", "-1"} if name == "Response" else set()
        if {each for each in codes - MISSING - strays if " " not in each} != {"1", "2"}:
            return flags
    taken = set(map(plain, flags.given_names))

    def first(*names: str) -> str | None:
        """The database keeps a column that a study lacks, and fills it with NaN."""
        columns = filter(None, (table.column(name) for name in names if plain(name) not in taken))
        return next((e for e in columns if table.frame[e].str.contains(r"\d").any()), None)

    signal = flags.signal or ("1" if flags.two_interval or "2" in flags.noise else "2",)
    return replace(
        flags,
        signal=signal,
        yes=signal,
        confidence=flags.confidence or first("Confidence"),
        rt=flags.rt or first(*_TIMES),
    )
