"""A folder of results, which replaces earlier results and never touches anything else."""

from collections.abc import Iterable
from pathlib import Path

from analysis.data.writing import table_bytes
from analysis.methods.text import methods_text
from analysis.plots.figure_files import figure_bytes
from analysis.report.group_plots import group_plots
from analysis.report.page import look_of, report_html
from analysis.report.person_plots import person_plots
from analysis.study.as_json import json_text
from analysis.study.as_tables import result_tables
from analysis.study.results import Results
from analysis.study.sources import Progress
from experiment.outputs.ownership import write_folder

REPORT_NAME = "report.html"


def write_results(
    results: Results, out: Path, progress: Progress, inputs: Iterable[Path] = ()
) -> list[str]:
    """Returns warnings. `inputs` are the paths that were analysed."""
    look, people = look_of(results), results.people
    figures = list(group_plots(results.group, look))
    methods, as_json = _methods(results), results.to_json()
    report = report_html(results, figures, methods, progress)
    texts = {"results.json": json_text(as_json)}
    if methods:
        texts["methods.txt"] = "\n".join(f"{heading}\n\n{text}\n" for heading, text in methods)
    contents = {name: text.encode() for name, text in texts.items()}
    figures = figures or list(person_plots((results.group.people or people)[0], look))
    stamp = "Simulated data" if results.simulated else ""
    warnings = []
    for plot in progress(figures, len(figures), "Saving figures"):
        files, lacks_characters = figure_bytes(plot, stamp)
        contents |= {f"figures/{plot.name}.{suffix}": data for suffix, data in files.items()}
        if lacks_characters:
            warnings = ["No installed font has every character of the names. Use the SVG figures."]
    contents |= {f"{name}.csv": table_bytes(each) for name, each in result_tables(as_json).items()}
    write_folder(out, contents | {REPORT_NAME: report.encode()}, "analyze", inputs)
    return warnings


def _methods(results: Results) -> list[tuple[str, str]]:
    if not results.sessions:
        return []
    sample, left_out = (
        [session for e in results.people if e.in_sample == wanted for session in e.case.sessions]
        for wanted in (True, False)
    )
    return methods_text(sample, left_out)
