"""Tables of counts: by outcome, or by rating."""

import pandas as pd

from analysis.data.tidy import tidy_frame
from analysis.importers.coding import listed
from analysis.importers.columns import TableReader
from analysis.importers.ratings import read_ratings
from experiment.errors import TwigsnapError

OUTCOMES = {"hit": (True, True), "miss": (True, False), "fa": (False, True), "cr": (False, False)}
_TOTALS = {"total", "totals", "grand total"}
_MEANS = {"mean", "average"}
# With fewer trials, one row could be the sum of the others by chance.
_MIN_TOTAL_TRIALS = 40


def outcome_rows(reader: TableReader, person: str) -> pd.DataFrame:
    counts = _counts(reader, list(OUTCOMES))
    who = reader.who(person)
    if (pd.DataFrame(counts).sum(axis=1) <= 1).all():
        reader.notes.append("Each row holds one trial, so the rows are added up.")
    elif reader.find("condition") is None:
        if who.duplicated().any():
            _require_no_row_names(reader)
            reader.notes.append("No column names the conditions, so each row is taken as one.")
            who["condition"] = (who.groupby(list(who)).cumcount() + 1).astype(str)
    else:
        _require_distinct(reader, who, "condition")
    parts = (
        tidy_frame(
            **dict(who), task="yes_no", is_signal=is_signal, said_yes=said_yes, count=counts[role]
        )
        for role, (is_signal, said_yes) in OUTCOMES.items()
    )
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def rating_rows(reader: TableReader, person: str) -> pd.DataFrame:
    counts = _counts(reader, ["noise", "signal"])
    who = reader.who(person).assign(rating=read_ratings(reader, str(reader.find("rating"))))
    _require_distinct(reader, who, "rating")
    parts = (
        tidy_frame(**dict(who), task="rating", is_signal=r == "signal", count=counts[r])
        for r in counts
    )
    return pd.concat(parts, ignore_index=True)


def _require_no_row_names(reader: TableReader) -> None:
    """Rows are matched up by their order only where no column could be naming them."""
    in_use = set(map(reader.find, (*OUTCOMES, "participant")))
    in_use |= set(map(reader.table.column, reader.columns.given_names))
    for name, cells in reader.table.frame.items():
        is_derived = cells.is_unique and cells.str.fullmatch(r"[-−]?\d*[.,]\d+").all()
        if name and name not in in_use and cells.nunique() > 1 and not is_derived:
            raise TwigsnapError(
                f"{reader.table.origin}: the column '{name}' could name people or conditions. "
                f"Give --participant or --condition, or remove it. {reader.all_columns()}"
            )


def _counts(reader: TableReader, roles: list[str]) -> dict[str, "pd.Series[float]"]:
    names = {role: str(reader.find(role)) for role in roles}
    # Names match whatever their punctuation, and whole percentages would pass for 100 trials.
    if shares := [name for name in names.values() if "%" in name]:
        raise TwigsnapError(
            f"{reader.table.origin}: '{shares[0]}' holds percentages, which do not say how many "
            "trials there were. Give counts of trials, under names without %."
        )
    reader.drop(_has_word(reader, _TOTALS), "a total")
    reader.drop((reader.table.frame[list(names.values())] == "").all(axis=1), "no counts")
    reader.drop((reader.table.frame != "").sum(axis=1) == 1, "a note")
    _drop_summaries(reader, list(names.values()))
    counts = {role: reader.table.numbers(name, whole=True) for role, name in names.items()}
    for role, column in counts.items():
        reader.require(column >= 0, f"{names[role]} must be a count, 0 or more")
    reader.notes.append(f"Read as counts, from the columns {listed(names.values())}.")
    return counts


def _drop_summaries(reader: TableReader, names: list[str]) -> None:
    """A condition can be called "average" or "sum" too, so the numbers must bear the word out."""
    cells = pd.DataFrame({name: reader.table.numbers(name) for name in names})
    says_mean, says_sum = _has_word(reader, _MEANS), _has_word(reader, {"sum"})
    others, trials = cells[~says_mean & ~says_sum], cells.sum(axis=1)
    is_near = (cells - others.mean()).abs().le(0.5).all(axis=1)
    is_mean = says_mean & (is_near | cells.mod(1).gt(0).any(axis=1))
    is_total = says_sum & (trials > trials[others.index].min())
    if len(names) == len(OUTCOMES) and len(others.drop_duplicates()) > 2:
        adds_up = (2 * cells == others.sum()).all(axis=1)
        is_total |= adds_up & (trials >= _MIN_TOTAL_TRIALS)
    reader.drop(is_mean, "a mean")
    reader.drop(is_total[~is_mean], "a total")


def _has_word(reader: TableReader, words: set[str]) -> "pd.Series[bool]":
    return reader.table.frame.map(lambda cell: cell.casefold().rstrip(":") in words).any(axis=1)


def _require_distinct(reader: TableReader, keys: pd.DataFrame, what: str) -> None:
    reader.require(
        ~keys.duplicated(),
        f"this {what} comes twice for one person. Give --participant or --condition to tell the "
        f"rows apart. {reader.all_columns().rstrip('.')}",
    )
