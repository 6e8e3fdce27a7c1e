"""The hierarchical model's typical listener."""

from analysis.formatting import bracketed, compact, fixed, stated
from analysis.plots.plot import INK, SOFT, Line, Points, Style
from analysis.report.curves import DASHED, roc_plot, with_area
from analysis.report.finding import Finding
from analysis.report.group_rocs import typical_layers
from analysis.report.tables import table_of
from analysis.report.topics.topic import Topic
from analysis.results import Results


def typical(results: Results) -> Topic | None:
    group, found = results.group, results.group.typical
    if found.auc is None:
        return None
    strata = results.strata if len(results.strata) > 1 else ()
    mixes = " It pools everything that the table below keeps apart." if strata else ""
    if group.needs_auc_each:
        mixes = " It mixes conditions that differ in sensitivity."
    evidence = (
        f"A hierarchical probit model fits the answers of {found.n} listeners at once, so those "
        f"without a fit of their own count too.{mixes} Its d′ is "
        f"{stated(found.d_prime, found.d_prime_ci)}, with an SD between listeners of "
        f"{fixed(found.d_prime_sd)}. {' '.join(found.warnings)}"
    )
    rows = (
        {
            "Whose trials": name,
            "Listeners": compact(own.n),
            "AUC (95% CI)": bracketed(own.auc, own.auc_ci, 3),
            "d′ (95% CI)": bracketed(own.d_prime, own.d_prime_ci),
            "SD of d′": fixed(own.d_prime_sd),
        }
        for name, own in [("All", found), *((e.name, e.results.typical) for e in strata)]
        if own.auc is not None
    )
    layers = typical_layers(found)
    if (roc := group.roc).auc is not None:
        label = with_area("Mean of own fits", roc.auc)
        layers.append(Line(roc.false_alarm_rates, roc.hit_rates, SOFT, 1.4, DASHED, label))
    rates = [e.rates for person in group.people for e in person.conditions if e.rates]
    x, y = [e.false_alarm_rate for e in rates], [e.hit_rate for e in rates]
    layers.append(Points(x, y, Style(INK, "D"), faint=True))
    caption = "With its 95% band." + " Each small mark is one listener in one condition." * bool(x)
    answer = f"{stated(found.auc, found.auc_ci, 3)}."
    return Topic(
        "The hierarchical model",
        [Finding("What is the typical listener's AUC?", answer, evidence.strip())],
        [roc_plot("hierarchical", "The typical listener", caption, layers)],
        list(table_of("The typical listener", rows)),
    )
