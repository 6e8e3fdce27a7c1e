"""What a log's rows must agree with: themselves, their neighbours, and their planned trials."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from experiment.errors import Message
from experiment.protocol.schedule import Trial
from experiment.session.record import Manifest, TrialRecord
from experiment.session.scoring import score
from experiment.tasks import TASKS

_LEVELS = ("level_db", "level2_db")
# Where points part thousands, a spreadsheet turns 55.469 into 55469.
_LEVEL_LIKE, _IMPOSSIBLE = (*_LEVELS, "offset_db"), 500
# A sound device may misreport an onset now and then. A sorted column misplaces many.
_CLOCK_SLACK_S, _CLOCK_GLITCHES = 0.02, 2


class RowRules:
    """Each method yields problems, of which only the first is meant to be read."""

    def __init__(self, manifest: Manifest, *, may_be_rounded: bool) -> None:
        self.manifest, self._may_be_rounded = manifest, may_be_rounded
        self._levels = [block.levels for block in manifest.blocks]
        tasks = manifest.protocol.tasks
        self._answers = {
            (task.name, each.key, each.response, each.rating, each.chosen_interval)
            for task in tasks
            for each in task.answers(manifest.protocol, manifest.signal_side)
        } | {(task.name, None, None, None, None) for task in tasks}

    def row_problems(
        self, records: Sequence[TrialRecord], planned: Sequence[Trial]
    ) -> Iterator[Message]:
        """Nothing here depends on the schedule's random draws."""
        for record, trial in zip(records, planned, strict=False):
            for problem in self._problems_of(record, trial):
                yield Message(
                    problem.kind,
                    f"at trial {trial.number}, {problem}",
                    trial=trial.number,
                    **problem.facts,
                )

    def draw_problems(
        self, records: Sequence[TrialRecord], planned: Sequence[Trial]
    ) -> Iterator[Message]:
        for record, trial in zip(records, planned, strict=False):
            levels_db = [each.level_db for each in trial.intervals]
            drawn: dict[str, str | float | None] = {"stimulus": trial.intervals[0].stimulus}
            if not self._levels[trial.block - 1].staircase_trials:
                drawn |= dict(zip(_LEVELS, levels_db, strict=False))
            elif trial.phase != "staircase":
                drawn["offset_db"] = next((each for each in levels_db if each is not None), None)
            for problem in self._departures(record, drawn):
                yield Message(
                    "unlike_schedule",
                    f"it departs from its schedule at trial {trial.number}, where {problem}",
                    trial=trial.number,
                    **problem.facts,
                )

    def placement_problems(
        self, records: Sequence[TrialRecord], threshold_db: float
    ) -> Iterator[Message]:
        """After a staircase, a signal lies at the threshold plus its offset."""
        for record in records:
            if record.offset_db is not None:
                name = "level_db" if record.stimulus == "signal" else "level2_db"
                logged_db, placed_db = getattr(record, name), threshold_db + record.offset_db
                if abs(logged_db - placed_db) > self._slack(logged_db, record.offset_db):
                    yield Message(
                        "unlike_threshold",
                        f"at trial {record.trial}, {name} is {logged_db:g}, but the threshold and "
                        f"offset_db give {placed_db:g}",
                        trial=record.trial,
                        column=name,
                    )

    def time_problems(self, records: Sequence[TrialRecord]) -> Iterator[Message]:
        """No sound comes before the last answer, its feedback and the shortest wait are over."""
        protocol = self.manifest.protocol
        pause_s = protocol.timing.wait_min_s
        if protocol.feedback == "trial":
            pause_s += protocol.timing.feedback_s
        early = []
        for before, record in pairwise(records):
            if record.sitting < before.sitting:
                yield Message(
                    "wrong_sitting",
                    f"at trial {record.trial}, sitting goes back to {record.sitting}",
                    trial=record.trial,
                )
            if record.sitting == before.sitting and not (before.underruns or record.underruns):
                later = (getattr(before, e.columns[2]) for e in TASKS[before.task].follow_ups)
                spent_s = before.onset_s, before.rt_s or 0, *filter(None, later)
                overlap_s = sum(spent_s) + pause_s - record.onset_s - _CLOCK_SLACK_S
                if overlap_s > 0 and overlap_s > _rounding(*spent_s, record.onset_s):
                    early.append(record.trial)
        if len(early) > _CLOCK_GLITCHES:
            yield Message(
                "trials_overlap",
                f"by onset_s and rt_s, trial {early[0]} and {len(early) - 1} more began before the "
                "trial before was over",
                trial=early[0],
                count=len(early),
            )

    def _problems_of(self, record: TrialRecord, trial: Trial) -> Iterator[Message]:
        manifest = self.manifest
        if (record.participant, record.session) != (manifest.participant, manifest.session):
            yield Message(
                "foreign_row",
                f"the row belongs to participant {record.participant}, session {record.session}",
            )
        yield from self._departures(
            record,
            {
                "listener": "simulated" if manifest.simulated else "human",
                "block": trial.block,
                "phase": trial.phase,
                "task": trial.task,
                "condition": trial.condition.name,
            },
        )
        outcome, points = score(record, trial.condition)
        if outcome != record.outcome:
            yield Message(
                "wrong_outcome",
                f"the outcome '{record.outcome}' does not follow from its stimulus and response",
            )
        answer = record.task, record.key, record.response, record.rating, record.chosen_interval
        if answer not in self._answers:
            yield Message(
                "impossible_answer",
                "key, response, rating and chosen_interval are no answer that was on offer",
                column="key",
            )
        yield from self._departures(record, {"points": points})
        yield from self._follow_up_problems(record)
        for name, is_due in self._due_cells(record).items():
            if is_due == (getattr(record, name) is None):
                if is_due:
                    yield Message("cell_empty", f"{name} is empty", column=name)
                else:
                    yield Message("cell_not_empty", f"{name} should be empty", column=name)
        small = _LEVEL_LIKE if manifest.protocol.timing.untimed else (*_LEVEL_LIKE, "rt_s")
        if any(abs(getattr(record, name) or 0) > _IMPOSSIBLE for name in small):
            yield Message(
                "lost_decimal_point", "a level or reaction time has lost its decimal point"
            )
        if record.phase == "staircase":
            limits = manifest.protocol.detection.staircase
            level_db = record.level_db or record.level2_db or 0
            steps = int(limits.max_db - limits.min_db + 1e-9)
            step = min(max(round(level_db - limits.min_db), 0), steps)
            if abs(level_db - limits.min_db - step) > self._slack(level_db):
                yield Message(
                    "no_staircase_level", f"the staircase has no level of {level_db:g} dB"
                )
        if record.onset2_s is not None:
            times_s = record.onset_s, record.onset2_s, record.rt_s or 0
            between_s, slack_s = times_s[1] - times_s[0], _rounding(*times_s) + _CLOCK_SLACK_S
            if between_s < -slack_s or (record.rt_s and between_s > record.rt_s + slack_s):
                yield Message(
                    "wrong_second_onset", "onset2_s does not lie between onset_s and the answer"
                )

    def _follow_up_problems(self, record: TrialRecord) -> Iterator[Message]:
        for follow_up in TASKS[record.task].follow_ups:
            value, key, rt_s = cells = record.cells(follow_up.columns)
            offered = [(each.value, each.key) for each in follow_up.choices(self.manifest.protocol)]
            is_answer = (value, key) in offered and rt_s is not None and record.outcome != "timeout"
            if cells != [None] * 3 and not is_answer:
                yield Message(
                    "impossible_answer",
                    f"{', '.join(follow_up.columns)} are no answer that was on offer",
                    column=follow_up.columns[0],
                )

    def _due_cells(self, record: TrialRecord) -> dict[str, bool]:
        """An empty level would be read as silence, and an empty time as too fast."""
        sources = TASKS[record.task].sources(record.stimulus)
        levels = self._levels[record.block - 1]
        sounds = [source in levels.loudest_db for source in sources]
        follows_threshold = levels.staircase_trials > 0 and record.phase != "staircase"
        return {
            "level_db": sounds[0],
            "level2_db": any(sounds[1:]),
            "offset_db": follows_threshold and any(sounds),
            "onset2_s": len(sources) > 1,
            "rt_s": record.outcome != "timeout",
        }

    def _departures(
        self, record: TrialRecord, expected: dict[str, str | float | None]
    ) -> Iterator[Message]:
        for name, due in expected.items():
            logged = getattr(record, name)
            if logged == due:
                continue
            is_number = isinstance(logged, float) and isinstance(due, int | float)
            if not is_number or abs(logged - due) > self._slack(logged):
                yield Message(
                    "wrong_cell",
                    f"{name} is {_shown(logged)}, but should be {_shown(due)}",
                    column=name,
                )

    def _slack(self, *logged: float) -> float:
        # Levels are played to a thousandth of a decibel.
        return 0.00051 + (_rounding(*logged) if self._may_be_rounded else 0)


def _rounding(*logged: float) -> float:
    """How far rounding to the decimals that they show could have moved these numbers, in all."""
    return sum(
        next((0.5 / 10**places for places in range(3) if round(each, places) == each), 0)
        for each in logged
    )


def _shown(cell: str | float | None) -> str:
    if cell is None:
        return "empty"
    return f"'{cell}'" if isinstance(cell, str) else f"{cell:.12g}"
