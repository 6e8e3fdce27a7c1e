"""An effect of the factors, in a sentence."""

from collections.abc import Iterator

from analysis import stats
from analysis.report.measures import MEASURES
from analysis.report.numbers import f_text, fixed, p_text, stated
from analysis.study.factorial import FactorEffect, Factorial

_MAX_LEVELS, _MAX_NAMED = 4, 5


def effect_text(measure: str, table: Factorial, effect: FactorEffect) -> str:
    """The means, or the one contrast that is the effect, and its test. It has no full stop."""
    digits, factors, pieces = MEASURES[measure].digits, effect.test.factors, []
    if len(factors) == 1:
        means = table.layout.means(factors[0])
        if len(means) > _MAX_LEVELS:
            low, *_, high = sorted(means, key=means.__getitem__)
            ends = (f"{fixed(means[at], digits)} in “{at}”" for at in (low, high))
            pieces.append("from {} to {}".format(*ends))
        else:
            pieces.append(", ".join(f"{fixed(e, digits)} in “{at}”" for at, e in means.items()))
    tested = [each for each in effect.contrasts if each.test.p is not None]
    if len(tested) == len(effect.contrasts) == 1:
        name, test = tested[0].name, tested[0].test
        size = stated(test.difference, test.difference_ci, digits)
        pieces.append(f"{'a difference of' if pieces else f'{name} ='} {size}")
        return "; ".join([*pieces, _t_text(test)])
    return "; ".join([*pieces, anova_row_text(effect.test)])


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


def left_out_text(table: Factorial) -> str:
    """Empty if the ANOVA has everyone."""
    if not table.left_out:
        return ""
    who = table.left_out
    named = ", ".join(who) if len(who) <= _MAX_NAMED else f"{len(who)} listeners"
    return f"Left out for lack of a value or a group: {named}."
