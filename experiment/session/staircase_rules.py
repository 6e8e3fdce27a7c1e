"""A finished staircase's rows must give the threshold that was logged.

The posterior is worked out from all the rows at once. Replaying `ThresholdTracker` would import
xarray, and take several times as long as all the rest of reading a session.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from experiment.errors import Message
from experiment.protocol.sections import Detection
from experiment.protocol.staircase import QuestModel, Threshold
from experiment.session.record import Event, Manifest, TrialRecord


def staircase_problems(
    manifest: Manifest, records: Sequence[TrialRecord], events: Sequence[Event]
) -> Iterator[Message]:
    settings, logged = manifest.protocol.detection, _logged_threshold(events)
    levels_db, is_correct = _answers(manifest, records)
    # Steps are whole decibels from min_db. A spreadsheet may have rounded its fraction away.
    is_rounded = settings.staircase.min_db % 1 != 0 and all(levels_db % 1 == 0)
    if logged is not None and not is_rounded:
        found = _estimate(settings, levels_db, is_correct)
        # They are logged to a tenth and to a hundredth.
        if abs(found.level_db - logged.level_db) > 0.051 or abs(found.sd_db - logged.sd_db) > 0.006:
            yield Message(
                "wrong_threshold",
                f"the levels and answers of trials 1 to {settings.staircase.trials} do not give "
                "the threshold in events.jsonl",
            )


def found_threshold_db(
    manifest: Manifest, records: Sequence[TrialRecord], events: Sequence[Event]
) -> float:
    settings = manifest.protocol.detection
    found = _logged_threshold(events) or _estimate(settings, *_answers(manifest, records))
    return found.rounded().level_db


def _logged_threshold(events: Sequence[Event]) -> Threshold | None:
    logged = (event.details for event in events if event.kind == "threshold")
    return next((Threshold(each["level_db"], each["sd_db"]) for each in logged), None)


def _answers(
    manifest: Manifest, records: Sequence[TrialRecord]
) -> tuple[NDArray[np.float64], NDArray[np.bool]]:
    answered = list(filter(manifest.steers_staircase, records))
    levels_db = [each.signal_db for each in answered]
    return np.array(levels_db, float), np.array([each.outcome == "correct" for each in answered])


def _estimate(
    settings: Detection, levels_db: NDArray[np.float64], is_correct: NDArray[np.bool]
) -> Threshold:
    model = QuestModel(settings)
    return model.estimate(model.posterior(levels_db, is_correct))
