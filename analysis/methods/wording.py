"""Numbers, lists and names as a journal prints them."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev

from analysis.importers.identity import Who
from analysis.importers.sessions.loading import Session, session_people
from experiment.protocol.model import Protocol
from experiment.protocol.pooling import stored_pooling_key

_MAX_NAMED = 12


def gap(what: str) -> str:
    return f"[TO FILL IN: {what}]"


def paragraph(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def number(value: float) -> str:
    return f"{value + 0:.10g}".replace("-", "−")


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def count(how_many: float, noun: str) -> str:
    return f"{number(how_many)} {noun}{'' if abs(how_many) == 1 else 's'}"


def listed(items: Iterable[str], last: str = "and") -> str:
    *rest, final = every = list(items)
    if len(rest) > 1 and any("," in each for each in every):
        return f"{'; '.join(rest)}; {last} {final}"
    return f"{', '.join(rest)} {last} {final}" if rest else final


def mean_and_sd(values: Sequence[float], unit: str = "", digits: int = 2) -> str:
    mean = f"{round(fmean(values), digits) + 0:.{digits}f}{unit}".replace("-", "−")
    if len(set(values)) == 1:
        return mean
    return f"{mean} on average (SD {stdev(values):.{digits}f})"


def name_of(session: Session) -> str:
    manifest = session.manifest
    is_one_of_several = manifest.session > 1 or manifest.visit is not None
    return manifest.participant + (f" session {manifest.session}" if is_one_of_several else "")


def named(sessions: Sequence[Session]) -> str:
    """Such as `2 sessions (007 and 012)`."""
    noun = "simulated session" if sessions and not of_people(sessions) else "session"
    names = f" ({listed(map(name_of, sessions))})" if 0 < len(sessions) <= _MAX_NAMED else ""
    return count(len(sessions), noun) + names


def of_people(sessions: Iterable[Session]) -> list[Session]:
    return [session for session in sessions if not session.manifest.simulated]


def headcount(sessions: Sequence[Session]) -> str:
    """Such as `24 participants`. Someone who came twice counts once."""
    who = set(session_people(sessions))
    simulated = sum(bool(each.simulated) for each in who)
    kinds = ((len(who) - simulated, "participant"), (simulated, "simulated listener"))
    return listed(count(how_many, noun) for how_many, noun in kinds if how_many)


def one_each(sessions: Sequence[Session]) -> list[Session]:
    """Each person's first."""
    first: dict[Who, Session] = {}
    for who, session in zip(session_people(sessions), sessions, strict=True):
        first.setdefault(who, session)
    return list(first.values())


def quoted(names: Iterable[str]) -> str:
    return listed(f"“{name}”" for name in names)


def by_protocol(sessions: Iterable[Session]) -> list[list[Session]]:
    groups: dict[str, list[Session]] = {}
    for session in sessions:
        groups.setdefault(stored_pooling_key(session.manifest), []).append(session)
    return list(groups.values())


def each_way(sessions: Sequence[Session], describe: Callable[[Protocol], str]) -> str:
    """Describe a setting in which pooled sessions may differ, and say which of them had which."""
    ways: dict[str, list[Session]] = {}
    for session in sessions:
        ways.setdefault(describe(session.manifest.protocol), []).append(session)
    if len(ways) == 1:
        return next(iter(ways))
    return paragraph(*(f"For {named(own)}: {words}" for words, own in ways.items()))


def protocol_label(place: int, group: Sequence[Session]) -> str:
    """Numbered, since an edited protocol often keeps its name."""
    return f"protocol {place} (“{group[0].manifest.protocol.name}”)"


def level_unit(sessions: Sequence[Session]) -> str:
    calibrated = {session.manifest.calibration is not None for session in sessions}
    return "dB SPL" if calibrated == {True} else "dB"
