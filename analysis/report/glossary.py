"""The report's terms. Each is explained only where the results use it."""

from collections.abc import Iterator

from analysis.results import Results


def glossary(results: Results) -> Iterator[tuple[str, str]]:
    people = [e for each in results.people for e in each.parts_or_whole if e.has_scored_trials]
    with_roc = [each for each in people if not each.data.is_two_interval]
    fitted = [each for each in with_roc if each.roc.source != "scores"]
    group = results.group
    tables = [each for each in results.further.factorial.values() if each.effects]
    if with_roc:
        yield "AUC", "The area under the ROC: 0.5 for guessing, and 1 for perfect performance."
    if fitted:
        yield (
            "Fitted AUC",
            "From normal evidence of equal variance, by maximum likelihood. A listener's interval "
            "is a profile-likelihood one.",
        )
        yield (
            "Empirical AUC",
            "Joins the observed points with straight lines, and so tends to read low.",
        )
    elif with_roc:
        yield (
            "Empirical AUC",
            "The share of all pairs of a signal and a noise in which the signal has the higher "
            "score. A tie counts half. A listener's interval is DeLong's.",
        )
    if any(each.roc.equal_variance.auc is not None for each in fitted):
        yield (
            "μ, σ, dₐ, G², AIC",
            "The signal's mean and spread, where the noise has 0 and 1; their separation in units "
            "of both spreads; the misfit; and the misfit allowing for parameters.",
        )
    if any(each.ideal_auc for each in people):
        yield (
            "Ideal observer",
            "A threshold swept over the levels played. It describes the sounds, and a good "
            "listener can top it by chance.",
        )
    if len(with_roc) < len(people):
        yield (
            "d′, c",
            "Sensitivity, divided by √2 to put it on the scale of one sound; and the bias toward "
            "one interval. A hit is a right choice of the interval that counts as signal, and a c "
            "above 0 is reluctance to choose it. FA is a false alarm, and CR a correct rejection.",
        )
    if any(each.rates for person in with_roc for each in person.conditions):
        yield (
            "d′, c, β",
            "Sensitivity, criterion and likelihood ratio, from rates corrected as "
            "(k + 0.5)/(n + 1). A c above 0 is reluctance to say yes. FA is a false alarm, and CR "
            "a correct rejection.",
        )
    if any(each.level_use and each.level_use.psychometric.spread for each in people):
        yield "Criterion level", "The level at which the fitted share of “yes” is one half."
    if any(e and e.efficiency for each in people for e in (each.level_use, *each.levels)):
        yield "Efficiency", "The square of the listener's d′ over the ideal observer's."
    if len(group.people) > 1 and (group.effects or tables):
        is_within = bool(group.effects) or any(each.layout.within for each in tables)
        within = ", and within listeners with the Greenhouse–Geisser correction" * is_within
        yield (
            "F tests",
            f"Type III{within}. Finding no change does not show that there is none: read the "
            "interval.",
        )
