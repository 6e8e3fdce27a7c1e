"""A running session's progress, in the terminal."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from rich.live import Live
from rich.text import Text

from experiment.run.observers import Observer
from experiment.run.progress import ProgressMeter
from experiment.session.record import Manifest, TrialRecord
from twigsnap.terminal import err

_LINES_IN_A_FILE = 10


class TerminalProgress(Observer):
    """One line that is redrawn on a terminal, or a few lines where the output goes to a file.

    Another thread does the redrawing, because on Windows selecting text blocks printing.
    """

    def __init__(self) -> None:
        self._line, self._lines_printed = "", -1
        self._live = Live(
            console=err,
            get_renderable=lambda: Text(self._line),
            refresh_per_second=1,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._live.stop()

    def before_sitting(self, manifest: Manifest, records: Sequence[TrialRecord]) -> None:
        self._meter, self._records = ProgressMeter(manifest), records
        self._update()
        if err.is_terminal:
            self._live.start()

    def after_trial(self, record: TrialRecord) -> None:
        self._update()

    def _update(self) -> None:
        progress = self._meter.after(self._records)
        timeouts = sum(record.outcome == "timeout" for record in self._records)
        gaps = sum(record.underruns > 0 for record in self._records)
        self._line = f"{progress}. Timeouts: {timeouts}. Audio faults: {gaps}."
        share = _LINES_IN_A_FILE * progress.done // progress.planned
        if not err.is_terminal and share > self._lines_printed:
            self._lines_printed = share
            with suppress(OSError):
                print(self._line, file=err.file, flush=True)
