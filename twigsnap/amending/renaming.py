"""Putting a mistyped ID right, in every file and folder that bears it."""

import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import count, pairwise
from pathlib import Path

from analysis.importers.sessions.trial_log import restore_name
from analysis.io.text_table import read_text_table
from experiment.disk import move, sync_folders
from experiment.errors import Message, TwigsnapError
from experiment.session.amendment import Amendment, RetiredIds
from experiment.session.judgements import read_judgements, standing_exclusions
from experiment.session.layout import (
    AMENDING_NAME,
    JUDGEMENTS_NAME,
    MANIFEST_NAME,
    TRIALS_NAME,
    SessionFolder,
    is_version_of,
)
from experiment.session.record import COLUMNS
from experiment.session.walking import is_link, real_path
from twigsnap.amending.holdings import (
    EVENTS_NAME,
    Holdings,
    Stored,
    is_kind_of,
    is_named_for,
    is_within,
    require_settled,
)
from twigsnap.amending.mentions import amend_mentions, warn_of_leftovers, with_field
from twigsnap.amending.plan import Plan, require_idle
from twigsnap.amending.table_edits import edited_table

_ON_THE_WAY = ".renaming"


def plan_renaming(data: Path, old: str, new: str) -> Plan:
    """Return what giving a person another ID would do, or raise if that ID is someone else's."""
    SessionFolder.of(data, new, 1)
    if new == old:
        raise TwigsnapError("same_id", f"The new ID is the same as the old one, {old}.")
    plan = Plan(Amendment(f"rename {old} {new}", data))
    held = Holdings.find(data, old, plan.amendment.command)
    sessions = [session for session in held.sessions if session.manifest or not session.is_spare]
    if all(session.is_spare and not session.command for session in sessions):
        if new in held.other_ids:
            raise TwigsnapError(
                "already_renamed",
                f"{data} has no session of {old}, but has {new}'s. If you have renamed them "
                "before, that is finished. If not, give the ID as it was typed first.",
            )
        raise held.nobody()
    _require_renamable(held, sessions)
    if not held.has_begun:
        _require_free_or_theirs(plan, held, new)
    folders = [session.folder for session in sessions]
    plan.mark(folders)
    amend_mentions(plan, held, new)
    plan.begin_on(folders)
    for session in sessions:
        plan.changes.append(f"Change {old} to {new} in {session.path}")
        _rewrite_session(plan, session, old, new)
    targets = {home: _target_of(home, old, new) for home in held.homes}
    for home, target in targets.items():
        _move_home(plan, home, target)
    for session in sessions:
        home = session.path.parent
        plan.add((targets.get(home, home) / session.path.name / AMENDING_NAME).unlink)
    plan.warnings += held.walked.problems
    _warn_of_links(plan, held, targets)
    if new in RetiredIds.of(held.walked):
        problem = f"{new} was also the ID of someone who withdrew."
        plan.warnings.append(Message("retired_id", problem, participant=new))
    warn_of_leftovers(plan, held, f"still has the ID {old}. Make it again.")
    return plan


def _require_renamable(held: Holdings, sessions: Sequence[Stored]) -> None:
    for session in sessions:
        if session.manifest is None:
            raise TwigsnapError(
                "lost_manifest",
                f"{session.folder.manifest} is lost or cannot be read, so its ID cannot be "
                "changed. Restore it from a backup, or move that session away.",
            )
        home = session.path.parent
        if is_named_for(home, held.participant) and home not in held.homes:
            raise TwigsnapError(
                "folder_shared", f"{home} also holds someone else's session. Move that out first."
            )


def _require_free_or_theirs(plan: Plan, held: Holdings, new: str) -> None:
    """Refuse a new ID that is in use, unless its sessions are plainly the same person's."""
    old = held.participant
    for other in held.other_ids:
        # Windows and macOS would take the two for one folder.
        if other != new and other.lower() == new.lower():
            raise TwigsnapError(
                "id_differs_in_case", f"The ID {new} differs from {other} only in letter case."
            )
    taken = [
        session for session in held.others if session.participant == new and not session.is_spare
    ]
    if not taken:
        return
    require_settled(taken)
    require_idle(session.folder for session in taken)
    joining = [session for session in held.sessions if not session.is_spare]
    if obstacle := _obstacle_to_joining(joining, taken):
        cause, reason = obstacle
        raise TwigsnapError(
            "id_taken",
            f"The ID {new} is taken, and {old} is not plainly another visit of the same person: "
            f"{reason}. Nothing was changed.",
            cause=cause,
        )
    plan.changes.append(f"Join {old}'s sessions to those that {new} already has")


def _obstacle_to_joining(
    joining: Sequence[Stored], taken: Sequence[Stored]
) -> tuple[str, str] | None:
    """Return a code and a reason if two IDs' sessions may not be one person's visits."""
    if damaged := next((session for session in taken if not session.manifest), None):
        return "damaged", f"{damaged.folder.manifest} cannot be read"
    both = (*joining, *taken)
    distinct = {session.identity: session.manifest for session in both if session.manifest}
    manifests = sorted(distinct.values(), key=lambda manifest: manifest.session)
    for earlier, later in pairwise(manifests):
        if earlier.session == later.session:
            return "same_session", f"both have a session {later.session}"
    if len({manifest.simulated for manifest in manifests}) > 1:
        return "simulated", "one of them is simulated"
    if len(groups := sorted({manifest.group for manifest in manifests if manifest.group})) > 1:
        return "other_group", f"they are in the groups {' and '.join(groups)}"
    first, second = (
        {session.manifest.visit for session in side if session.manifest}
        for side in (joining, taken)
    )
    if visit := next(iter(first & second - {None}), None):
        return "same_visit", f"both have sat the visit {visit}"
    for session in both:
        who, logged = session.participant, read_judgements(session.folder.judgements)
        if None in standing_exclusions(line for line in logged if line.participant == who):
            return "excluded", f"{who} is excluded as a whole, which would then hold for both"
    return None


def _rewrite_session(plan: Plan, session: Stored, old: str, new: str) -> None:
    """Rewrite its files, along with their copies and torn ends."""
    for path in sorted(session.path.iterdir()):
        if path.name.startswith("."):
            continue
        if is_kind_of(path, TRIALS_NAME):
            plan.rewrite(path, _renamed_log(path, old, new))
        elif is_kind_of(path, EVENTS_NAME) or is_kind_of(path, MANIFEST_NAME):
            content = with_field(path.read_bytes(), "participant", old, new)
            content = with_field(content, "replaces", new, None)
            # An error's message can name the session's folder.
            content = re.sub(rf"sub-{old}(?=[\\/]+ses-)".encode(), f"sub-{new}".encode(), content)
            plan.rewrite(path, content)


def _renamed_log(path: Path, old: str, new: str) -> bytes:
    """Return a trial log with the new ID, in the form in which it was saved."""
    content = path.read_bytes()
    is_as_written = re.match(rf"participant,session,\S+\n({old},|{new},|$)".encode(), content)
    if is_as_written or not is_version_of(path, TRIALS_NAME):
        return re.sub(rf"(?m)^{old}(?=,)".encode(), new.encode(), content)
    # A spreadsheet has saved it, perhaps with semicolons, and with 7 for 007.
    table = read_text_table(path, expected=COLUMNS)
    column = table.column("participant")
    ids = zip(table.frame.index, table.frame[column], strict=True) if column else ()
    cells = {line: new for line, cell in ids if cell != new and restore_name(cell, [old]) == old}
    if not (column and cells):
        return content
    if (edited := edited_table(path, table, column, cells)) is None:
        raise TwigsnapError(
            "log_not_editable",
            f"{path} cannot be edited as it is. Save it as CSV, or move it away.",
        )
    return edited


def _target_of(home: Path, old: str, new: str) -> Path:
    """Return what one of the person's folders is to be called."""
    if not is_named_for(home, old):
        return home
    rest = home.name.removeprefix(f"sub-{old}").removesuffix(_ON_THE_WAY)
    return home.with_name(f"sub-{new}{rest}")


def _move_home(plan: Plan, home: Path, target: Path) -> None:
    if home.name == target.name:
        return
    change = f"Rename the folder {home} to {target.name}"
    beside = {path.name for path in home.parent.iterdir()}
    if home.name.lower() == target.name.lower() and target.name not in beside:
        # Where case does not count, a direct rename may be taken for none at all.
        between = home.with_name(home.name + _ON_THE_WAY)
        plan.add(partial(_move, home, between))
        plan.add(partial(_move, between, target), change)
    elif not os.path.lexists(target):
        plan.add(partial(_move, home, target), change)
    else:
        _join_home(plan, home, target)


def _join_home(plan: Plan, home: Path, target: Path) -> None:
    """Add the steps that move a folder's contents into the one that the new ID already has."""
    if is_link(home) or is_link(target) or not target.is_dir():
        raise TwigsnapError(
            "folders_not_plain",
            f"{home} cannot be joined to {target}, since they are not both plain folders.",
        )
    taken = {path.name.lower() for path in target.iterdir()}
    for path in sorted(home.iterdir()):
        name = path.name
        if path.match(".*.new"):
            # A killed run's draft, which an earlier step may or may not have cleared.
            plan.add(partial(path.unlink, missing_ok=True))
            continue
        if is_version_of(path, JUDGEMENTS_NAME):
            # Under such a name it is read along with the log that is there.
            numbers = count(2)
            while name.lower() in taken:
                name = f"judgements-{next(numbers)}.jsonl"
        elif name.lower() in taken:
            raise TwigsnapError(
                "file_in_both",
                f"{home} and {target} both hold a {name}. Nothing was changed. Move one away.",
            )
        taken.add(name.lower())
        plan.add(partial(_move, path, target / name))
    plan.add(home.rmdir, f"Move what is in {home} into {target}")


def _move(source: Path, target: Path) -> None:
    move(source, target)
    sync_folders(source.parent, target.parent)


def _warn_of_links(plan: Plan, held: Holdings, targets: dict[Path, Path]) -> None:
    """Name each link that moving the person's folders will break."""
    moved = [
        real_path(home) for home, target in targets.items() if home != target and not is_link(home)
    ]
    for link in held.walked.links:
        if is_within(real_path(link), moved):
            problem = f"The link {link} leads into a folder that is renamed. Make the link again."
            plan.warn("link_broken", problem, link)
