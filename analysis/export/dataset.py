"""What both formats say: which sessions, under which labels, and what each column means."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.importers.sessions.answers import question_warnings
from analysis.importers.sessions.counting import without_simulated
from analysis.importers.sessions.loading import Session
from experiment.errors import TwigsnapError

LEVELS = {
    "phase": {
        "practice": "Practice, with feedback and no points",
        "warmup": "Unscored, at the start of a block",
        "staircase": "The adaptive run that finds the threshold",
        "main": "Scored",
    },
    "stimulus": {"noise": "The noise source", "signal": "The signal source"},
    "response": {"yes": "Called the signal", "no": "Called the noise"},
    "listener": {"human": "A person", "simulated": "A simulated listener"},
}
_IN_BROWSER = "A session whose record says in_browser was sat on the participant's own device. "


@dataclass(frozen=True)
class Dataset:
    sessions: Sequence[Session]
    labels: dict[str, str]
    """Each ID in letters and digits alone, which is all that file names may hold."""
    warnings: Sequence[str]

    @property
    def name(self) -> str:
        name = f"twigsnap study: {self.sessions[0].manifest.protocol.name}"
        return f"{name} (simulated)" if self.sessions[0].manifest.simulated else name

    @property
    def description(self) -> str:
        who = "Simulated listeners" if self.sessions[0].manifest.simulated else "Participants"
        return (
            f"An auditory signal-detection experiment, run with twigsnap. {who} judged whether "
            f"each sound came from the signal or the noise source. {self.level_note} "
            f"{_IN_BROWSER * any(each.manifest.in_browser for each in self.sessions)}Only trials "
            "whose phase is main are scored. Pilot and excluded sessions are included, and each "
            "session's record holds its protocol and exclusion rules. To reproduce the results, "
            "give this folder to: twigsnap analyze"
        )

    @property
    def level_note(self) -> str:
        if all(session.manifest.calibration for session in self.sessions):
            return "Levels are in dB SPL."
        return "Levels are nominal dB, not dB SPL, where a session has no calibration."

    def meanings(self) -> dict[str, str]:
        fields = {
            name: session.manifest.row_type.model_fields[name]
            for session in self.sessions
            for name in session.manifest.columns
        }
        return {
            name: " ".join((info.description or "").split())
            + (f" {self.level_note}" if name.startswith("level") else "")
            for name, info in fields.items()
        }


def dataset_of(sessions: Sequence[Session]) -> Dataset:
    sessions, warnings = without_simulated(sessions)
    labels: dict[str, str] = {}
    taken: dict[tuple[str, int], Session] = {}
    holders: dict[str, Session] = {}
    for session in sorted(sessions, key=lambda each: not each.records):
        stored = session.manifest
        twin = holders.setdefault(stored.participant, session)
        # An export has one folder for an ID, so a namesake cannot join it under any number.
        if twin.person_folder == session.person_folder:
            twin = taken.setdefault((stored.participant, stored.session), session)
        if twin is not session and session.records:
            raise TwigsnapError(
                "TODO",
                f"{twin.origin} and {session.origin} have one ID, but differ, and may be two "
                "people's. Give one another ID, with twigsnap rename and its booth's folder as "
                "--data.",
            )
        if twin is not session:
            warnings.append(
                f"{session.origin} is left out. It has no trials, and {twin.origin} has its ID."
            )
    # IDs that need no change choose first, and keep their names.
    for name in sorted({name for name, _ in taken}, key=lambda name: (not name.isalnum(), name)):
        label = re.sub("[^A-Za-z0-9]", "", name) or "x"
        while label.lower() in map(str.lower, labels.values()):
            label += "x"
        labels[name] = label
    if changed := [f"{name} as {label}" for name, label in labels.items() if name != label]:
        warnings.append(f"File names take only letters and digits: {', '.join(changed)}.")
    kept = [taken[key] for key in sorted(taken)]
    return Dataset(kept, labels, [*warnings, *question_warnings(kept)])


def unit_of(column: str) -> str | None:
    return {"db": "dB", "s": "s"}.get(column.rpartition("_")[2])


def trial_rows(session: Session) -> list[Iterable[object]]:
    columns = session.manifest.columns
    return [columns, *(record.cells(columns) for record in session.records)]


def table_text(rows: Iterable[Iterable[object]], delimiter: str, missing: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        (missing if cell is None else cell for cell in row) for row in rows
    )
    return text.getvalue()


def json_text(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"
