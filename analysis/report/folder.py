"""A folder of results, which replaces earlier results and never touches anything else."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from analysis.data.writing import statistics_table_bytes, table_bytes
from analysis.importers.own_tables import is_own_table
from analysis.methods.text import methods_text
from analysis.plots.figure_files import figure_bytes
from analysis.plots.plot import Plot
from analysis.report.group_plots import group_plots
from analysis.report.page import look_of, report_html
from analysis.report.person_plots import Look, person_plots
from analysis.report.strata import strata_plots
from analysis.results import Results
from analysis.sources import Progress
from analysis.study.as_json import json_text
from analysis.study.as_tables import result_tables
from analysis.study.as_trials import TooManyTrialsError, scored_trials
from analysis.study.strata import Stratum
from experiment.outputs.ownership import write_folder
from experiment.session.layout import SessionFolder

REPORT_NAME = "report.html"
_TRIAL_TABLE_NAME = "trials.csv"


def write_results(
    results: Results, out: Path, progress: Progress, inputs: Sequence[Path] = ()
) -> list[str]:
    """Returns warnings. `inputs` are the paths that were analysed."""
    look, people = look_of(results), results.people
    strata = results.strata
    figures = list(strata_plots(strata, look) if strata else group_plots(results.group, look))
    methods, as_json = _methods(results), results.to_json()
    report = report_html(results, figures, methods, progress)
    texts = {"results.json": json_text(as_json)}
    if methods:
        texts["methods.txt"] = "\n".join(f"{heading}\n\n{text}\n" for heading, text in methods)
    contents = {name: text.encode() for name, text in texts.items()}
    if strata:
        figures += _stratum_rocs(strata, look)
    first = (results.group.people or people)[0]
    figures = figures or list(person_plots((first.parts or [first])[0], look))
    stamp = "Simulated data" if results.simulated else ""
    warnings = []
    for plot in progress(figures, len(figures), "Saving figures"):
        files, lacks_characters = figure_bytes(plot, stamp)
        contents |= {f"figures/{plot.name}.{suffix}": data for suffix, data in files.items()}
        if lacks_characters:
            warnings = ["No installed font has every character of the names. Use the SVG figures."]
    contents |= {f"{name}.csv": table_bytes(each) for name, each in result_tables(as_json).items()}
    if _holds_trials_of_its_own(out):
        warnings.append(
            f"The trial table is not written, since {out / _TRIAL_TABLE_NAME} is your data. To get "
            "it, give --out another folder."
        )
    else:
        try:
            trials = scored_trials(results.sample.data, results.sample.people)
            contents[_TRIAL_TABLE_NAME] = statistics_table_bytes(trials)
        except TooManyTrialsError as error:
            warnings.append(f"{_TRIAL_TABLE_NAME} is not written. {error}")
    write_folder(out, contents | {REPORT_NAME: report.encode()}, "analyze", inputs)
    return warnings


def _stratum_rocs(strata: Sequence[Stratum], look: Look) -> Iterator[Plot]:
    """Numbered as in the report, since a name may not be fit for a file."""
    for place, each in enumerate(strata, start=1):
        people = each.results.people
        plots = group_plots(each.results, look) if people[1:] else person_plots(people[0], look)
        for plot in islice(plots, 1):
            yield replace(plot, name=f"{plot.name}-{place}", title=f"{plot.title}: {each.name}")


def _holds_trials_of_its_own(out: Path) -> bool:
    """A session's log has the table's name, and so may a lab's own file."""
    path = out / _TRIAL_TABLE_NAME
    return SessionFolder(out).manifest.exists() or (path.exists() and not is_own_table(path))


def _methods(results: Results) -> list[tuple[str, str]]:
    if not results.sample.sessions:
        return []
    verdicts = {
        results.sample.sessions[number].origin: verdict
        for person in results.sample.people
        for number, verdict in zip(person.row_numbers, person.verdicts, strict=True)
    }
    sample, left_out = results.sessions(in_sample=True), results.sessions(in_sample=False)
    return methods_text(sample, left_out, lambda session: verdicts[session.origin])
