"""What stands in for the AUC and the ROC, where every trial had two intervals."""

from collections.abc import Mapping, Sequence

from analysis.formatting import fixed, stated
from analysis.plots.plot import Axis, Guide, Layer, Plot, Points
from analysis.report.finding import Finding
from analysis.report.look import Look
from analysis.study.group import Group
from analysis.study.person import Person

_QUESTION = "How often was the right interval chosen?"
_MEANING = "With no bias toward an interval, that share equals the AUC of one sound."
_SCALE = "on the scale of one sound, and corrected for such a bias"
_Mark = tuple[float | None, tuple[float, float] | None]


def group_finding(group: Group) -> Finding:
    mean = group.means["two_interval_accuracy"]
    d_primes = {
        n: (m["d_prime"].mean, m["d_prime"].mean_ci)
        for n, m in group.conditions.items()
        if "d_prime" in m
    }
    evidence = f"That is the mean over {mean.n} listeners. {_MEANING} {_d_prime(d_primes)}"
    below = sum(
        (each.two_interval.accuracy or 0) < 0.5 for each in group.people if each.two_interval
    )
    doubt = f"For {below} of them it is under 0.5, so keys or labels may be reversed." * bool(below)
    answer = f"{stated(mean.mean, mean.mean_ci, 3)}."
    return Finding(_QUESTION, answer, f"{evidence} {doubt}".strip(), doubt)


def own_finding(person: Person) -> Finding:
    pairs = person.two_interval
    assert pairs is not None
    d_primes = {e.name: (e.rates.d_prime, None) for e in person.conditions if e.rates}
    evidence = " ".join([_MEANING, _d_prime(d_primes), *pairs.warnings])
    return Finding(_QUESTION, f"{stated(pairs.accuracy, pairs.accuracy_ci, 3)}.", evidence)


def _d_prime(by_condition: Mapping[str, _Mark]) -> str:
    if len(by_condition) != 1:
        return f"Each condition's d′ is {_SCALE}."
    ((d_prime, ends),) = by_condition.values()
    return f"d′ is {stated(d_prime, ends) if ends else fixed(d_prime)}, {_SCALE}."


def group_plot(group: Group, look: Look) -> Plot:
    marks = {
        n: (m["accuracy"].mean, m["accuracy"].mean_ci)
        for n, m in group.conditions.items()
        if "accuracy" in m
    }
    caption = "Small marks are listeners. Large marks are means, with 95% intervals."
    return _plot(marks, group.people, caption, look)


def own_plot(person: Person, look: Look) -> Plot:
    return _plot(_accuracies(person), (), "With 95% intervals.", look)


def _accuracies(person: Person) -> dict[str, _Mark]:
    return {
        e.name: (own.accuracy, own.accuracy_ci)
        for e in person.conditions
        if (own := e.two_interval)
    }


def _plot(marks: dict[str, _Mark], people: Sequence[Person], caption: str, look: Look) -> Plot:
    x, each_person = Axis.of_names(list(marks)), list(map(_accuracies, people))
    layers: list[Layer] = [Guide((0, 0.5), (1, 0.5), "Chance")]
    ends: list[float | None] = [0.5, 1]
    for place, (name, (accuracy, interval)) in enumerate(marks.items()):
        own = [each[name][0] for each in each_person if name in each]
        beside = [place - 0.3 + 0.2 * at / len(own) for at in range(len(own))]
        layers.append(Points(beside, own, look.styles[name], faint=True))
        layers.append(Points([place], [accuracy], look.styles[name], False, [interval], name))
        ends += [*own, *(interval or ())]
    y = Axis.spanning("Share of right choices", ends)
    return Plot("accuracy", "Two-interval accuracy", caption, x, y, layers, aspect=1)
