"""The pull of the last answer and the last feedback."""

from analysis import stats
from analysis.formatting import bracketed, p_value, stated
from analysis.plots.plot import INK, Axis, Guide, Layer, Plot, Points, Style
from analysis.report.finding import Finding
from analysis.report.tables import table_of
from analysis.report.topics.topic import Topic
from analysis.results import Results
from analysis.study.sensitivity import ALPHA

_TITLE, _QUESTION = "The pull of the last trial", "Did the last trial pull the next answer?"
_NAMES = {"last_answer": "Last answer", "last_source": "Last source"}
_CLAIMS = {
    "last_answer": ("Answers tended to repeat.", "Answers tended to alternate."),
    "last_source": ("Answers leaned to the last source.", "Answers shunned the last source."),
}


def history(results: Results) -> Topic | None:
    if (found := results.further.history) is None:
        return None
    if not (pulls := found.pulls):
        return Topic(_TITLE, [Finding(_QUESTION, "This cannot be tested.", found.status)], [], [])
    adjusted = dict(zip(pulls, stats.batch.holm([e.p for e in pulls.values()]), strict=True))
    claims = [_CLAIMS[name][e.estimate < 0] for name, e in pulls.items() if adjusted[name] < ALPHA]
    sizes = [stated(each.estimate, each.estimate_ci) for each in pulls.values()]
    evidence = (
        f"The criterion c moved {sizes[0]} toward the last answer, and {sizes[1]} toward the last "
        f"source, which is what any feedback reveals. That is over {found.n_trials:,} pairs of "
        "trials. A criterion that drifts slowly also makes answers repeat."
    )
    rows = (
        {
            "Pull toward": _NAMES[name],
            "Shift of c (95% CI)": bracketed(each.estimate, each.estimate_ci),
            "p (Holm)": p_value(adjusted[name]),
        }
        for name, each in pulls.items()
    )
    intervals = [each.estimate_ci for each in pulls.values()]
    layers: list[Layer] = [
        Guide((0, 0), (1, 0)),
        Points([0, 1], [e.estimate for e in pulls.values()], Style(INK, "D"), False, intervals),
    ]
    x = Axis.of_names(list(_NAMES.values()))
    y = Axis.spanning("Shift of c toward it", [0, *(end for each in intervals for end in each)])
    return Topic(
        _TITLE,
        [Finding(_QUESTION, " ".join(claims) or "Not clearly.", evidence)],
        [Plot("history", _TITLE, "With 95% intervals.", x, y, layers, 1)],
        list(table_of(_TITLE, rows)),
    )
