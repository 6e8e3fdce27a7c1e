"""A folder of results, which replaces earlier results and never touches anything else."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from analysis.importers.own_tables import is_own_table
from analysis.io.writing import statistics_table_bytes, table_bytes
from analysis.methods.analysis import table_analysis
from analysis.methods.further import further_analyses
from analysis.methods.text import methods_text
from analysis.plots.figure_files import figure_bytes
from analysis.report.figures import stamp_of, study_figures
from analysis.report.files import CAPTIONS_NAME, captions_text, described
from analysis.report.page import report_html
from analysis.results import Results
from analysis.sources import Progress
from analysis.study.as_json import json_text
from analysis.study.as_tables import result_tables
from analysis.study.as_trials import TooManyTrialsError, scored_trials
from experiment.outputs.ownership import write_folder
from experiment.session.layout import SessionFolder
from experiment.workers import Mapper

REPORT_NAME = "report.html"
_TRIAL_TABLE_NAME = "trials.csv"


def write_results(
    results: Results,
    out: Path,
    progress: Progress,
    inputs: Sequence[Path] = (),
    mapper: Mapper = map,
) -> list[str]:
    """Returns warnings. `inputs` are the paths that were analysed."""
    # First, so that any helpers draw them while the rest is made.
    figures = study_figures(results)
    saved = mapper(partial(figure_bytes, stamp=stamp_of(results)), figures)
    methods, contents, warnings = _methods(results), _json_and_tables(results), []
    if methods:
        sections = (f"{heading}\n\n{text}\n" for heading, text in methods)
        contents["methods.txt"] = "\n".join(sections).encode()
    if _holds_trials_of_its_own(out):
        warnings.append(
            f"The trial table is not written, since {out / _TRIAL_TABLE_NAME} is your data. To get "
            "it, give --out another folder."
        )
    else:
        try:
            contents[_TRIAL_TABLE_NAME] = statistics_table_bytes(
                scored_trials(results.sample.data, results.sample.people)
            )
        except TooManyTrialsError as error:
            warnings.append(f"{_TRIAL_TABLE_NAME} is not written. {error}")
    if figures:
        contents[CAPTIONS_NAME] = captions_text(figures, stamp_of(results)).encode()
    report = report_html(results, methods, described(contents, figures), progress, mapper)
    lacks_characters = False
    drawn = progress(saved, len(figures), "Saving figures")
    for (files, lacks), plot in zip(drawn, figures, strict=True):
        contents |= {f"figures/{plot.name}.{suffix}": data for suffix, data in files.items()}
        lacks_characters |= lacks
    if lacks_characters:
        warnings.append("No installed font has every character of the names. Use the SVG figures.")
    write_folder(out, contents | {REPORT_NAME: report}, "analyze", inputs)
    return warnings


def _json_and_tables(results: Results) -> dict[str, bytes]:
    as_json = results.to_json()
    tables = {f"{name}.csv": table_bytes(each) for name, each in result_tables(as_json).items()}
    return {"results.json": json_text(as_json).encode()} | tables


def _holds_trials_of_its_own(out: Path) -> bool:
    """A session's log has the table's name, and so may a lab's own file."""
    path = out / _TRIAL_TABLE_NAME
    return SessionFolder(out).manifest.exists() or (path.exists() and not is_own_table(path))


def _methods(results: Results) -> list[tuple[str, str]]:
    further = further_analyses(results.group, results.strata, results.further)
    if not results.sample.sessions:
        sections = {"Analysis": table_analysis(results.group.people), "Further analyses": further}
        return [(heading, text) for heading, text in sections.items() if text]
    verdicts = {
        results.sample.sessions[number].origin: verdict
        for person in results.sample.people
        for number, verdict in zip(person.row_numbers, person.verdicts, strict=True)
    }
    sample, left_out = results.sessions(in_sample=True), results.sessions(in_sample=False)
    return methods_text(sample, left_out, lambda session: verdicts[session.origin], further)
