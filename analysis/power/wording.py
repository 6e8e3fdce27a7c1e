"""What a power table assumed and how to read it, in words."""

from collections.abc import Iterator

import pandas as pd

from analysis.power.plan import Plan, two_interval_trials
from analysis.study.group import FEW_OBSERVERS
from experiment.simulation.listeners import Listener, hearing_of

_LABELS = {
    "internal_noise_db": "internal noise {:g} dB",
    "threshold_db": "threshold {:g} dB",
    "shift_fraction": "shift {:g} of the optimal",
    "lapse_rate": "lapse rate {:g}",
    "variation": "variation {:g}",
}
WORTH_SAYING = 0.02  # As a share of people.
NO_SHIFT = "The criterion shift does not apply: there is only one condition."


def no_area(plan: Plan) -> str:
    if two_interval_trials(plan.protocol):
        return "The area theorem is not estimated: unequal spreads bias the equal-variance AUC."
    return "The area theorem does not apply: there are no two-interval trials."


def assumptions(plan: Plan) -> dict[str, float]:
    """The fields of the population that matter in this design."""
    population = plan.population
    sensitivity = hearing_of(Listener(), plan.protocol).sensitivity_parameter
    values = vars(population) | {"threshold_db": population.mean_threshold_db(plan.protocol)}
    names = (sensitivity, "shift_fraction", "lapse_rate", "variation")
    return {name: round(values[name], 3) for name in names}


def describe(values: dict[str, float]) -> str:
    return ", ".join(label.format(values[k]) for k, label in _LABELS.items() if k in values)


def notes(plan: Plan, table: pd.DataFrame) -> Iterator[str]:
    protocol = plan.protocol
    if protocol.groups or protocol.visits:
        yield "These figures are for one group at one visit. For a difference, give --effect."
    if not plan.tests_shift:
        yield NO_SHIFT
    else:
        if has_few(table).any():
            yield "each person: the chance that one observer's own criterion shift is clear."
        if not has_few(table).all():
            yield "shift: studies in which c differs between conditions (ANOVA, p < .05)."
        betas = {round(condition.optimal_beta, 9) for condition in protocol.conditions}
        if not plan.population.shift_fraction or len(betas) == 1:
            yield "  These listeners make no shift, so that is the rate of false positives."
    if not plan.tests_area:
        yield no_area(plan)
    elif has_few(table).all():
        yield f"The area theorem is a group test, and is shown for over {FEW_OBSERVERS} people."
    else:
        yield (
            "area theorem: studies that show the fitted AUC and the accuracy on the two-interval "
            f"pairs to be within {protocol.equivalence_margin:g}."
        )
    yield "Brackets hold the 95% Monte Carlo interval. trials are per condition."
    yield "±group and ±person: the average half-width of the AUC's 95% interval."
    for name, what_happens in (
        ("excluded_share", "are excluded, or fail the staircase, and are not replaced"),
        ("unfitted_share", "make too few errors for a fitted AUC, and are left out of it"),
    ):
        if (share := table[name].max()) >= WORTH_SAYING:
            yield f"Up to {share:.0%} of people {what_happens}."


def power_cell(row: "pd.Series[float]", name: str) -> str:
    if pd.isna(row[name]):
        return "–"
    low, high = (100 * row[f"{name}_{end}"] for end in ("low", "high"))
    return f"{row[name]:.0%} ({low:.0f}-{high:.0f})"


def has_few(table: pd.DataFrame) -> "pd.Series[bool]":
    """For each row: whether each observer is tested alone, and no group test is shown."""
    return table["participants"] <= FEW_OBSERVERS


def rows(plan: Plan, table: pd.DataFrame) -> list[dict[str, str]]:
    """The table for a terminal, by heading, without the columns that do not apply."""

    def area(value: float) -> str:
        return "none" if pd.isna(value) else f"{value:.3f}"

    shown, few = [], has_few(table)
    for (_, row), is_few in zip(table.iterrows(), few, strict=True):
        cells = {"trials": f"{row.trials:.0f}"}
        if plan.tests_area:
            cells["pairs"] = f"{row.two_interval_trials:.0f}"
        cells |= {"min": f"{row.session_minutes:.0f}", "people": f"{row.participants:.0f}"}
        tests = {
            "each person": ("person_shift_power", plan.tests_shift, True),
            "shift": ("shift_power", plan.tests_shift, False),
            "area theorem": ("area_power", plan.tests_area, False),
        }
        for heading, (name, applies, is_for_few) in tests.items():
            if applies and (few == is_for_few).any():
                cells[heading] = power_cell(row, name) if is_few == is_for_few else "–"
        cells |= {
            "AUC": area(row.auc),
            "±group": area(row.group_auc_half_width),
            "±person": area(row.person_auc_half_width),
        }
        shown.append(cells)
    return shown
