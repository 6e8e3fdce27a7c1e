"""An effect of the factors, in a sentence."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from analysis import stats
from analysis.formatting import f_text, fixed, p_text
from analysis.report.measures import MEASURES
from analysis.study.factorial import FactorEffect, Factorial

_MAX_LEVELS, _MAX_NAMED = 4, 5


def effect_text(measure: str, table: Factorial, effect: FactorEffect) -> str:
    """The means, or the one contrast that is the effect, and its test. It has no full stop."""
    factors, pieces = effect.test.factors, []
    if len(factors) == 1:
        pieces.append(means_text(measure, table.layout.means(factors[0])))
    tested = [each for each in effect.contrasts if each.test.p is not None]
    if len(tested) == len(effect.contrasts) == 1:
        name, test = tested[0].name, tested[0].test
        size = MEASURES[measure].stated(test.difference, test.difference_ci)
        pieces.append(f"{'a difference of' if pieces else f'{name} ='} {size}")
        return "; ".join([*pieces, _t_text(test)])
    return "; ".join([*pieces, anova_row_text(effect.test)])


def means_text(measure: str, means: Mapping[str, float]) -> str:
    said = {at: f"{MEASURES[measure].stated(mean, None)} in “{at}”" for at, mean in means.items()}
    if len(means) <= _MAX_LEVELS:
        return ", ".join(said.values())
    low, *_, high = sorted(means, key=means.__getitem__)
    return f"from {said[low]} to {said[high]}"


def shift_text(measure: str, table: Factorial, factors: Sequence[str], moved_by: str) -> str:
    """How far apart the two extreme levels of `moved_by` lie, at each level of the factors."""
    overall = table.layout.means(moved_by)
    low, *_, high = sorted(overall, key=overall.__getitem__)
    if len(overall) == 2:  # As in the contrast that follows.
        high, low = overall
    signed: dict[str, list[float]] = {}
    for place, values in table.layout.cells():
        if sign := (place[moved_by] == high) - (place[moved_by] == low):
            at = ", ".join(place[name] for name in factors)
            signed.setdefault(at, []).append(2 * sign * values.mean())
    gaps = means_text(measure, {at: fmean(own) for at, own in signed.items()})
    return f"“{high}” minus “{low}” was {gaps}; "


def anova_row_text(test: stats.AnovaEffect) -> str:
    if test.p is None:
        return test.status.removesuffix(".")
    return f_text(test.f, test.df1, test.df2, test.epsilon, test.p)


def _t_text(test: stats.WelchTest) -> str:
    return f"t({fixed(test.df, 1).removesuffix('.0')}) = {fixed(test.t)}, {p_text(test.p)}"


def main_effects(measure: str, table: Factorial | None) -> Iterator[str]:
    """A line for each factor."""
    for effect in table.effects.values() if table else ():
        if table and len(effect.test.factors) == 1:
            yield f"\nBy {effect.test.effect}: {effect_text(measure, table, effect)}."
    if table and table.effects and (left_out := left_out_text(table)):
        yield f"\n{left_out}"


def left_out_text(table: Factorial) -> str:
    """Empty if the ANOVA has everyone, and every cell."""
    who, cells, sentences = table.left_out, table.layout.cells_left_out, []
    if who:
        named = ", ".join(who) if len(who) <= _MAX_NAMED else f"{len(who)} listeners"
        sentences.append(f"Left out for lack of a value or a group: {named}.")
    if cells:
        named = "; ".join(cells) if len(cells) <= _MAX_NAMED else f"{len(cells)} combinations"
        sentences.append(f"Left out so that the factors are fully crossed: {named}.")
    return " ".join(sentences)
