"""The session, visit, group and cell that the next sitting gets, given those so far."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.progress.quality import JudgedSession
from experiment.errors import Remedy, TwigsnapError
from experiment.protocol.cells import cell_named
from experiment.protocol.conditions import GroupSource, name_among
from experiment.protocol.loading import Materials
from experiment.protocol.pooling import stored_pooling_key
from experiment.protocol.schedule import session_seed
from experiment.run.enrolment import Enrolment, count_cells, least_filled_cell, random_group
from experiment.run.visit_order import Attendance, require_in_order, visit_of_session


@dataclass(frozen=True)
class Request:
    """What the experimenter asked for. Whatever is None is left to twigsnap."""

    participant: str
    session: int | None = None
    pilot: bool = False
    cell: str | None = None
    seed: int | None = None
    group: str | None = None
    visit: str | None = None
    any_order: bool = False
    group_source: GroupSource = "given"


class Places:
    """The places in one protocol's cells and groups, and who holds them."""

    def __init__(self, entries: Sequence[JudgedSession], materials: Materials) -> None:
        self._protocol, self._with_pilots = materials.protocol, entries
        self._entries = sorted(
            (entry for entry in entries if not entry.manifest.pilot),
            key=lambda entry: entry.manifest.started,
        )
        key = materials.pooling_key
        self.sample = [
            entry for entry in self._entries if stored_pooling_key(entry.manifest) == key
        ]
        """The sessions that pool with this protocol, the earliest first."""
        self._holders = {
            entry.participant: entry.session for entry in self.sample if entry.holds_a_place
        }

    def cell_counts(self, group: str | None = None) -> dict[str, int]:
        """Return how many usable people each cell has, in one group or in all."""
        return count_cells(self._protocol, self._cells_held(group))

    def attendance(self, participant: str) -> list[Attendance]:
        """Return the person's sessions of this protocol's visits.

        They count under any protocol, since a change between visits has a warning of its own.
        """
        return [
            Attendance(
                entry.manifest.session,
                visit,
                datetime.datetime.fromisoformat(entry.manifest.started).date(),
                entry.session.is_finished,
                entry.verdict.excluded,
                entry.is_abandoned,
            )
            for entry in self._sessions_of(participant)
            if (visit := entry.manifest.visit) is not None and visit in self._protocol.visit_names
        ]

    def enrol(self, asked: Request) -> Enrolment:
        """Return the next sitting's session number, visit, group, cell and seed.

        The cell is the one named; else the person's earlier one; else an excluded person's; else
        the least filled. The group is None where the participant has yet to be asked for it.
        """
        protocol, who = self._protocol, asked.participant
        seed = protocol.seed if asked.seed is None else asked.seed
        session, visit = self._session_and_visit(asked)
        group, source = self._group(asked, visit, seed)
        earlier_cells = [entry.manifest.cell for entry in self.sample if entry.participant == who]
        vacancies = {} if earlier_cells or asked.pilot else self._vacancies(group)
        name = asked.cell or next(iter([*earlier_cells, *vacancies.values()]), None)
        chosen = cell_named(protocol, name or least_filled_cell(protocol, self._cells_held(group)))
        replaced = (person for person, cell in vacancies.items() if cell == chosen.name)
        return Enrolment(
            who,
            session,
            chosen,
            session_seed(seed, who, session),
            asked.pilot,
            replaces=next(replaced, None),
            group=group,
            group_source=source,
            visit=visit,
            has_consented=any(entry.manifest.consented for entry in self._sessions_of(who)),
        )

    def _cells_held(self, group: str | None) -> list[str]:
        held = self._holders.values()
        return [
            session.manifest.cell for session in held if group in (None, session.protocol_group)
        ]

    def _sessions_of(self, participant: str) -> list[JudgedSession]:
        return [entry for entry in self._entries if entry.participant == participant]

    def _session_and_visit(self, asked: Request) -> tuple[int, str | None]:
        protocol, who = self._protocol, asked.participant
        if asked.visit is None and not protocol.visits:
            return asked.session or 1, None
        attended = self.attendance(who)
        if asked.visit is None and asked.session is not None:
            session, visit = asked.session, visit_of_session(protocol, asked.session, attended)
        else:
            named = protocol.visit_names[0] if asked.visit is None else asked.visit
            visit = name_among(named, protocol.visit_names, "visit")
            taken = [
                entry.manifest.session for entry in self._with_pilots if entry.participant == who
            ]
            # Visits sat on another computer keep their numbers free.
            usual = 1 if asked.pilot else protocol.visit_names.index(visit) + 1
            session = asked.session or max(usual, max(taken, default=0) + 1)
        if not (asked.pilot or asked.any_order):
            require_in_order(protocol, who, visit, attended)
        return session, visit

    def _group(
        self, asked: Request, visit: str | None, seed: int
    ) -> tuple[str | None, GroupSource | None]:
        """Return the person's group, and how it was arrived at."""
        protocol, who, groups = self._protocol, asked.participant, self._protocol.groups
        given = asked.group
        if given is not None:
            given = name_among(given, protocol.group_names, "group")
        if groups is None:
            return None, None
        sessions = (entry.session for entry in self._sessions_of(who))
        if earlier := next((sat for sat in sessions if sat.manifest.group in groups.names), None):
            if given not in (None, earlier.group):
                raise TwigsnapError(
                    "other_group",
                    f"{who} is in the group {earlier.group}, not {given}. Check the ID. To correct "
                    "a group, list it in participants.tsv.",
                    Remedy("keep_group", "To keep it, leave out --group."),
                    group=earlier.group,
                )
            is_corrected = earlier.group != earlier.manifest.group
            return earlier.group, "given" if is_corrected else earlier.manifest.group_source
        if given is not None:
            return given, asked.group_source
        if groups.assignment == "intake":
            return None, None
        # After the first visit, a group must not be drawn again.
        is_first = visit is None or visit == protocol.visit_names[0]
        if asked.pilot or (groups.assignment == "random" and is_first):
            held = (session.protocol_group for session in self._holders.values())
            return random_group(groups, held, seed, who), "random"
        raise TwigsnapError(
            "group_needed",
            f"{who} needs a group: {' or '.join(groups.names)}.",
            Remedy("choose_group", "Give it with --group.", {"participant": who}),
            groups=list(groups.names),
        )

    def _vacancies(self, group: str | None) -> dict[str, str]:
        """Return the cell of each person in the group who is unusable and not yet replaced."""
        settled = {entry.manifest.replaces for entry in self.sample} | {*self._holders}
        return {
            entry.participant: entry.manifest.cell
            for entry in self.sample
            if entry.participant not in settled and entry.session.protocol_group == group
        }
