"""Data to share: sessions as BIDS or Psych-DS, or the two tables as CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.export.bids import bids_files
from analysis.export.dataset import Dataset, dataset_of
from analysis.export.flat import flat_files
from analysis.export.psych_ds import psych_ds_files
from analysis.importers.foreign import Columns
from analysis.sources import Progress, find_sources, no_progress, read_sample
from experiment.errors import TwigsnapError, near_match
from experiment.outputs.ownership import write_new

__all__ = ["export_data"]

_DATASETS: dict[str, Callable[[Dataset, Path], dict[Path, str]]] = {
    "bids": bids_files,
    "psych-ds": psych_ds_files,
}


@dataclass(frozen=True)
class Exported:
    count: int
    unit: str
    """What was counted: session or trial."""
    warnings: Sequence[str]
    remarks: Sequence[str]


def export_data(
    path: Path, format_name: str, out: Path, progress: Progress = no_progress
) -> Exported:
    """A failure leaves `out` as it was."""
    name = format_name.strip().lower()
    if name not in (formats := [*_DATASETS, "csv"]):
        raise TwigsnapError(
            "TODO",
            f"--format is bids, psych-ds or csv, not '{format_name}'."
            f"{near_match(format_name, formats)}",
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise TwigsnapError(
            "TODO", f"{out} is not an empty folder, and is left alone. Give a new --out."
        )
    if name == "csv":
        return _export_tables(path, out.resolve(), progress)
    sources = find_sources([path])
    if sources.tables:
        raise TwigsnapError(
            "TODO", f"{path} holds no twigsnap sessions, which are all that is exported."
        )
    dataset = dataset_of(sources.sessions(progress))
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
        if not (sources.tables and " --" in str(error)):
            raise
        raise TwigsnapError(
            "TODO",
            f"{error}\nThose are flags of twigsnap analyze, which writes the same trials.csv.",
        ) from error
    files, trials = flat_files(sample, out)
    write_new(files)
    remarks = sample.data.remarks
    if sample.data.simulated:
        remarks.append("These data are simulated, as participants.csv and columns.txt say.")
    has_gaps = sample.data.trials["audio_fault"].any()
    if has_gaps or not all(person.in_sample for person in sample.people):
        remarks.append("Some trials are not in the group results: choose rows by in_sample.")
    return Exported(trials, "trial", sample.warnings, remarks)
