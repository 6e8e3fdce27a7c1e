"""Sessions as a dataset to share: BIDS or Psych-DS."""

from collections.abc import Callable, Sequence
from pathlib import Path

from analysis.export.bids import bids_files
from analysis.export.dataset import Dataset, dataset_of
from analysis.export.psych_ds import psych_ds_files
from analysis.study.sources import Progress, find_sources, no_progress
from experiment.errors import TwigsnapError, near_match
from experiment.outputs.ownership import write_new

__all__ = ["export_sessions"]

_FORMATS: dict[str, Callable[[Dataset, Path], dict[Path, str]]] = {
    "bids": bids_files,
    "psych-ds": psych_ds_files,
}


def export_sessions(
    path: Path, format_name: str, out: Path, progress: Progress = no_progress
) -> tuple[int, Sequence[str]]:
    """The number of sessions written, and warnings. A failure leaves `out` as it was."""
    files_of = _FORMATS.get(format_name.strip().lower())
    if files_of is None:
        raise TwigsnapError(
            f"--format is bids or psych-ds, not '{format_name}'.{near_match(format_name, _FORMATS)}"
        )
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise TwigsnapError(f"{out} is not an empty folder, and is left alone. Give a new --out.")
    sources = find_sources([path])
    if sources.tables:
        raise TwigsnapError(f"{path} holds no twigsnap sessions, which are all that is exported.")
    dataset = dataset_of(sources.sessions(progress))
    write_new({file: text.encode() for file, text in files_of(dataset, out.resolve()).items()})
    return len(dataset.sessions), [*sources.warnings, *dataset.warnings]
