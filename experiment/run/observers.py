"""Watching a sitting, with no say in it."""

from collections.abc import Callable, Iterable, Sequence

from experiment.protocol.schedule import Trial
from experiment.rigs.base import Page
from experiment.session.record import Event, Manifest, TrialRecord


class Observer:
    """Hears of each step of a sitting.

    Override what you need, and return quickly: the sitting waits, though never in a sound.
    """

    def before_sitting(self, manifest: Manifest, records: Sequence[TrialRecord]) -> None:
        """Hear that a sitting begins. `records` is the session's log, which will grow."""

    def before_page(self, page: Page) -> None:
        """Hear that a screen which is not a trial is about to be shown."""

    def before_trial(self, trial: Trial) -> None:
        """Hear that a trial is about to be played, at the levels that it holds."""

    def after_trial(self, record: TrialRecord) -> None:
        """Hear that a trial's row is on the disk."""

    def after_event(self, event: Event) -> None:
        """Hear that an event is on the disk."""


class Observers:
    """A sitting's observers. One that raises is dropped: no display is worth a session."""

    def __init__(self, observers: Iterable[Observer], on_failure: Callable[[str], None]) -> None:
        self._watching, self._on_failure = list(observers), on_failure

    def tell(self, news: Callable[[Observer], None]) -> None:
        """Call `news` with each observer in turn."""
        failures = []
        for observer in tuple(self._watching):
            try:
                news(observer)
            except Exception as error:
                self._watching.remove(observer)
                failures.append(repr(error))
        for message in failures:
            self._on_failure(message)
