"""Data to share: sessions as BIDS or Psych-DS, or the two tables as CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.export.csv_tables import csv_files
from analysis.export.dataset import Dataset, dataset_of
from analysis.export.standards import bids_files, psych_ds_files
from analysis.importers.sources import find_sources
from analysis.importers.tables.flags import Columns, asks_for_flags
from analysis.study.from_sources import read_sample, read_sessions
from experiment.errors import Message, Remedy, TwigsnapError, near_match
from experiment.outputs import write_new
from experiment.workers import Progress, no_progress

_DATASETS: dict[str, Callable[[Dataset, Path], dict[Path, str]]] = {
    "bids": bids_files,
    "psych-ds": psych_ds_files,
}
# The remedies for a table that cannot be read name flags, which export does not take.
_ANALYZE_HAS_FLAGS = Remedy(
    "command_line", "\nThose are flags of twigsnap analyze, which writes the same trials.csv."
)


@dataclass(frozen=True)
class Exported:
    """What an export wrote, and what its user should know before sharing it."""

    count: int
    unit: str
    """What was counted: session or trial."""
    warnings: Sequence[Message]
    remarks: Sequence[str]


def export_data(
    path: Path, format_name: str, out: Path, progress: Progress = no_progress
) -> Exported:
    """Write the data at `path` to a new or empty folder. A failure leaves `out` as it was."""
    name = format_name.strip().lower()
    if name not in (formats := [*_DATASETS, "csv"]):
        raise TwigsnapError(
            "unknown_format",
            f"--format is bids, psych-ds or csv, not '{format_name}'."
            f"{near_match(format_name, formats)}",
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise TwigsnapError(
            "folder_not_empty",
            f"{out} is not an empty folder, and is left alone.",
            Remedy("choose_folder", "Give a new --out."),
        )
    if name == "csv":
        return _export_tables(path, out.resolve(), progress)
    sources = find_sources([path])
    if sources.tables:
        problem = f"{path} holds no twigsnap sessions, which are all that is exported."
        raise TwigsnapError("no_sessions", problem, folder=str(path))
    dataset = dataset_of(read_sessions(sources, progress))
    files = _DATASETS[name](dataset, out.resolve())
    write_new({file: text.encode() for file, text in files.items()})
    remark = "Add your authors and licence to its dataset_description.json before you share it."
    warnings = [*sources.warnings, *dataset.warnings]
    return Exported(len(dataset.sessions), "session", warnings, [remark])


def _export_tables(path: Path, out: Path, progress: Progress) -> Exported:
    sources = find_sources([path])
    try:
        sample = read_sample(sources, Columns(), False, progress)
    except TwigsnapError as error:
        message = error.message
        if not (sources.tables and asks_for_flags(message)):
            raise
        raise TwigsnapError(
            message.kind, message.problem, *message.remedies, _ANALYZE_HAS_FLAGS, **message.facts
        ) from error
    files, trials = csv_files(sample, out)
    write_new(files)
    remarks = sample.data.remarks
    if sample.data.simulated:
        remarks.append("These data are simulated, as participants.csv and columns.txt say.")
    has_gaps = sample.data.trials["audio_fault"].any()
    if has_gaps or not all(person.in_sample for person in sample.people):
        remarks.append("Some trials are not in the group results: choose rows by in_sample.")
    return Exported(trials, "trial", sample.warnings, remarks)
