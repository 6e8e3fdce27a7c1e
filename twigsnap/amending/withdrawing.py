"""Removing a person from a data folder, for good."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from experiment.disk import append_to, sync_folders
from experiment.session.amendment import Amendment, RetiredIds, retirement_mark
from experiment.session.layout import AMENDING_NAME
from experiment.session.walking import is_link, real_path
from twigsnap.amending.holdings import Holdings, Stored, is_named_for, is_session_file, is_within
from twigsnap.amending.mentions import amend_mentions, warn_of_leftovers
from twigsnap.amending.plan import Plan


def plan_withdrawal(data: Path, participant: str) -> Plan:
    """Return what withdrawing the person would do. It has no changes if that has been done."""
    plan = Plan(Amendment(f"withdraw {participant}", data))
    held = Holdings.find(data, participant, plan.amendment.command)
    plan.changes += map(_deletion_of, held.sessions)
    folders = [session.folder for session in held.sessions]
    plan.mark(folders)
    if not (is_retired := participant in RetiredIds.of(held.walked)):
        plan.add(partial(append_to, retirement_mark(data, participant), b""))
    amend_mentions(plan, held, None)
    plan.begin_on(folders)
    _add_deletions(plan, held)
    if not (plan.changes or is_retired):
        raise held.nobody()
    plan.warnings += held.walked.problems
    of_copy = f"still holds {participant}. Delete it, or make it again without them."
    warn_of_leftovers(plan, held, of_copy)
    return plan


def _deletion_of(session: Stored) -> str:
    stored, where = session.manifest, str(session.path)
    if stored is None:
        return f"Delete what is left of the session in {where}"
    kind = "simulated session" if stored.simulated else "pilot" if stored.pilot else "session"
    return f"Delete the {kind} of {stored.started[:10]} in {where}"


def _add_deletions(plan: Plan, held: Holdings) -> None:
    """Delete their folders whole. From any other folder, delete only their session's own files."""
    # A link can lead anywhere, so its target is theirs only if it bears their name as well.
    homes = [
        home
        for home in held.homes
        if not is_link(home) or is_named_for(real_path(home), held.participant)
    ]
    whole = [real_path(home) for home in homes]
    inside = [path for folder in whole for path in (folder, *_contents(folder))]
    sessions = (real_path(session.path) for session in held.sessions)
    apart = [folder for folder in sessions if not is_within(folder, whole)]
    for folder in apart:
        inside += filter(is_session_file, sorted(folder.iterdir()))
        if not all(map(is_session_file, folder.iterdir())):
            problem = f"{folder} keeps the files that twigsnap did not write."
            plan.warn("files_left", problem, folder)
    for home in homes:
        plan.changes.append(f"Delete the folder {_with_target(home)}")
        plan.changes += [
            f"Delete {home / path.relative_to(real_path(home))}"
            for path in _contents(real_path(home))
            if path.is_file() and not is_session_file(path)
        ]
    gone = [*whole, *apart]
    links = list(filter(is_link, inside))
    for link in links:
        if not is_within(target := real_path(link), gone):
            problem = f"{link} is a link. It is deleted, but what it leads to stays: {target}"
            plan.warn("link_target_left", problem, link)
    for link in held.walked.links:
        is_theirs = link in held.homes or is_within(real_path(link), gone)
        if is_theirs and (place := real_path(link.parent) / link.name) not in links:
            links.append(place)
            plan.changes.append(f"Delete the link {link}")
    files = [path for path in inside if not (is_link(path) or path.is_dir())]
    folders = [path for path in inside if path.is_dir() and not is_link(path)]
    plan.add(partial(_delete, files, links, [*folders, *apart]))


def _with_target(folder: Path) -> str:
    is_elsewhere = real_path(folder) != folder.absolute()
    return f"{folder} ({real_path(folder)})" if is_elsewhere else str(folder)


def _contents(folder: Path) -> Iterator[Path]:
    """Yield all that is below a folder, without passing through any link."""
    for path in sorted(folder.iterdir()):
        yield path
        if path.is_dir() and not is_link(path):
            yield from _contents(path)


def _delete(files: Sequence[Path], links: Sequence[Path], folders: Sequence[Path]) -> None:
    """Delete in an order that lets another run find the rest: marks and links outlast the data."""
    marks = [folder / AMENDING_NAME for folder in folders]
    for stage in (sorted({*files} - {*marks}), marks, links):
        for path in stage:
            _unlink(path)
        sync_folders(*{path.parent for path in stage})
    for folder in sorted({*folders}, reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()


def _unlink(path: Path) -> None:
    if not is_link(path):
        # Windows deletes no file that is read-only, as those from a backup often are.
        with suppress(OSError):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
    path.unlink(missing_ok=True)
