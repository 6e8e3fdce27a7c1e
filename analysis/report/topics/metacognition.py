"""How well confidence tells right answers from wrong ones."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median

import numpy as np

from analysis import stats
from analysis.formatting import bracketed, fixed, mean_text, stated
from analysis.plots.plot import FAINT, INK, Axis, Layer, Line, Plot, Points, Style
from analysis.report.curves import CHANCE
from analysis.report.effects import main_effects
from analysis.report.finding import Finding
from analysis.report.tables import table_of
from analysis.report.topics.topic import Topic
from analysis.results import Results

_QUESTION = "How well did confidence track accuracy?"
_IDEAL = "An ideal judge of their own answers gets 1."
_CRITERIA = (
    "Under unequal variance the M-ratio moves with the criterion, so payoffs or any other bias can "
    "fake an effect on metacognition."
)


def metacognition(results: Results) -> Topic | None:
    group = results.group
    own = {each.data.label: each.metacognition for each in group.people if each.metacognition}
    if not own:
        return None
    by_condition = (
        {
            "Condition": name,
            "Meta-d′ (95% CI)": mean_text(means.get("meta_d_prime")),
            "M-ratio (95% CI)": mean_text(means.get("m_ratio")),
        }
        for name, means in group.conditions.items()
        if len(group.conditions) > 1
    )
    by_person = (
        {
            "ID": label,
            "d′": fixed(each.d_prime),
            "Meta-d′ (95% CI)": bracketed(each.meta_d_prime, each.meta_d_prime_ci),
            "M-ratio (95% CI)": bracketed(each.m_ratio, each.m_ratio_ci),
            "Type-2 AUC (95% CI)": bracketed(each.type2_auc, each.type2_auc_ci, 3),
        }
        for label, each in own.items()
    )
    fits = list(own.values())
    return Topic(
        "Metacognition",
        [_of_group(results, fits) if len(fits) > 1 else _of_one(results, fits[0])],
        list(_plots(fits)),
        [*table_of("Means by condition", by_condition), *table_of("Each listener", by_person)],
        leads=any(each.confidence for each in group.people),
    )


def _of_one(results: Results, fit: stats.MetaD) -> Finding:
    type2 = f"The type-2 AUC is {stated(fit.type2_auc, fit.type2_auc_ci, 3)}."
    if fit.m_ratio is None:
        return Finding(_QUESTION, "There is no M-ratio.", f"{fit.status} {type2}")
    meta = (
        f"Meta-d′ is {stated(fit.meta_d_prime, fit.meta_d_prime_ci)}, against a d′ of "
        f"{fixed(fit.d_prime)}."
    )
    evidence = " ".join([_IDEAL, meta, type2, *fit.warnings, _CRITERIA])
    return Finding(_QUESTION, f"M-ratio {stated(fit.m_ratio, fit.m_ratio_ci)}.", evidence)


def _of_group(results: Results, fits: Sequence[stats.MetaD]) -> Finding:
    means = results.group.means
    if (ratio := means.get("m_ratio")) is None:
        return Finding(_QUESTION, "Nobody has an M-ratio.", fits[0].status)
    meta, type2 = means["meta_d_prime"], means.get("type2_auc")
    of_all = f" of the {len(fits)}" if ratio.n < len(fits) else ""
    sentences = [
        f"That is the mean over {ratio.n}{of_all} listeners. {_IDEAL}",
        f"Meta-d′ was {stated(meta.mean, meta.mean_ci)}"
        + (f", and the type-2 AUC {stated(type2.mean, type2.mean_ci, 3)}." if type2 else "."),
    ]
    if shaky := sum(each.m_ratio is not None and each.m_ratio_ci is None for each in fits):
        middle = median(each.m_ratio for each in fits if each.m_ratio is not None)
        sentences.append(
            f"For {shaky}, d′ is too near 0 for a steady ratio. The median is {fixed(middle)}."
        )
    effects = "".join(main_effects("m_ratio", results.further.factorial.get("m_ratio")))
    evidence = " ".join([*sentences, _CRITERIA]) + effects
    return Finding(_QUESTION, f"M-ratio {stated(ratio.mean, ratio.mean_ci)}.", evidence)


def _plots(fits: Sequence[stats.MetaD]) -> Iterator[Plot]:
    layers: list[Layer]
    if known := [each for each in fits if each.m_ratio is not None]:
        x, y = [each.d_prime for each in known], [each.meta_d_prime for each in known]
        intervals = [known[0].meta_d_prime_ci] if len(known) == 1 else []
        both = [0, *x, *y, *(end for each in intervals for end in each or ())]
        axes = Axis.spanning("d′", both), Axis.spanning("Meta-d′", both)
        ends = [axes[0].low, axes[0].high]
        layers = [
            Line(ends, ends, INK, 1, label="Ideal, M-ratio 1"),
            Points(x, y, Style(INK, "D"), len(known) > 1, intervals),
        ]
        yield Plot("meta-d-prime", "Meta-d′ against d′", "One mark a listener.", *axes, layers, 1)
    if rocs := [each.type2_roc for each in fits if each.type2_auc is not None]:
        curves, rates = [each.curve() for each in rocs], np.linspace(0, 1, 101)
        mean = np.mean([np.interp(rates, *each) for each in curves], 0)
        label = f"Type-2 AUC {fixed(fmean(e.auc or 0 for e in rocs), 3)}"
        layers = [
            *(Line(*each, FAINT, 0.8) for each in curves),
            Line(np.r_[0, rates], np.r_[0, mean], label=label),
            CHANCE,
        ]
        axes = Axis.of_rate("Confident when wrong"), Axis.of_rate("Confident when right")
        caption = "Grey lines are listeners, around their mean." if len(rocs) > 1 else ""
        yield Plot("type2-roc", "Type-2 ROC", caption, *axes, layers, 1)
