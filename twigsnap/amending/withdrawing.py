"""Removing a person from a data folder, for good."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from experiment.disk import append_to, sync_folders
from experiment.session.amendment import Amendment
from experiment.session.layout import AMENDING_NAME
from experiment.session.retired_ids import RetiredIds, retirement_mark
from experiment.session.walking import is_link, real_path
from twigsnap.amending.holdings import Holdings, Stored, is_named_for, is_session_file, is_within
from twigsnap.amending.leftovers import leftover_warnings
from twigsnap.amending.mentions import amend_mentions
from twigsnap.amending.plan import Plan


def plan_withdrawal(data: Path, participant: str) -> Plan:
    """Return what withdrawing the person would do. It has no changes if that has been done."""
    plan = Plan(Amendment(f"withdraw {participant}", data))
    held = Holdings.find(data, participant, plan.amendment.command)
    plan.changes += map(_deletion_of, held.sessions)
    folders = [each.folder for each in held.sessions]
    plan.mark(folders)
    if not (is_retired := participant in RetiredIds.of(held.walked)):
        plan.add(partial(append_to, retirement_mark(data, participant), b""))
    amend_mentions(plan, held, None)
    plan.begin_on(folders)
    _add_deletions(plan, held)
    if not (plan.changes or is_retired):
        raise held.nobody()
    plan.warnings += held.walked.problems
    plan.warnings += leftover_warnings(
        held, f"still holds {participant}. Delete it, or make it again without them."
    )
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
    who = held.participant
    homes = [each for each in held.homes if not is_link(each) or is_named_for(real_path(each), who)]
    whole = [real_path(each) for each in homes]
    inside = [path for folder in whole for path in (folder, *_contents(folder))]
    apart = [path for e in held.sessions if not is_within(path := real_path(e.path), whole)]
    for folder in apart:
        inside += (each for each in sorted(folder.iterdir()) if is_session_file(each))
        if not all(map(is_session_file, folder.iterdir())):
            plan.warnings.append(f"{folder} keeps the files that twigsnap did not write.")
    for home in homes:
        plan.changes.append(f"Delete the folder {_with_target(home)}")
        others = (e for e in _contents(real_path(home)) if e.is_file() and not is_session_file(e))
        plan.changes += [f"Delete {home / each.relative_to(real_path(home))}" for each in others]
    gone = [*whole, *apart]
    links = [each for each in inside if is_link(each)]
    plan.warnings += [
        f"{link} is a link. It is deleted, but what it leads to stays: {real_path(link)}"
        for link in links
        if not is_within(real_path(link), gone)
    ]
    for link in held.walked.links:
        is_theirs = link in held.homes or is_within(real_path(link), gone)
        if is_theirs and (place := real_path(link.parent) / link.name) not in links:
            links.append(place)
            plan.changes.append(f"Delete the link {link}")
    files = [each for each in inside if not (is_link(each) or each.is_dir())]
    folders = [each for each in inside if each.is_dir() and not is_link(each)]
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
    marks = [each / AMENDING_NAME for each in folders]
    for stage in (sorted({*files} - {*marks}), marks, links):
        for path in stage:
            _unlink(path)
        sync_folders(*{each.parent for each in stage})
    for folder in sorted({*folders}, reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()


def _unlink(path: Path) -> None:
    if not is_link(path):
        # Windows deletes no file that is read-only, as those from a backup often are.
        with suppress(OSError):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
    path.unlink(missing_ok=True)
