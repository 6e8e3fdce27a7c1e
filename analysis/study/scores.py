"""Whether people's questionnaire scores, and other numbers about them, go with their results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from analysis import stats
from analysis.study.person import Person
from analysis.study.person_data import scale_of_people

MAX_SCORES = 100
_MIN_PEOPLE = 4


def _over_conditions(person: Person, name: str) -> float | None:
    values = [getattr(each.rates, name) for each in person.conditions if each.rates]
    return fmean(values) if values and None not in values else None


_MEASURES: dict[str, Callable[[Person], float | None]] = {
    "c": lambda each: _over_conditions(each, "c"),
    "d_prime": lambda each: _over_conditions(each, "d_prime"),
    "auc": lambda each: each.roc.headline.auc,
    "shift_fraction": lambda each: each.shift_fraction,
    "rt_s": lambda each: each.times.median_s if each.times else None,
    "m_ratio": lambda each: each.metacognition.m_ratio if each.metacognition else None,
}


@dataclass(frozen=True)
class ScoreCorrelation:
    score: str
    measure: str
    test: stats.Correlation
    p_holm: float
    """Of Pearson's r, among all of the study's correlations."""
    points: tuple[list[float | None], list[float | None]]


def correlations(people: Sequence[Person]) -> tuple[ScoreCorrelation, ...]:
    """Over everyone, whatever their group. The items of a summed score are not tested alone."""
    if len(people) < _MIN_PEOPLE:
        return ()
    rows = [each.data.rows[0] for each in people]
    scores: dict[str, list[float | None]] = {}
    for name in dict.fromkeys(n for row in rows for n in row.answers if n not in row.summed_items):
        values = [row.answers.get(name) for row in rows]
        if not any(isinstance(each, str) for each in values) and len(scores) < MAX_SCORES:
            scores[name] = [None if each is None else float(each) for each in values]
    measures = {name: list(map(of, people)) for name, of in _MEASURES.items()} if scores else {}
    if scale_of_people(each.data for each in people).is_common:
        thresholds_db = (each.thresholds_db for each in people)
        measures["threshold_db"] = [fmean(own) if own else None for own in thresholds_db]
    tests = {
        (score, measure): stats.correlation(scores[score], measures[measure])
        for score, measure in product(scores, measures)
    }
    tests = {key: test for key, test in tests.items() if test.p is not None}
    adjusted = stats.batch.holm([test.p for test in tests.values()])
    return tuple(
        ScoreCorrelation(score, measure, test, float(p), (scores[score], measures[measure]))
        for ((score, measure), test), p in zip(tests.items(), adjusted, strict=True)
    )
