"""The session, visit, group and cell that the next sitting gets, given those so far."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.progress.quality import JudgedSession
from experiment.errors import TwigsnapError
from experiment.protocol.cells import cell_named
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.pooling import stored_pooling_key
from experiment.protocol.schedule import session_seed
from experiment.protocol.visits import GroupSource, name_among
from experiment.run.allocation import count_cells, least_filled_cell, random_group
from experiment.run.enrolment import Enrolment
from experiment.run.visit_order import Attendance, require_in_order, visit_of_session


@dataclass(frozen=True)
class Request:
    """What the experimenter asked for. None: it is left to twigsnap."""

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
    """One protocol's places, and who holds them."""

    def __init__(self, entries: Sequence[JudgedSession], materials: Materials) -> None:
        self._protocol, self._every = materials.protocol, entries
        self._entries = sorted(
            (e for e in entries if not e.manifest.pilot), key=lambda e: e.manifest.started
        )
        current = materials.pooling_key
        self.sample = [e for e in self._entries if stored_pooling_key(e.manifest) == current]
        self._holders = {e.manifest.participant: e.session for e in self.sample if e.holds_a_place}

    def cell_counts(self, group: str | None = None) -> dict[str, int]:
        """How many usable people each cell has, in one group or in all."""
        return count_cells(self._protocol, self._cells_held(group))

    def _cells_held(self, group: str | None) -> list[str]:
        held = self._holders.values()
        return [each.manifest.cell for each in held if group in (None, each.protocol_group)]

    def attendance(self, participant: str) -> list[Attendance]:
        """Under any protocol, since one that was changed between visits has its own warning."""
        return [
            Attendance(
                each.manifest.session,
                each.manifest.visit,
                datetime.datetime.fromisoformat(each.manifest.started).date(),
                each.session.is_finished,
                each.verdict.excluded,
                each.is_abandoned,
            )
            for each in self._own(participant)
            if each.manifest.visit is not None and each.manifest.visit in self._protocol.visit_names
        ]

    def enrol(self, asked: Request) -> Enrolment:
        """A named cell; else the person's own; else an excluded person's; else the least filled.

        Its group is None where the participant has yet to be asked for it.
        """
        protocol, who = self._protocol, asked.participant
        seed = protocol.seed if asked.seed is None else asked.seed
        session, visit = self._session_and_visit(asked)
        group, source = self._group(asked, visit, seed)
        own = [e.manifest.cell for e in self.sample if e.manifest.participant == who]
        vacancies = {} if own or asked.pilot else self._vacancies(group)
        name = asked.cell or next(iter([*own, *vacancies.values()]), None)
        chosen = cell_named(protocol, name or least_filled_cell(protocol, self._cells_held(group)))
        return Enrolment(
            *(who, session, chosen, session_seed(seed, who, session), asked.pilot),
            replaces=next(
                (other for other, cell in vacancies.items() if cell == chosen.name), None
            ),
            group=group,
            group_source=source,
            visit=visit,
            has_consented=any(each.manifest.consented for each in self._own(who)),
        )

    def _own(self, participant: str) -> list[JudgedSession]:
        return [each for each in self._entries if each.manifest.participant == participant]

    def _session_and_visit(self, asked: Request) -> tuple[int, str | None]:
        protocol, who = self._protocol, asked.participant
        if asked.visit is None and not protocol.visits:
            return asked.session or 1, None
        own = self.attendance(who)
        if asked.visit is None and asked.session is not None:
            session, visit = asked.session, visit_of_session(protocol, asked.session, own)
        else:
            named = protocol.visit_names[0] if asked.visit is None else asked.visit
            visit = name_among(named, protocol.visit_names, "visit")
            taken = [e.manifest.session for e in self._every if e.manifest.participant == who]
            # Visits sat on another computer keep their numbers free.
            usual = 1 if asked.pilot else protocol.visit_names.index(visit) + 1
            session = asked.session or max(usual, max(taken, default=0) + 1)
        if not (asked.pilot or asked.any_order):
            require_in_order(protocol, who, visit, own)
        return session, visit

    def _group(
        self, asked: Request, visit: str | None, seed: int
    ) -> tuple[str | None, GroupSource | None]:
        protocol, who, groups = self._protocol, asked.participant, self._protocol.groups
        given = (
            None if asked.group is None else name_among(asked.group, protocol.group_names, "group")
        )
        if groups is None:
            return None, None
        for earlier in (e.session for e in self._own(who) if e.manifest.group in groups.names):
            if given not in (None, earlier.group):
                raise TwigsnapError(
                    "TODO",
                    f"{who} is in the group {earlier.group}, not {given}. Check the ID, or leave "
                    "out --group. To correct a group, list it in participants.tsv.",
                )
            is_corrected = earlier.group != earlier.manifest.group
            return earlier.group, "given" if is_corrected else earlier.manifest.group_source
        if given is not None:
            return given, asked.group_source
        if groups.assignment == "intake":
            return None, None
        if asked.pilot or (groups.assignment == "random" and _is_first(protocol, visit)):
            held = (each.protocol_group for each in self._holders.values())
            return random_group(groups, held, seed, who), "random"
        raise TwigsnapError(
            "TODO", f"Give {who}'s group with --group: {' or '.join(groups.names)}."
        )

    def _vacancies(self, group: str | None) -> dict[str, str]:
        """The cell of each person in the group who has no usable session and no replacement yet."""
        settled = {entry.manifest.replaces for entry in self.sample} | {*self._holders}
        return {
            entry.manifest.participant: entry.manifest.cell
            for entry in self.sample
            if entry.manifest.participant not in settled and entry.session.protocol_group == group
        }


def _is_first(protocol: Protocol, visit: str | None) -> bool:
    """At a later one, the person already has a group, which must not be drawn again."""
    return visit is None or visit == protocol.visit_names[0]
