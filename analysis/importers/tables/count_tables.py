"""Tables of counts: by outcome or by rating, with one condition on a row or several."""

import re
from typing import Any

import pandas as pd

from analysis.column_names import plain
from analysis.importers.tables.count_names import (
    COUNT_LAYOUTS,
    OUTCOMES,
    SIDES,
    Layout,
    answer_in,
    class_columns,
    holds_counts,
    outcome_layout,
    rating_layout,
    strength_in,
)
from analysis.importers.tables.doubts.ratings import CLEAR_Z, rise
from analysis.importers.tables.flags import FlagsNeededError, ask_for, offer
from analysis.importers.tables.ratings import MAX_RATING_STEPS, places_on, read_ratings
from analysis.importers.tables.reader import TableReader, first_line
from analysis.importers.tables.vocabulary import TOTALS, listed
from analysis.importers.tidy import tidy_frame
from experiment.errors import TwigsnapError

_MEANS = {"mean", "average"}
_TRAITS = {"age", "sex", "gender", "handedness"}
# With fewer trials, one row could be the sum of the others by chance.
_MIN_TOTAL_TRIALS = 40
_HIGHEST_LIKELY_RATING = 10
_FLAGS_OF_TRIALS = ("stimulus", "response", "rating", "level")
_LIKE_CONFIDENCE = re.compile(r"\d+|(h|hi|high|l|lo|low)c?|.*(sure|guess|certain|maybe|know).*")
_Counts = dict[str, pd.DataFrame]
"""For each condition of a layout: its parts' counts, on the rows that have any."""


def count_rows(reader: TableReader, may_be_trials: bool) -> pd.DataFrame | None:
    """Return the trials that the counts stand for, or None if the table does not hold counts."""
    is_plain = may_be_trials and not reader.flags.response and reader.find("response")
    has_counts = not is_plain and holds_counts(reader)
    if may_be_trials and not has_counts:
        return None
    for flag in _FLAGS_OF_TRIALS if has_counts else ():
        _refuse_flag(reader, flag)
    if layout := outcome_layout(reader):
        return _outcome_rows(reader, layout)
    if has_counts:
        raise FlagsNeededError(
            "counts_misnamed",
            f"{reader.table.origin} looks like a table of counts. Rename its columns. "
            f"{COUNT_LAYOUTS}",
            offer("If a row is one trial, and those columns play no part", "ignore"),
        )
    if layout := rating_layout(reader):
        return _wide_rating_rows(reader, layout)
    if (classes := class_columns(reader)) and (reader.find("rating") or _is_meta_d({"": classes})):
        return _long_rating_rows(reader, {"": classes})
    return None


def _outcome_rows(reader: TableReader, layout: Layout) -> pd.DataFrame:
    """Return the trials of hits, misses, false alarms and correct rejections."""
    counts = _counts(reader, layout)
    for condition, outcomes in counts.items():
        for side in filter(outcomes.__contains__, SIDES):
            given, lacking = sorted(SIDES[side], key=outcomes.__contains__, reverse=True)
            outcomes[lacking], names = outcomes.pop(side) - outcomes[given], layout[condition]
            problem = f"{names[given]} is more than {names[side]}"
            reader.require(outcomes[lacking] >= 0, "more_than_total", problem)
            reader.note("all_answered", f"Every {side} trial is taken to have had an answer.")
    _require_true_conditions(reader, counts)
    who, labels = reader.who(), list(map(plain, _likely_labels(reader)))
    if all((outcomes.sum(axis=1) <= 1).all() for outcomes in counts.values()):
        reader.note("rows_are_trials", "Each row holds one trial, so the rows are added up.")
    elif (
        "age" in labels
        and set(labels) <= _TRAITS
        and not (reader.flags.within or any(map(reader.find, ("participant", "condition"))))
    ):
        reader.note(
            "rows_are_people", "No column names the people, but each row has an age, so it is one."
        )
        who["participant"] = [f"{reader.person} {row}" for row in range(1, len(who) + 1)]
    elif "" not in layout or reader.find("condition") or reader.flags.pool_people:
        _require_distinct(reader, who, "condition")
    elif who.duplicated().any():
        if doubt := _unnamed_rows(reader):
            raise doubt
        reader.note(
            "rows_are_conditions", "No column names the conditions, so each row is taken as one."
        )
        who["condition"] = (who.groupby(list(who)).cumcount() + 1).astype(str)
    cells = {
        part: {"task": "yes_no", "is_signal": is_signal, "said_yes": said_yes}
        for part, (is_signal, said_yes) in OUTCOMES.items()
    }
    return _trials(reader, who, counts, cells)


def _require_true_conditions(reader: TableReader, counts: _Counts) -> None:
    """Stop where what look like conditions may be steps of confidence.

    The design sets how many trials a condition has, but the listener how many a rating has.
    """
    if len(counts) < 2 or not any(_LIKE_CONFIDENCE.fullmatch(plain(name)) for name in counts):
        return
    signals, totals = (
        pd.DataFrame({name: outcomes[list(parts)].sum(axis=1) for name, outcomes in counts.items()})
        for parts in (SIDES["signal"], OUTCOMES)
    )
    # Timeouts change a person's total as much as its parts. Ratings only move trials about.
    is_uneven = totals.std().min() > totals.sum(axis=1).std()
    if len(totals.drop_duplicates()) == 1:
        is_uneven = totals.iloc[0].max() > 1.25 * totals.iloc[0].min()
    if is_uneven and not ((totals % 10 == 0) | (totals == 2 * signals)).all(axis=None):
        raise FlagsNeededError(
            "conditions_or_confidence",
            f"{reader.table.origin}: {listed(counts)} have uneven numbers of trials, so they may "
            "be steps of confidence. If they are conditions, give them other names. If not, name "
            f"the columns as counts of ratings. {COUNT_LAYOUTS}",
        )


def _long_rating_rows(reader: TableReader, layout: Layout) -> pd.DataFrame:
    """Return the trials of a table with a row for each rating, and a column for each class."""
    counts = _counts(reader, layout, may_be_sum=False)
    who = reader.who()
    if column := reader.find("rating"):
        who["rating"] = read_ratings(reader, column)
    else:
        who["rating"] = who.groupby(list(who)).cumcount() + 1
        if doubt := _unnamed_rows(reader):
            raise doubt
        reader.note("rating_order", "The rows run from sure S1, the noise, to sure S2, the signal.")
    _require_distinct(reader, who, "rating")
    cells = {side: {"task": "rating", "is_signal": side == "signal"} for side in reversed(SIDES)}
    return _with_meta_d_answers(_trials(reader, who, counts, cells), layout)


def _wide_rating_rows(reader: TableReader, layout: Layout) -> pd.DataFrame:
    """Return the trials of a table with a column for each class and rating."""
    counts = _counts(reader, layout)
    parts = {part: part.split(" ", 1) for part in next(iter(layout.values()))}
    steps = list(dict.fromkeys(step for _, step in parts.values()))
    if reader.flags.scale or not all(map(str.isdigit, steps)):
        scale = reader.flags.scale_words or _sided_scale(reader, list(parts.values()))
        places = places_on(scale, steps, reader.table.origin)
        reader.step_names["rating"].update(enumerate(scale, 1))
        reader.step_names["rating"].update((place, step) for step, place in places.items())
    else:
        places = {step: int(step) for step in steps}
    rows = pd.concat(counts.values())
    is_uneven = len(rows) > 2 and rows.sum(axis=1).value_counts().max() < len(rows) / 2
    highest = rows.to_numpy().max(initial=2)
    are_ratings = highest <= 1 or (highest <= _HIGHEST_LIKELY_RATING and is_uneven)
    if are_ratings or max(places.values()) > MAX_RATING_STEPS:
        raise TwigsnapError(
            "items_not_counts",
            f"{reader.table.origin}: each column looks like the answer to one item, and not like "
            "a count of ratings. Give a row for each trial, with stimulus and response. If they "
            "are counts, give a row for each rating, with rating, noise, signal.",
        )
    lowest, *_, top = sorted(places, key=places.__getitem__)
    reader.note(
        "rating_order", f"The ratings run from {lowest}, sure noise, to {top}, sure signal."
    )
    _require_distinct(reader, who := reader.who(), "condition")
    answers = [answer_in(step) for step in sorted(steps, key=places.__getitem__)]
    cells = {
        part: {"task": "rating", "is_signal": side == "signal", "rating": places[step]}
        | ({"said_yes": answer_in(step) > 0} if set(answers) == {-1, 1} else {})
        for part, (side, step) in parts.items()
    }
    trials = _trials(reader, who, counts, cells)
    # Where a "condition" is the answer, sure noes count as sure signals: its ROC is upside down.
    rises = [
        rise(of_condition["rating"], of_condition["is_signal"], of_condition["count"]).z
        for _, of_condition in trials.reset_index().groupby("condition")
    ]
    has_falling = "" not in layout and min(rises) < -CLEAR_Z
    is_reversed = has_falling and (max(rises) > 0 or not reader.flags.scale)
    is_mirrored = len({next(iter(columns)).partition(" ")[2] for columns in layout.values()}) > 1
    are_answers = {-1, 1} <= {answer_in(name) for name in layout if not strength_in(name)}
    is_out_of_order = {-1, 1} <= set(answers) and answers != sorted(answers)
    if is_reversed or are_answers or is_out_of_order or (is_mirrored and not reader.flags.scale):
        raise _steps_needed(reader)
    return _with_meta_d_answers(trials, layout)


def _steps_needed(reader: TableReader) -> FlagsNeededError:
    return FlagsNeededError(
        "steps_unclear",
        f"{reader.table.origin} has counts of ratings, but their steps are not plain. A step is "
        "what follows the true class in a name, with any answer but without any condition: 3new in "
        f"OLD_3new_weak. If that does not fit, rename the columns. {COUNT_LAYOUTS}",
        ask_for("Otherwise list the steps, from sure noise to sure signal,", "scale"),
        offer("For columns that play no part", "ignore"),
    )


def _sided_scale(reader: TableReader, columns: list[list[str]]) -> list[str]:
    """Return steps such as 3new and 1old from sure no to sure yes, where their order is plain.

    It is if they are numbered from end to end, or if the columns' two halves mirror each other.
    """
    orders = set()
    for side in SIDES:
        steps = [step for of_class, step in columns if of_class == side]
        numbers = {"".join(strength_in(step)): step for step in steps}
        if is_numbered := all(map(str.isdigit, numbers)) and len(numbers) == len(steps):
            steps = [numbers[number] for number in sorted(numbers, key=int)]
        steps = steps[::-1] if answer_in(steps[0]) > 0 else steps
        answers, strengths = list(map(answer_in, steps)), list(map(strength_in, steps))
        is_plain = answers == sorted(answers) and (is_numbered or strengths == strengths[::-1])
        orders.add(tuple(steps) if is_plain else ())
    if len(orders) > 1 or () in orders:
        raise _steps_needed(reader)
    return list(orders.pop())


def _is_meta_d(layout: Layout) -> bool:
    """Return whether the columns are the nR_S1 and nR_S2 of the meta-d′ toolboxes."""
    return all("nrs" in plain(name) for columns in layout.values() for name in columns.values())


def _with_meta_d_answers(trials: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Add the answers that nR_S1 and nR_S2 imply.

    The upper half of the steps answered S2 (Maniscalco & Lau, 2012).
    """
    steps = trials["rating"].rank(method="dense")
    if not _is_meta_d(layout) or steps.max() % 2:
        return trials
    return trials.assign(said_yes=(steps > steps.max() / 2).astype("boolean"))


def _trials(
    reader: TableReader, who: pd.DataFrame, counts: _Counts, cells: dict[str, dict[str, Any]]
) -> pd.DataFrame:
    """Return a row of the trial table for each count. `cells` gives each part's other columns."""
    parts = []
    for condition, of_condition in counts.items():
        whose = who.loc[of_condition.index]
        if condition:
            named = whose["condition"] + f", {condition}" if reader.find("condition") else condition
            whose = whose.assign(condition=named)
        parts += [
            tidy_frame(**dict(whose), **cell, count=of_condition[part]).set_axis(of_condition.index)
            for part, cell in cells.items()
        ]
    return pd.concat(parts).sort_index(kind="stable")


def _refuse_flag(reader: TableReader, flag: str) -> None:
    if getattr(reader.flags, flag):
        raise FlagsNeededError(
            "flag_not_for_counts",
            f"{reader.table.origin} is a table of counts.",
            offer("To read it", **{flag: None}),
            flag=flag,
        )


def _counts(reader: TableReader, layout: Layout, may_be_sum: bool = True) -> _Counts:
    """Return the counts, without the rows and conditions that only sum up the others."""
    for flag in ("count", "correct", "noise"):
        _refuse_flag(reader, flag)
    names = [name for columns in layout.values() for name in columns.values()]
    reader.drop(reader.has_word(TOTALS), "a total")
    reader.drop((reader.table.frame[names] == "").all(axis=1), "no counts")
    reader.drop(reader.is_lone_cell(), "a note")
    _drop_summaries(reader, names, may_be_sum)
    counts = {}
    for condition, columns in layout.items():
        # Each person may have had only some of the conditions.
        numbers = pd.DataFrame({name: reader.table.numbers(name) for name in columns.values()})
        rows = numbers.dropna(how="all").index if condition else numbers.index
        counts[condition] = pd.DataFrame(
            {part: reader.counts(name, rows) for part, name in columns.items()}
        )
    for condition in list(counts):
        others = [other for name, other in counts.items() if name != condition]
        sums = pd.concat(others).groupby(level=0).sum() if len(others) > 1 else None
        is_sum = sums is not None and sums.eq(counts[condition]).all(axis=None)
        if is_sum or (others and condition.casefold() in TOTALS):
            names = [name for name in names if name not in layout[condition].values()]
            del counts[condition]
    reader.use(*names)
    reader.note("count_columns", f"Read as counts, from the columns {listed(names)}.")
    return counts


def _drop_summaries(reader: TableReader, names: list[str], may_be_sum: bool) -> None:
    """Drop the rows of means and totals.

    A condition can be called "average" or "sum" too, so the numbers must bear the word out.
    """
    cells = pd.DataFrame({name: reader.table.numbers(name) for name in names})
    says_mean, says_sum = reader.has_word(_MEANS), reader.has_word({"sum"})
    others, trials = cells[~says_mean & ~says_sum], cells.sum(axis=1)
    is_near = (cells - others.mean()).abs().le(0.5).all(axis=1)
    is_mean = says_mean & (is_near | cells.mod(1).gt(0).any(axis=1))
    is_total = says_sum & (trials > trials[others.index].min())
    if may_be_sum and len(others.drop_duplicates()) > 2:
        adds_up = (2 * cells == others.sum()).all(axis=1)
        is_total |= adds_up & (trials >= _MIN_TOTAL_TRIALS)
    reader.drop(is_mean, "a mean")
    reader.drop(is_total[~is_mean], "a total")


def _require_distinct(reader: TableReader, keys: pd.DataFrame, what: str) -> None:
    """Stop if two rows have the same keys, unless the user has asked to add them up."""
    # Rows that differ in an ignored column are added up.
    ignored = reader.table.frame[list(map(reader.table.column, reader.flags.ignore))]
    is_again = pd.concat([keys, ignored], axis=1, ignore_index=True).duplicated()
    if is_again.any() and not reader.flags.pool_people:
        raise _unnamed_rows(reader) or FlagsNeededError(
            "repeated_row",
            f"{reader.table.origin}, line {first_line(is_again)}: this {what} comes twice for one "
            "person. A column must tell the rows apart.",
            offer("To name it", "participant", "condition"),
            line=first_line(is_again),
            part=what,
        )


def _likely_labels(reader: TableReader) -> list[str]:
    """Return the unused columns that could name the rows. Computed measures could not."""
    frame = reader.table.frame
    return [
        name
        for name in reader.spare()
        if frame[name].nunique() > 1
        and not (frame[name].is_unique and frame[name].str.fullmatch(r"[-−]?\d*[.,]\d+").all())
    ]


def _unnamed_rows(reader: TableReader) -> FlagsNeededError | None:
    """Return the error for unused columns that could be naming the rows, if there are any.

    Only where there are none may rows be matched up by their order.
    """
    if not (names := _likely_labels(reader)):
        return None
    flags = [flag for flag in ("participant", "condition") if not reader.find(flag)]
    return FlagsNeededError(
        "unnamed_rows",
        f"{reader.table.origin}: {listed(names)} could name people or conditions.",
        ask_for("Say what tells the rows apart", *flags[: len(names)] or ["within"]),
        offer("For a condition, or any further factor", "condition", "within"),
        offer("If they name neither", ignore=names),
        columns=names,
    )
