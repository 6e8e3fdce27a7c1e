"""Whether one person's conditions differ: in c, in d′, or in their empirical areas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from analysis import stats
from analysis.stats.empirical import compare_rocs
from analysis.stats.inputs import Floats
from analysis.stats.result import Z_95, chi_square_p
from analysis.study.conditions import ConditionResult
from analysis.study.person_data import PersonData
from analysis.study.sensitivity import ALPHA, Sensitivity, judge_sensitivity, sigma_within_person
from analysis.study.trials import Trials, condition_places

D_PRIME_FOLLOWS_CRITERION = (
    "The two sources have unequal spreads, so d′ changes with the criterion even when hearing "
    "does not."
)
_MAX_COMPARED_AREAS = 12


@dataclass(frozen=True)
class BlockTest:
    """The F test of a shift in c against how much c varies between one person's own blocks."""

    f: float
    df1: int
    df2: int
    p: float


@dataclass(frozen=True, kw_only=True, repr=False)
class ConditionTest(stats.Result):
    """The test that a measure is the same in all conditions, and the two that differ most."""

    lowest: str
    highest: str
    difference: float
    """The highest minus the lowest. Its interval is not adjusted for picking them."""
    difference_ci: tuple[float, float]
    chi_square: float
    df: int
    p: float
    blocks: BlockTest | None = None
    """Only c has this, and only where some condition has several blocks."""

    @property
    def is_clear(self) -> bool:
        """Whether it is beyond both the chance in the counts and the variation between blocks."""
        return max(self.p, self.blocks.p if self.blocks else 0) < ALPHA


@dataclass(frozen=True)
class AucTest:
    """A comparison of two empirical areas, which `first` and `second` name."""

    first: str
    second: str
    test: stats.AucComparison
    p_holm: float | None
    """Adjusted among the pairs of conditions. A paired test stands alone."""


def condition_tests(
    trials: Trials, conditions: Sequence[ConditionResult], data: PersonData
) -> dict[str, ConditionTest]:
    """Return the tests of c and d_prime, by name, where two or more conditions have them."""
    rates = _known_rates(conditions)
    if len(rates) < 2:
        return {}

    def compare(measure: str) -> ConditionTest:
        values = [getattr(table, measure) for table in rates.values()]
        errors = [getattr(table, f"{measure}_se") for table in rates.values()]
        return compare_conditions(list(rates), values, errors)

    d_prime = compare("d_prime")
    if data.has_unequal_spreads:
        d_prime = replace(d_prime, warnings=(D_PRIME_FOLLOWS_CRITERION,))
    return {"c": replace(compare("c"), blocks=block_test(trials, list(rates))), "d_prime": d_prime}


def _known_rates(conditions: Sequence[ConditionResult]) -> dict[str, stats.Rates]:
    return {
        result.name: result.rates
        for result in conditions
        if result.rates and result.rates.status == "ok"
    }


def compare_conditions(
    names: Sequence[str], values: Sequence[float], errors: Sequence[float]
) -> ConditionTest:
    """Find the two extreme conditions, and make one test over all, which picking cannot bias.

    chi-square = sum of w (value - weighted mean)^2 with w = 1 / SE^2, on k - 1 df: the Wald test
    that independent estimates are equal (for d', Marascuilo 1970).
    """
    estimates, weights = np.array(values), np.array(errors) ** -2.0
    chi_square = float(weights @ (estimates - np.average(estimates, weights=weights)) ** 2)
    low, high = estimates.argsort(kind="stable")[[0, -1]]
    difference, df = values[high] - values[low], len(values) - 1
    half_width = float(Z_95 * np.hypot(errors[low], errors[high]))
    return ConditionTest(
        lowest=names[low],
        highest=names[high],
        difference=difference,
        difference_ci=(difference - half_width, difference + half_width),
        chi_square=chi_square,
        df=df,
        p=chi_square_p(chi_square, df),
    )


def block_test(trials: Trials, conditions: Sequence[str]) -> BlockTest | None:
    """Test c against its blocks, if some condition has two. In a table, a session is a block."""
    condition = condition_places(trials, conditions)
    is_counted = (condition >= 0) & trials.is_answered
    counted = trials[is_counted]
    labels = condition[is_counted], counted.participant_row, counted.session, counted.block
    blocks: dict[tuple[int, ...], int] = {}
    keys = map(tuple, np.nan_to_num(labels).astype(int).T.tolist())
    block = np.array([blocks.setdefault(key, len(blocks)) for key in keys], int)
    cells = 4 * block + counted.outcome
    counts = np.bincount(cells, counted.count, 4 * len(blocks)).reshape(-1, 4).T.astype(float)
    usable = stats.batch.rates_of_cells(counts).ok
    condition_of_block = np.array([key[0] for key in blocks], int)[usable]
    tested, places = np.unique(condition_of_block, return_inverse=True)
    if not 1 < len(tested) < len(places):
        return None
    f, df1, df2, p = block_anova(counts[:, usable], places)
    return BlockTest(float(f), df1, df2, float(p)) if np.isfinite(f) else None


@np.errstate(all="ignore")  # Blocks that are all alike leave nothing to test by.
def block_anova(counts: Floats, condition: NDArray[np.intp]) -> tuple[Floats, int, int, Floats]:
    """Return F, its df and p for the one-way ANOVA of each block's c, from [outcome, ..., block].

    A wandering criterion widens this error, which a binomial one would not allow for. A block with
    n signals and m noises weighs n m / (n + m).
    """
    signals, noises = counts[:2].sum(0), counts[2:].sum(0)
    c, weights = stats.batch.rates_of_cells(counts).c, signals * noises / (signals + noises)
    members = np.eye(condition.max() + 1)[condition]
    means = ((weights * c) @ members / (weights @ members))[..., condition]
    overall = np.average(c, -1, weights, keepdims=True)
    effect, error = ((weights * gaps**2).sum(-1) for gaps in (means - overall, c - means))
    df1, df2 = members.shape[1] - 1, len(condition) - members.shape[1]
    f = np.where(error > 1e-20, effect / error * df2 / max(df1, 1), np.nan)
    return f, df1, df2, fdtrc(df1, df2, f)


def auc_tests(
    trials: Trials, conditions: Sequence[ConditionResult], levels_are_evidence: bool
) -> tuple[AucTest, ...]:
    """Compare the conditions that have ratings or scores, and any two measures of each trial."""
    rocs = {
        result.name: result.roc.empirical
        for result in conditions
        if result.roc and result.roc.empirical
    }
    pairs = list(combinations(rocs, 2)) if len(rocs) <= _MAX_COMPARED_AREAS else []
    tests = [compare_rocs(rocs[first], rocs[second]) for first, second in pairs]
    adjusted = stats.batch.holm([test.p for test in tests]).tolist() if tests else []
    between_conditions = [
        AucTest(first, second, test, None if np.isnan(p) else p)
        for (first, second), test, p in zip(pairs, tests, adjusted, strict=True)
    ]
    return (*between_conditions, *_paired_auc_tests(trials, levels_are_evidence))


def _paired_auc_tests(trials: Trials, levels_are_evidence: bool) -> Iterator[AucTest]:
    has_ratings = trials.is_rated.any()
    first_name, first = ("ratings", trials.rating) if has_ratings else ("scores", trials.level)
    others = {"other scores": trials.second_level}
    if has_ratings and levels_are_evidence:
        others["levels"] = trials.level
    for second_name, second in others.items():
        if (has_both := ~np.isnan(first + second)).any():
            test = stats.compare_aucs(trials.is_signal[has_both], first[has_both], second[has_both])
            yield AucTest(first_name, second_name, test, test.p)


def person_sensitivity(
    conditions: Sequence[ConditionResult],
    d_prime_test: ConditionTest | None,
    area_tests: Sequence[AucTest],
    data: PersonData,
) -> Sensitivity | None:
    """Judge whether sensitivity differed, by d' or, with only ratings or scores, by their areas."""
    aucs = [result.auc for result in conditions if result.auc is not None]
    if d_prime_test is None:
        tested = [pair for pair in area_tests if not pair.test.paired and pair.p_holm is not None]
        intervals = [pair.test.difference_ci or () for pair in tested]
        p = min((pair.p_holm or 0 for pair in tested), default=None)
        return None if p is None else judge_sensitivity(p, intervals, aucs, None)
    if data.has_unequal_spreads:
        return None
    rates = _known_rates(conditions).values()
    d_prime, c, se = np.array([(table.d_prime, table.c, table.d_prime_se) for table in rates]).T
    first, second = np.triu_indices(len(c), 1)
    half_widths = Z_95 * np.hypot(se[first], se[second])
    ends = (d_prime[first] - d_prime[second])[:, None] + np.outer(half_widths, [-1, 1])
    sigma = sigma_within_person(d_prime, c, se) if data.has_roc else None
    return judge_sensitivity(d_prime_test.p, ends.tolist(), aucs, sigma)
