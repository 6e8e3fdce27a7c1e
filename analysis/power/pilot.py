"""What a pilot's sessions say about listeners, and what to keep in mind about that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.importers.identity import Who
from analysis.importers.sessions.loading import Session, session_people
from analysis.power.population_fit import fit_population
from analysis.progress.roster import Roster
from analysis.study.session_verdicts import scale_of_sessions
from experiment.errors import Message, Remedy, TwigsnapError
from experiment.protocol.model import Protocol
from experiment.protocol.pooling import Settings, noticeable_settings

_SMALL_PILOT_PEOPLE, _SMALL_PILOT_TRIALS = 10, 2500


@dataclass(frozen=True)
class Pilot:
    """The assumptions that a pilot supports."""

    estimates: dict[str, float]
    """The fields of `Population` that these sessions can tell."""
    people: int
    simulated: bool
    warnings: tuple[Message, ...]


def estimate_pilot(path: Path, protocol: Protocol) -> Pilot:
    """Fit the model listener to the sessions in a folder, in order to plan this protocol."""
    sessions, warnings = _usable_sessions(path, protocol)
    # Rounded as they are printed, so that giving them as options gives the same table.
    estimates = {name: round(value, 3) for name, value in fit_population(sessions).items()}
    warnings += _caveats(sessions, estimates, protocol)
    simulated = any(session.manifest.simulated for session in sessions)
    return Pilot(estimates, len(sessions), simulated, tuple(warnings))


def _usable_sessions(path: Path, protocol: Protocol) -> tuple[list[Session], list[Message]]:
    """Return each person's first session that counts, and a warning for each of the others."""
    roster = Roster.read(path)
    warnings, chosen = list(roster.problems), dict[Who, Session]()
    people = session_people([entry.session for entry in roster.entries])

    def leave_out(session: Session, reason: str, words: str) -> None:
        problem = f"{session.origin} is left out{words}"
        warnings.append(Message("left_out_of_pilot", problem, reason=reason))

    for entry, who in zip(roster.entries, people, strict=True):
        session, design = entry.session, entry.manifest.protocol.design
        if entry.verdict.excluded:
            leave_out(session, "excluded", f". {entry.verdict.reasons}")
        elif not _has_scored_answers(session):
            leave_out(session, "no_answers", ": it has no scored answers.")
        elif design != protocol.design:
            raise TwigsnapError(
                "pilot_of_other_design",
                f"{session.origin} ran the {design} design, which says nothing about the "
                f"{protocol.design} design.",
                Remedy(
                    "command_line",
                    "Name the protocol to plan with --config or --preset, and give --pilot only "
                    "sessions of its design.",
                ),
                design=design,
            )
        elif entry.manifest.is_practice:
            leave_out(session, "practice", ": it is a practice visit.")
        elif chosen.setdefault(who, session) is not session:
            leave_out(session, "same_person", ": each person counts once.")
    if not chosen:
        raise TwigsnapError(
            "no_sessions",
            " ".join([f"There is no usable session in {path}.", *warnings[:3]]),
            Remedy(
                "choose_folder", "Give --pilot a folder that twigsnap run wrote to, such as data."
            ),
            folder=str(path),
        )
    return list(chosen.values()), warnings


def _has_scored_answers(session: Session) -> bool:
    return any(
        record.phase == "main"
        and record.response
        and not record.underruns
        and session.blocks[record.block - 1].is_of_condition
        for record in session.records
    )


def _caveats(
    sessions: Sequence[Session], estimates: Mapping[str, float], protocol: Protocol
) -> Iterator[Message]:
    """Yield a warning for each thing that the pilot cannot tell, or tells only roughly."""
    if any(_sounds(session.manifest.protocol) != _sounds(protocol) for session in sessions):
        problem = "The pilot's sounds or background differ, so its hearing may not apply."
        yield Message("pilot_of_other_sounds", problem)
    if "lapse_rate" not in estimates:
        yield Message(
            "pilot_gives_only_d_prime",
            "The pilot's task gives only d′, so it cannot tell the shift or the lapse rate. Its "
            "lapses count as poorer hearing.",
        )
    elif "shift_fraction" not in estimates and len(protocol.conditions) > 1:
        problem = "The pilot has only one optimal criterion, so it cannot tell the shift."
        yield Message("pilot_lacks_shift", problem)
    if protocol.design == "detection" and "threshold_db" not in estimates:
        yield Message(
            "pilot_lacks_threshold",
            f"The pilot cannot tell the threshold. {scale_of_sessions(sessions).status}",
            Remedy("command_line", "Give --threshold, or only the sessions of one scale."),
        )
    trials = sum(record.phase == "main" for session in sessions for record in session.records)
    if len(sessions) < _SMALL_PILOT_PEOPLE or trials < _SMALL_PILOT_TRIALS:
        yield Message(
            "small_pilot",
            "A pilot this small gives rough estimates, and their error is not in the table.",
            Remedy("command_line", "Try a smaller --shift and a larger --variation as well."),
            people=len(sessions),
            trials=trials,
        )


def _sounds(protocol: Protocol) -> Settings:
    settings = noticeable_settings(protocol, {})
    return {name: value for name, value in settings.items() if name.startswith("sounds.")}
