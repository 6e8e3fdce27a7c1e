"""One person's trials that would be pooled, though a column or a file's name sets them apart."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from analysis.data.tidy import FACTOR_PREFIX
from analysis.importers.coding import POSITIVE, listed
from analysis.importers.doubts.tally import row_kinds
from analysis.importers.flags import Columns, FlagsNeededError, as_typed
from analysis.importers.names import hints_at
from analysis.importers.reader import TableReader
from analysis.stats.column_names import plain
from experiment.errors import TwigsnapError

_MAX_VALUES, _MAX_CUES, _SHORTEST_BLOCK = 50, 3, 8
_PRACTICE = re.compile(r"prac(tice)?[ _-]?(\d*|trials?|block)|warm[ _-]?up|training")
# A column named like a base rate, a cue or a payoff needs less evidence than any other.
_P_IF_NAMED, _Z_IF_NAMED, _P_OTHERWISE, _Z_OTHERWISE = 0.002, 3, 1e-4, 4
_SIZEABLE, _NEARLY_THE_ANSWER = 0.15, 0.6


class _Link(NamedTuple):
    """How a share of trials goes with a column's values, within strata."""

    p: float
    phi: float
    z: "pd.Series[float]"
    """For each value against the rest, as is the difference between their shares."""
    difference: "pd.Series[float]"


def spare_cells(reader: TableReader, trials: pd.DataFrame) -> pd.DataFrame:
    """Return each trial's cells in the columns that have no part, and may set trials apart."""
    frame, found = reader.table.frame, {}
    order = map(reader.unflagged, ("session", "block"))
    ignored = map(reader.table.column, reader.flags.ignore)
    for name in filter(None, (*reader.spare(), *order, *ignored)):
        if frame[name].nunique() <= _MAX_VALUES or hints_at(name, "practice"):
            found[name] = reader.values(name)
        elif hints_at(name, "bias"):  # A probability may change on every trial.
            with suppress(TwigsnapError):
                if (shares := reader.table.numbers(name)).dropna().between(0, 1).all():
                    found[name] = (shares * 5).round().map(str)
    return pd.DataFrame(found, frame.index).loc[trials.index]


def require_fair_pooling(trials: pd.DataFrame, spare: pd.DataFrame, flags: Columns) -> None:
    """Stop where practice, namesakes or different base rates, cues or payoffs would be pooled."""
    factors = [name for name in trials if str(name).startswith(FACTOR_PREFIX)]
    strata = pd.Series(row_kinds(trials[["participant", "condition", *factors]]))
    columns = {str(name): cells.fillna("") for name, cells in spare.items()}
    varying = {name: e for name, e in columns.items() if e.groupby(strata).nunique().max() > 1}
    ignored = {name for name in columns if plain(name) in map(plain, flags.ignore)}
    for name in (each for each in varying if each not in ignored):
        _require_no_practice(name, varying[name], strata)
    for name in (each for each in varying if each not in ignored and not flags.pool_people):
        if name == "struct" or (plain(name) == "group" and _is_blocked(varying[name], strata)):
            raise FlagsNeededError(
                f"The column '{name}' changes within an ID. If different people share that ID, "
                "give each their own. If one person has several of its values, give it as "
                f"--within, choose one with --where, or add {as_typed(ignore=name)} to pool them.",
                "within",
            )
    # To ignore a column is to accept the difference that it makes, under any other name too.
    accepted = [varying[e] for e in ignored & {*varying} if _biases(e, varying[e], trials, strata)]
    strata = pd.Series(row_kinds(pd.concat([strata, *accepted], axis=1, ignore_index=True)))
    found = [name for name, cells in varying.items() if _biases(name, cells, trials, strata)]
    flag = "within" if trials["condition"].nunique() > 1 else "condition"
    if not (found or flags.between or "group" in map(plain, columns)):
        # Values that people share were given to them. One of a person's own may be a result.
        strata, flag = pd.Series(row_kinds(trials[["condition", *factors]])), "between"
        found = [
            name
            for name, cells in columns.items()
            if hints_at(name, "bias") and name not in {*varying, *ignored}
            if 1 < cells.nunique() <= trials["participant"].nunique() / 2
            if _biases(name, cells, trials, strata)
        ]
    if found:
        name = min(found, key=lambda e: (not hints_at(e, "bias"), columns[e].nunique()))
        raise FlagsNeededError(
            f"The share of signals or of yeses goes with '{name}' "
            f"({listed(columns[name].unique(), 6)}), which may be a base rate, a cue or a payoff. "
            f"Pooled over its values, d′ or c would mislead. To keep them apart, give it as "
            f"--{flag}. To pool them all the same, add {as_typed(ignore=name)}.",
            flag,
        )


def _require_no_practice(name: str, cells: "pd.Series[str]", strata: "pd.Series[int]") -> None:
    is_named = hints_at(name, "practice")
    # PsychoPy fills in a loop's counter on that loop's rows alone.
    is_loop = is_named and plain(name).endswith("thisn")
    marks = [
        value
        for value in cells.unique()
        if (is_loop and value) or (is_named and value in POSITIVE) or _PRACTICE.fullmatch(value)
    ]
    if marks and cells.isin(marks).groupby(strata).nunique().max() > 1:
        tests = [f"{name}="] if is_loop else [f"{name}!={each}" for each in marks]
        raise FlagsNeededError(
            f"'{name}' seems to mark practice trials. To leave them out, add "
            f"{as_typed(where=tests)}. To count them, add {as_typed(ignore=name)}.",
            "where",
        )


def _is_blocked(cells: "pd.Series[str]", strata: "pd.Series[int]") -> bool:
    return bool((cells != cells.groupby(strata).shift()).sum() <= len(cells) / _SHORTEST_BLOCK)


def _biases(
    name: str, cells: "pd.Series[str]", trials: pd.DataFrame, strata: "pd.Series[int]"
) -> bool:
    """Tell whether the column goes with the share of signals or of yeses, and came before both."""
    is_signal, counts = trials["is_signal"], trials["count"]
    said_yes = trials["said_yes"].fillna(trials["rating"] > trials["rating"].mean())
    counts, said_yes = counts * said_yes.notna(), said_yes.fillna(False).astype(bool)
    is_named, is_blocked = hints_at(name, "bias"), _is_blocked(cells, strata)
    # A copy of the stimulus, the answer or the outcome has values that allow two outcomes at most.
    outcomes = (2 * is_signal + said_yes)[counts > 0].groupby(cells).nunique()
    has_both = is_signal[counts > 0].groupby(cells).nunique().gt(1).any()
    if (outcomes > 2).sum() < 2 and not (is_named and is_blocked and has_both):
        return False
    signals = _link(is_signal, cells, strata, counts)
    yeses = _link(said_yes, cells, 2 * strata + is_signal, counts)
    if is_named:
        return signals.p < _P_IF_NAMED or pd.concat([signals.z, yeses.z]).abs().max() > _Z_IF_NAMED
    is_uneven = signals.p < _P_OTHERWISE and signals.phi > _SIZEABLE
    is_numbered_file = name.startswith("file") and cells.str.contains(r"\d").all()
    # Beside ratings alone, a column of a few values may well be the answer.
    may_be_cue = len(outcomes) <= _MAX_CUES and trials["said_yes"].notna().any()
    if hints_at(name, "judgement") or not (is_blocked or may_be_cue):
        return False
    # A criterion drifts from block to block, which is no reason to keep the blocks apart.
    if (is_blocked and is_uneven) or hints_at(name, "order") or is_numbered_file:
        return is_blocked and is_uneven
    # Difficulty moves hits and false alarms apart, and a criterion moves them together.
    hits, alarms = (_link(said_yes, cells, strata, counts * (is_signal == e)).z for e in (1, 0))
    together = (hits * alarms > 0) & (hits.abs() > 2) & (alarms.abs() > 2)
    sizes = 0 if is_uneven else _SIZEABLE, 1 if is_blocked else _NEARLY_THE_ANSWER
    is_clear = yeses.difference.abs().between(*sizes) & (yeses.z.abs() > _Z_OTHERWISE)
    return bool((together & is_clear).any())


def _link(
    is_one: "pd.Series[bool]",
    cells: "pd.Series[Any]",
    strata: "pd.Series[int]",
    counts: "pd.Series[int]",
) -> _Link:
    """Return Pearson's chi-square summed over strata, and Mantel and Haenszel's (1959) z.

    With n trials of a value in a stratum of N, whose share is s, O - E = ones - n s has the
    variance n (N - n) s (1 - s) / (N - 1). Then z = sum(O - E) / sqrt(sum(variance)).
    """
    table = (
        pd.DataFrame({"ones": counts * is_one, "n": counts}, dtype=float)
        .groupby([strata, cells])
        .sum()
    )
    whole = table.groupby(level=0).transform("sum")
    share = whole["ones"] / whole["n"]
    kept = (table["n"] > 0) & (table["n"] < whole["n"]) & share.between(0, 1, "neither")
    n, total, share = table["n"][kept], whole["n"][kept], share[kept]
    excess, weight = table["ones"][kept] - n * share, n * (total - n) / total
    variance = weight * share * (1 - share) * total / (total - 1)
    chi_square = (excess**2 / (n * share * (1 - share)) * (total - 1) / total).sum()
    df = len(n) - n.index.get_level_values(0).nunique()
    sums = (
        pd.DataFrame({"excess": excess, "variance": variance, "weight": weight})
        .groupby(level=1)
        .sum()
    )
    return _Link(
        chdtrc(df, chi_square) if df else 1,
        np.sqrt(max(0, chi_square - df) / max(1, n.sum())),
        sums["excess"] / np.sqrt(sums["variance"]),
        sums["excess"] / sums["weight"],
    )
