"""Watching a sitting, with no say in it."""

from collections.abc import Callable, Iterable, Sequence

from experiment.protocol.schedule import Trial
from experiment.rigs.base import Page
from experiment.session.record import Event, Manifest, TrialRecord


class Observer:
    """Override what you need, and return quickly: the sitting waits, though never in a sound."""

    def before_sitting(self, manifest: Manifest, records: Sequence[TrialRecord]) -> None:
        """`records` is the session's log, which grows."""

    def before_page(self, page: Page) -> None:
        """A screen that is not a trial is about to be shown."""

    def before_trial(self, trial: Trial) -> None:
        """Its levels are those that will be played."""

    def after_trial(self, record: TrialRecord) -> None:
        """Its row is on the disk."""

    def after_event(self, event: Event) -> None:
        """It is on the disk."""


class Observers:
    """One that raises is dropped, since no display or marker is worth a participant's session."""

    def __init__(self, observers: Iterable[Observer], on_failure: Callable[[str], None]) -> None:
        self._watching, self._on_failure = list(observers), on_failure

    def tell(self, news: Callable[[Observer], None]) -> None:
        failures = []
        for observer in tuple(self._watching):
            try:
                news(observer)
            except Exception as error:
                self._watching.remove(observer)
                failures.append(repr(error))
        for message in failures:
            self._on_failure(message)
