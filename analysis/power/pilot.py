"""A pilot's folder -> assumptions about listeners, and what to keep in mind about them."""

from dataclasses import dataclass
from pathlib import Path

from analysis.importers.identity import Who
from analysis.importers.sessions.loading import Session, session_people
from analysis.power.plan import require_one_task
from analysis.power.population_fit import fit_population
from analysis.progress.quality import scale_of_sessions
from analysis.progress.roster import Roster
from experiment.errors import TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.pooling import Settings, noticeable_settings

_SMALL_PILOT_PEOPLE, _SMALL_PILOT_TRIALS = 10, 2500


@dataclass(frozen=True)
class Pilot:
    estimates: dict[str, float]
    """The fields of `Population` that these sessions can tell."""
    people: int
    simulated: bool
    warnings: tuple[str, ...]


def estimate_pilot(path: Path, protocol: Protocol) -> Pilot:
    sessions, warnings = _usable_sessions(path, protocol)
    # Rounded as they are printed, so that giving them as options gives the same table.
    estimates = {name: round(value, 3) for name, value in fit_population(sessions).items()}
    if "shift_fraction" not in estimates and len(protocol.conditions) > 1:
        warnings.append("The pilot has only one optimal criterion, so it cannot tell the shift.")
    if protocol.design == "detection" and "threshold_db" not in estimates:
        warnings.append(
            f"The pilot cannot tell the threshold. {scale_of_sessions(sessions).status} Give "
            "--threshold, or only the sessions of one scale."
        )
    trials = sum(record.phase == "main" for each in sessions for record in each.records)
    if len(sessions) < _SMALL_PILOT_PEOPLE or trials < _SMALL_PILOT_TRIALS:
        warnings.append(
            "A pilot this small gives rough estimates, and their error is not in the table. "
            "Try a smaller --shift and a larger --variation as well."
        )
    simulated = any(session.manifest.simulated for session in sessions)
    return Pilot(estimates, len(sessions), simulated, tuple(warnings))


def _usable_sessions(path: Path, protocol: Protocol) -> tuple[list[Session], list[str]]:
    roster = Roster.read(path)
    warnings, chosen = list(roster.problems), dict[Who, Session]()
    people = session_people([entry.session for entry in roster.entries])
    for entry, who in zip(roster.entries, people, strict=True):
        session, theirs = entry.session, entry.manifest.protocol
        if entry.verdict.excluded:
            warnings.append(f"{session.origin} is left out. {entry.verdict.reasons}")
        elif not any(e.phase == "main" and e.response and not e.underruns for e in session.records):
            warnings.append(f"{session.origin} is left out: it has no scored answers.")
        elif theirs.design != protocol.design:
            raise TwigsnapError(
                "TODO",
                f"{session.origin} ran the {theirs.design} design, which says nothing about the "
                f"{protocol.design} design. Name the protocol to plan with --config or --preset, "
                "and give --pilot only sessions of its design.",
            )
        elif entry.manifest.is_practice:
            warnings.append(f"{session.origin} is left out: it is a practice visit.")
        elif chosen.setdefault(who, session) is not session:
            warnings.append(f"{session.origin} is left out: each person counts once.")
    if not chosen:
        raise TwigsnapError(
            "TODO",
            f"There is no usable session in {path}. Give --pilot a folder that twigsnap run wrote "
            f"to, such as data. {' '.join(warnings[:3])}".strip(),
        )
    for each in chosen.values():
        require_one_task(each.manifest.plan, str(each.origin))
    if any(_sounds(each.manifest.protocol) != _sounds(protocol) for each in chosen.values()):
        warnings.append("The pilot's sounds or background differ, so its hearing may not apply.")
    return list(chosen.values()), warnings


def _sounds(protocol: Protocol) -> Settings:
    settings = noticeable_settings(protocol, {})
    return {name: value for name, value in settings.items() if name.startswith("sounds.")}
