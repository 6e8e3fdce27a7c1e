"""What each file beside the report holds."""

from collections.abc import Iterable, Sequence

from analysis.formatting import printable
from analysis.plots.plot import Plot

CAPTIONS_NAME = "figures/captions.txt"
_HOLDS = {
    "results.json": "every number",
    "methods.txt": "the methods, as plain text",
    "trials.csv": "a row for each scored trial",
    "participants.csv": "a row for each person",
    "parts.csv": "a row for each of a person's visits, tasks or sets of sounds",
    "conditions.csv": "a row for each person in each condition",
    "levels.csv": "a row for each person at each signal level",
    "staircases.csv": "a row for each threshold",
    "confidence.csv": "a row for each person at each step of confidence",
    "group_means.csv": "the means, with their intervals",
    "group_tests.csv": "the group's tests",
    "auc_tests.csv": "a row for each pair of a person's AUCs",
    "factorial.csv": "a row for each effect of the factors",
    "contrasts.csv": "a row for each follow-up contrast",
    "correlations.csv": "a row for each score with each measure",
    CAPTIONS_NAME: "the caption of each figure",
}


def described(names: Iterable[str], figures: Sequence[Plot]) -> dict[str, str]:
    """A figure is listed once, under its SVG file."""
    drawn = {f"figures/{each.name}.svg": each.title for each in figures}
    return {name: _HOLDS[name] for name in sorted(names, key=list(_HOLDS).index)} | drawn


def captions_text(figures: Sequence[Plot], stamp: str) -> str:
    """The files have none, since a journal sets captions itself."""
    captions = (f"{each.name}: {each.title}. {each.caption}".strip() for each in figures)
    return printable("\n\n".join(filter(None, (stamp, *captions))) + "\n")
