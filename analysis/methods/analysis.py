"""The statistics that apply to the protocols in the sample."""

from collections import Counter
from collections.abc import Sequence

from analysis.importers.identity import Who
from analysis.importers.sessions.loading import Session, session_people
from analysis.importers.sessions.presentations import presentations, repeats_conditions
from analysis.methods.wording import by_protocol, count, listed, number, one_each, paragraph
from analysis.study.group import FEW_OBSERVERS
from analysis.study.person import Person
from analysis.study.roc import is_fitted_on_ratings
from experiment.protocol.model import Protocol
from experiment.tasks import TASKS

_BINOMIALS = (
    "treating yes/no conditions as independent binomials with one criterion each "
    "(Dorfman & Alf, 1968)"
)
_MULTINOMIALS = "treating ratings as one multinomial per stimulus (Dorfman & Alf, 1969)"
_INDICES = (
    "Sensitivity d′ and criterion c were computed for each listener and condition, from rates "
    "corrected as (k + 0.5)/(n + 1) (Hautus, 1995)."
)
_FITTED = "Each listener's ROC was fitted to the uncorrected counts by maximum likelihood"
_AREA = (
    "The area under the ROC (AUC), a measure of performance, is that of the equal-variance "
    "Gaussian model, with a profile-likelihood interval. A model with the signal's spread σ free "
    "was fitted too."
)
_LEVEL = "Intervals are 95% unless stated."


def table_analysis(people: Sequence[Person]) -> str:
    """For other people's tables, which have no protocol to say what was done."""
    own = [part for each in people for part in each.parts_or_whole]
    is_two_interval = any(each.data.is_two_interval for each in own)
    sources = set() if is_two_interval else {each.roc.source for each in own}
    models = {"conditions": _BINOMIALS, "ratings": _MULTINOMIALS}
    fitted = [model for source, model in models.items() if source in sources]
    applies = {
        _INDICES: any(each.rates for person in own for each in person.conditions),
        "Trials were two-interval choices, so d′ was (z(H) − z(F))/√2, and c was the bias between "
        "the intervals (Macmillan & Creelman, 2005). A listener's accuracy has Wilson's (1927) "
        "interval.": is_two_interval,
        f"{_FITTED}, {listed(fitted or [''])}. {_AREA}": fitted,
        "The area under the ROC (AUC) of the scores is empirical, with the interval of DeLong et "
        "al. (1988).": "scores" in sources,
        "Conditions were compared by Wald χ² tests (Marascuilo, 1970).": len(people) == 1
        and any(each.condition_tests for each in own),
        "Group means have t intervals.": len(people) > 1,
        _LEVEL: own,
    }
    return paragraph(*(sentence for sentence, is_so in applies.items() if is_so))


def analysis(sample: Sequence[Session]) -> str:
    if not sample:
        return "With no session in the sample, there were no group statistics."
    protocols = [group[0].manifest.protocol for group in by_protocol(sample)]
    loudness = [protocol for protocol in protocols if protocol.design == "loudness"]
    is_group = len(set(session_people(sample))) > 1
    scored = [record for session in sample for record in session.records if record.phase == "main"]
    gaps = sum(record.underruns > 0 for record in scored)
    timeouts = sum(record.outcome == "timeout" and not record.underruns for record in scored)
    sentences = [
        f"Only scored trials were analysed. Of these {len(scored):,}, {timeouts or 'none'} went "
        "unanswered" + (" and did not enter the rates." if timeouts else "."),
        f"The sound had a gap on {count(gaps, 'scored trial')}, which entered no estimate."
        if gaps
        else "",
        _INDICES,
        f"{_FITTED}, {listed(dict.fromkeys(e for each in protocols for e in _models(each)))}.",
        _kept_apart(sample, protocols),
        _AREA,
    ]
    if loudness:
        sentences.append(
            "The criterion and internal noise in dB came from a probit fit of the answers to "
            "level, with a lapse rate (Wichmann & Hill, 2001)."
        )
    if any(each.sounds.signal == each.sounds.noise for each in loudness):
        sentences.append("The ideal observer's AUC is that of a threshold on the levels played.")
    if len(loudness) < len(protocols):
        sentences.append("d′ and the ROC were also found for each signal level alone.")
    if any(len({each.optimal_beta for each in e.conditions}) > 1 for e in protocols):
        sentences.append(
            "The share of the optimal shift is the slope of c on the optimal c, ln β / d′."
        )
    if any(task.follow_ups for protocol in protocols for task in protocol.tasks):
        sentences.append("Accuracy was found for each step of confidence.")
    has_contrasts = any(size > 1 for each in protocols for size in _part_sizes(each).values())
    if is_group:
        sentences.append("Group means have t intervals.")
    is_few = len(set(session_people(sample))) <= FEW_OBSERVERS and any(e.visits for e in protocols)
    if has_contrasts and is_group and is_few:
        sentences.append("Each listener's c was also compared by a Wald χ² test.")
    elif has_contrasts and not is_group:
        sentences.append("Conditions were compared by Wald χ² tests (Marascuilo, 1970).")
    has_every_condition = _have_every_condition(sample)
    by_group = Counter(session.group for session in one_each(sample))
    if has_contrasts and sum(has_every_condition) > 1 and max(by_group.values()) > 1:
        sentences.append(
            "Effects of condition on c and d′ were tested by repeated-measures ANOVA with the "
            "Greenhouse–Geisser correction, and by paired t tests with Holm's adjustment."
        )
        if not all(has_every_condition):
            sentences.append("Only listeners who had every condition entered that ANOVA.")
    paired = [e.manifest.protocol for e in sample if e.manifest.protocol.trials.two_interval]
    compared = [e for e in paired if not e.has_unequal_spreads or _MULTINOMIALS in _models(e)]
    margins = sorted({each.equivalence_margin for each in compared})
    if is_group and margins:
        sentences.append(
            "Fitted AUC and two-interval accuracy, which the area theorem predicts to be equal "
            "(Green & Swets, 1966), were compared by two one-sided paired t tests at 5% "
            f"(Schuirmann, 1987), with an equivalence margin of ±{number(margins[0])}"
            + (", the narrowest that any session was run under" if margins[1:] else "")
            + ". They counted as different only if the whole 95% interval lay beyond that margin."
        )
        if any(each.has_unequal_spreads for each in compared):
            sentences.append(
                "Because the spreads were unequal, that test used the fit with σ free."
            )
    sentences.append(_LEVEL)
    return paragraph(*sentences)


def _have_every_condition(sample: Sequence[Session]) -> list[bool]:
    """For each person. Where visits repeat the conditions, each is tested by itself."""
    lacking: dict[Who, set[str]] = {}
    for who, stored in zip(session_people(sample), (e.manifest for e in sample), strict=True):
        tested = stored.plan if repeats_conditions(stored.protocol) else stored.protocol
        own = lacking.setdefault(who, {each.name for each in tested.conditions})
        own -= {each.name for each in stored.plan.conditions}
    return [not own for own in lacking.values()]


def _kept_apart(sample: Sequence[Session], protocols: Sequence[Protocol]) -> str:
    tasks: dict[object, set[str]] = {}
    for who, session in zip(session_people(sample), sample, strict=True):
        tasks.setdefault(who, set()).update(
            task for task, _ in _part_sizes(session.manifest.protocol)
        )
    kinds = {
        "group": any(session.group for session in sample),
        "visit": any(map(repeats_conditions, protocols)),
        "task": any(len(own) > 1 for own in tasks.values()),
        "set of sounds": any(sounds for each in protocols for _, sounds in _part_sizes(each)),
    }
    if not (apart := [kind for kind, is_so in kinds.items() if is_so]):
        return ""
    return f"Estimates were made for each {listed(apart)} separately."


def _part_sizes(protocol: Protocol) -> Counter[tuple[str, str]]:
    """How many conditions share each task and set of sounds."""
    return Counter((each.task, each.sounds) for each in presentations(protocol).values())


def _models(protocol: Protocol) -> list[str]:
    return [_model(protocol, task, size) for (task, _), size in _part_sizes(protocol).items()]


def _model(protocol: Protocol, task_name: str, conditions: int) -> str:
    task = TASKS[task_name]
    if not task.rating_steps(protocol):
        return _BINOMIALS
    if is_fitted_on_ratings(True, conditions):
        return _MULTINOMIALS
    yes = sorted(str(e.rating) for e in task.answers(protocol, "right") if e.response == "yes")
    ratings = task.methods_wording(protocol).yes_ratings or f"a rating of {listed(yes, 'or')}"
    return f"{_BINOMIALS}, where {ratings} counted as yes"
