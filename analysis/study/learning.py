"""Whether d', or the threshold, changes from visit to visit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from analysis import stats
from analysis.importers.level_order import by_number
from analysis.importers.tidy import FACTOR_PREFIX
from analysis.stats.column_names import plain
from analysis.stats.result import Bounds, bounds
from analysis.study.counts import outcome_counts
from analysis.study.person import Person
from analysis.study.person_data import scale_of_people
from analysis.study.two_interval import TO_ONE_SOUND

_VISIT_NAMES = ("visit", "session", "day")
_MAX_VISITS = 200
_WITHIN_SCALES = "Only changes between visits on the same scale of level count."

_Point = tuple[str, str, float]
"""A visit, the task and sounds or the scale that the value is of, and the value."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Learning(stats.Result):
    """`slope` is the change from one visit to the next."""

    visits: list[str]
    n: int
    slope: float | None = None
    slope_ci: Bounds | None = None
    p: float | None = None
    slopes: dict[str, float]
    """By label."""
    values: list[list[float | None]]
    """[person][visit]. Empty where they may not be averaged."""
    is_order_known: bool = True
    """If not, it is that of the table's rows."""


def learning(people: Sequence[Person]) -> dict[str, Learning]:
    """By measure, where someone has it from two visits."""
    planned = [n for e in people if e.data.protocol for n in e.data.protocol.groups_and_visits]
    found = {}
    for measure, points_of in (("d_prime", _d_primes), ("threshold_db", _thresholds)):
        points = {each.data.label: list(points_of(each)) for each in people}
        # Someone who missed the first visit must not set the order.
        fullest_first = sorted(points.values(), key=len, reverse=True)
        seen = dict.fromkeys(visit for own in fullest_first for visit, *_ in own)
        known = [visit for visit in dict.fromkeys(planned) if visit in seen] or by_number(seen)
        visits = list(dict.fromkeys([*(known or ()), *seen]))
        if not 1 < len(visits) <= _MAX_VISITS:
            continue
        own = slopes_over_visits(points, visits)
        if measure == "threshold_db":
            own = _within_scales(own, people, visits)
        if own:
            found[measure] = replace(own, is_order_known=bool(known))
    return found


def _within_scales(
    slopes: Learning | None, people: Sequence[Person], visits: list[str]
) -> Learning | None:
    """Keep the slopes, each of which is on one scale, but no thresholds to set side by side."""
    scale = scale_of_people(person.data for person in people)
    if scale.is_common:
        return slopes
    if slopes:
        return replace(slopes, values=[], warnings=(*slopes.warnings, _WITHIN_SCALES))
    if any(len(person.thresholds_db) > 1 for person in people):
        return Learning(status=scale.status, visits=visits, n=0, slopes={}, values=[])
    return None


def _d_primes(person: Person) -> Iterator[_Point]:
    """The mean over each visit's conditions."""
    for part in person.parts_or_whole:
        trials = part.data.trials
        factors = (FACTOR_PREFIX + name for name in part.data.rows[0].within or ["visit"])
        names = (e for e in factors if plain(e.removeprefix(FACTOR_PREFIX)) in _VISIT_NAMES)
        column = next((e for e in names if e in trials and trials[e].notna().any()), "session")
        if not person.parts and trials[column].nunique() < 2:
            continue
        within = part.data.rows[0].within
        others = [level for name, level in within.items() if FACTOR_PREFIX + name != column]
        kind = ", ".join([part.data.part.task, part.data.part.sounds, *others])
        for visit, own in trials[trials["phase"] == "main"].groupby(column, sort=False):
            d_primes = pd.Series(stats.batch.rates(*outcome_counts(own, part.data.conditions))[1])
            d_primes *= TO_ONE_SOUND if part.data.is_two_interval else 1
            if d_primes.notna().any():
                # Only visits with the same conditions can be compared.
                names_had = compress(part.data.conditions, d_primes.notna())
                yield str(visit), ", ".join([kind, *sorted(names_had)]), d_primes.mean()


def _thresholds(person: Person) -> Iterator[_Point]:
    for each in person.staircases:
        if each.threshold_db is not None and each.scale.is_common:
            yield each.visit or str(each.session), each.scale.name or "", each.threshold_db


def slopes_over_visits(points: dict[str, list[_Point]], visits: list[str]) -> Learning | None:
    """Each person's least-squares slope over visits, and the t test of their mean.

    Each task and set of sounds has a line of its own height. One person is tested by the scatter
    about their line.
    """
    lines, values = {}, []
    for label, own in points.items():
        table = pd.DataFrame(own, columns=["visit", "kind", "value"]).astype({"value": float})
        means = table.groupby("visit")["value"].mean()
        values.append([means.get(visit) for visit in visits])
        both = table.assign(visit=table["visit"].map(visits.index).astype(float)).set_index("kind")
        x, y = (both - both.groupby("kind").transform("mean").to_numpy()).to_numpy().T
        if x.any():
            lines[label] = x, y, len(x) - table["kind"].nunique() - 1
    if not lines:
        return None
    slopes = {label: float(x @ y / (x @ x)) for label, (x, y, _) in lines.items()}
    slope = float(np.mean(list(slopes.values())))
    if len(lines) > 1:
        df, se = len(lines) - 1, np.std(list(slopes.values()), ddof=1) / np.sqrt(len(lines))
    else:
        x, y, df = next(iter(lines.values()))
        se = np.sqrt(((y - slope * x) ** 2).sum() / max(df, 1) / (x @ x))
    known = {"visits": visits, "n": len(lines), "slope": slope, "slopes": slopes, "values": values}
    if not df or se < 1e-12:
        return Learning(warnings=("There is no scatter to test the slope against.",), **known)  # type: ignore[arg-type]
    half_width, p = stdtrit(df, 0.975) * se, float(2 * stdtr(df, -abs(slope / se)))
    return Learning(slope_ci=bounds(slope - half_width, slope + half_width), p=p, **known)  # type: ignore[arg-type]
