"""Who has run, which counterbalancing cells they fill, and what each is owed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.data.counting import load_once_each, without_simulated
from analysis.data.sessions import Session, load_session
from analysis.quality import judge
from analysis.study.exclusions import Verdict
from experiment.protocol.bonus import bonus_amount
from experiment.protocol.cells import all_cells, cell_named
from experiment.protocol.loading import Materials, protocol_hash
from experiment.protocol.schedule import session_seed
from experiment.run.enrolment import Enrolment
from experiment.session.layout import find_sessions
from experiment.session.record import Manifest

STATUS_COLUMNS = (
    *("participant", "session", "cell", "state", "trials", "planned_trials"),
    *("points", "bonus", "currency", "simulated", "remarks"),
)


@dataclass(frozen=True)
class JudgedSession:
    session: Session
    verdict: Verdict

    @property
    def manifest(self) -> Manifest:
        return self.session.manifest

    @property
    def state(self) -> str:
        progress = "finished" if self.session.is_finished else "unfinished"
        if self.manifest.pilot:
            return f"{progress}, pilot"
        return f"{progress}, excluded" if self.verdict.excluded else progress


@dataclass(frozen=True)
class Roster:
    entries: tuple[JudgedSession, ...]
    problems: tuple[str, ...]
    """Copies, shared IDs and unread sessions. None of them keeps the next person waiting."""
    unread: tuple[tuple[Path, str], ...] = ()
    """The folder of each session that could not be read or trusted, and why."""

    @classmethod
    def read(cls, data: Path) -> "Roster":
        found = load_once_each((e.path, partial(load_session, e)) for e in find_sessions(data))
        # Simulated sessions, such as the example, say nothing of a real study's progress.
        sessions, _ = without_simulated(found.sessions)
        entries = tuple(JudgedSession(session, judge(session)) for session in sessions)
        problems = [
            f"{copy.origin} is a copy of {copy.counted}, and is not counted.{copy.caution}"
            for copy in found.copies
        ]
        problems += [
            f"A session could not be read, and is not counted. {why}" for _, why in found.unread
        ]
        return cls(entries, (*problems, *_shared_ids(entries)), tuple(found.unread))

    def of_people(self) -> "Roster":
        return replace(self, entries=tuple(e for e in self.entries if not e.manifest.simulated))

    def cell_counts(self, materials: Materials) -> dict[str, int]:
        """How many usable people each cell of this protocol has."""
        usable = {
            entry.manifest.participant: entry.manifest.cell
            for entry in self._sample(materials)
            if not entry.verdict.excluded
        }
        filled = Counter(usable.values())
        return {cell.name: filled[cell.name] for cell in all_cells(materials.protocol)}

    def enrol(
        self,
        materials: Materials,
        participant: str,
        session: int,
        *,
        pilot: bool = False,
        cell: str | None = None,
        seed: int | None = None,
    ) -> Enrolment:
        """A named cell; else the person's own; else an excluded person's; else the least filled."""
        sample, protocol = self._sample(materials), materials.protocol
        own = [e.manifest.cell for e in sample if e.manifest.participant == participant]
        vacancies = {} if own or pilot else self._vacancies(materials)
        counts = self.cell_counts(materials)
        name = cell or next(iter([*own, *vacancies.values()]), min(counts, key=counts.__getitem__))
        chosen = cell_named(protocol, name)
        replaces = next((who for who, held in vacancies.items() if held == chosen.name), None)
        own_seed = session_seed(protocol.seed if seed is None else seed, participant, session)
        return Enrolment(participant, session, chosen, own_seed, pilot, replaces)

    def table(self) -> pd.DataFrame:
        """One row a session. Everyone is owed their bonus, finished or not, excluded or not."""
        rows, usable = [], {e.manifest.participant for e in self.entries if not e.verdict.excluded}
        for entry in self.entries:
            manifest, points = entry.manifest, entry.session.points
            rule = manifest.protocol.bonus
            is_stand_in = manifest.replaces and manifest.replaces not in usable
            replaced = [f"Replaces {manifest.replaces}."] if is_stand_in else []
            notes = [*entry.verdict.notes, *entry.session.caveats, *replaced]
            remarks = " ".join([entry.verdict.reasons, *notes]).strip()
            rows.append(
                (
                    *(manifest.participant, manifest.session, manifest.cell, entry.state),
                    *(len(entry.session.records), manifest.planned_trials, points),
                    *(float(bonus_amount(points, rule)), rule.currency),
                    *(manifest.simulated, remarks),
                )
            )
        return pd.DataFrame(rows, columns=list(STATUS_COLUMNS))

    def table_with_unread(self) -> pd.DataFrame:
        """For a file, which outlives the warnings: nobody may drop off the list of bonuses."""
        unread = [
            {
                "participant": path.parent.name.removeprefix("sub-"),
                "state": "unread",
                "remarks": why,
            }
            for path, why in self.unread
        ]
        rows = [*self.table().to_dict("records"), *unread]
        return pd.DataFrame(rows, columns=list(STATUS_COLUMNS), dtype=object)

    def protocol_warnings(self, materials: Materials) -> list[str]:
        others = sum(not e.manifest.pilot for e in self.entries) - len(self._sample(materials))
        warning = (
            f"Earlier sessions ({others}) ran under another protocol than {materials.origin}. They "
            "fill none of its cells, and will not be pooled with it."
        )
        return [warning] if others else []

    def _sample(self, materials: Materials) -> list[JudgedSession]:
        current = protocol_hash(materials.protocol, materials.recording_hashes)
        return sorted(
            (
                e
                for e in self.entries
                if e.manifest.protocol_hash == current and not e.manifest.pilot
            ),
            key=lambda entry: entry.manifest.started,
        )

    def _vacancies(self, materials: Materials) -> dict[str, str]:
        """The cell of each person who has no usable session and no replacement yet."""
        sample = self._sample(materials)
        settled = {entry.manifest.replaces for entry in sample}
        settled |= {entry.manifest.participant for entry in sample if not entry.verdict.excluded}
        return {
            entry.manifest.participant: entry.manifest.cell
            for entry in sample
            if entry.manifest.participant not in settled
        }


def _shared_ids(entries: Iterable[JudgedSession]) -> Iterator[str]:
    """Two booths can each give out the same ID."""
    first: dict[tuple[str, int], JudgedSession] = {}
    for entry in entries:
        other = first.setdefault((entry.manifest.participant, entry.manifest.session), entry)
        if other is not entry:
            yield (
                f"{other.session.origin} and {entry.session.origin} are different sessions with "
                "one ID and number, and count as one person in the cells. Give each booth its "
                "own IDs."
            )
