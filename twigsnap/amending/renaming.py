"""Putting a mistyped ID right, in every file and folder that bears it."""

import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import count, pairwise
from pathlib import Path

from analysis.importers.sessions.loading import restore_name
from analysis.io.text_table import read_text_table
from experiment.disk import move, sync_folders
from experiment.errors import TwigsnapError
from experiment.session.amendment import Amendment
from experiment.session.conflicts import is_version_of
from experiment.session.judgements import read_judgements, standing_exclusions
from experiment.session.layout import (
    AMENDING_NAME,
    JUDGEMENTS_NAME,
    MANIFEST_NAME,
    TRIALS_NAME,
    SessionFolder,
)
from experiment.session.record import COLUMNS
from experiment.session.retired_ids import RetiredIds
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
from twigsnap.amending.leftovers import leftover_warnings
from twigsnap.amending.mentions import amend_mentions, with_field
from twigsnap.amending.plan import Plan, require_idle
from twigsnap.amending.table_edits import edited_table

_ON_THE_WAY = ".renaming"


def plan_renaming(data: Path, old: str, new: str) -> Plan:
    """Return what giving a person another ID would do, or raise if that ID is someone else's."""
    SessionFolder.of(data, new, 1)
    if new == old:
        raise TwigsnapError("TODO", f"The new ID is the same as the old one, {old}.")
    plan = Plan(Amendment(f"rename {old} {new}", data))
    held = Holdings.find(data, old, plan.amendment.command)
    sessions = [each for each in held.sessions if each.manifest or not each.is_spare]
    if all(each.is_spare and not each.command for each in sessions):
        if new in held.other_ids:
            raise TwigsnapError(
                "TODO",
                f"{data} has no session of {old}, but has {new}'s. If you have renamed them "
                "before, that is finished. If not, give the ID as it was typed first.",
            )
        raise held.nobody()
    _require_renamable(held, sessions)
    if not held.has_begun:
        _require_free_or_theirs(plan, held, new)
    folders = [each.folder for each in sessions]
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
    plan.warnings += [*held.walked.problems, *_link_warnings(held, targets)]
    if new in RetiredIds.of(held.walked):
        plan.warnings.append(f"{new} was also the ID of someone who withdrew.")
    plan.warnings += leftover_warnings(held, f"still has the ID {old}. Make it again.")
    return plan


def _require_renamable(held: Holdings, sessions: Sequence[Stored]) -> None:
    for session in sessions:
        if session.manifest is None:
            raise TwigsnapError(
                "TODO",
                f"{session.folder.manifest} is lost or cannot be read, so its ID cannot be "
                "changed. Restore it from a backup, or move that session away.",
            )
        home = session.path.parent
        if is_named_for(home, held.participant) and home not in held.homes:
            raise TwigsnapError(
                "TODO", f"{home} also holds someone else's session. Move that out first."
            )


def _require_free_or_theirs(plan: Plan, held: Holdings, new: str) -> None:
    old = held.participant
    for other in held.other_ids:
        # Windows and macOS would take the two for one folder.
        if other != new and other.lower() == new.lower():
            raise TwigsnapError("TODO", f"The ID {new} differs from {other} only in letter case.")
    taken = [each for each in held.others if each.participant == new and not each.is_spare]
    if not taken:
        return
    require_settled(taken)
    require_idle(each.folder for each in taken)
    if reason := _reason_not_to_join([e for e in held.sessions if not e.is_spare], taken):
        raise TwigsnapError(
            "TODO",
            f"The ID {new} is taken, and {old} is not plainly another visit of the same person: "
            f"{reason}. Nothing was changed.",
        )
    plan.changes.append(f"Join {old}'s sessions to those that {new} already has")


def _reason_not_to_join(own: Sequence[Stored], taken: Sequence[Stored]) -> str | None:
    if damaged := next((each for each in taken if not each.manifest), None):
        return f"{damaged.folder.manifest} cannot be read"
    distinct = {each.identity: each.manifest for each in (*own, *taken) if each.manifest}
    manifests = sorted(distinct.values(), key=lambda each: each.session)
    for earlier, later in pairwise(manifests):
        if earlier.session == later.session:
            return f"both have a session {later.session}"
    if len({each.simulated for each in manifests}) > 1:
        return "one of them is simulated"
    if len(groups := sorted({each.group for each in manifests if each.group})) > 1:
        return f"they are in the groups {' and '.join(groups)}"
    first, second = ({e.manifest.visit for e in side if e.manifest} for side in (own, taken))
    if visit := next(iter(first & second - {None}), None):
        return f"both have sat the visit {visit}"
    for each in (*own, *taken):
        logged = read_judgements(each.folder.judgements)
        if None in standing_exclusions(e for e in logged if e.participant == each.participant):
            return f"{each.participant} is excluded as a whole, which would then hold for both"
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
            "TODO", f"{path} cannot be edited as it is. Save it as CSV, or move it away."
        )
    return edited


def _target_of(home: Path, old: str, new: str) -> Path:
    if not is_named_for(home, old):
        return home
    rest = home.name.removeprefix(f"sub-{old}").removesuffix(_ON_THE_WAY)
    return home.with_name(f"sub-{new}{rest}")


def _move_home(plan: Plan, home: Path, target: Path) -> None:
    if home.name == target.name:
        return
    change = f"Rename the folder {home} to {target.name}"
    beside = {each.name for each in home.parent.iterdir()}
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
    if is_link(home) or is_link(target) or not target.is_dir():
        raise TwigsnapError(
            "TODO", f"{home} cannot be joined to {target}, since they are not both plain folders."
        )
    taken = {each.name.lower() for each in target.iterdir()}
    for path in sorted(home.iterdir()):
        name = path.name
        if path.match(".*.new"):
            # A killed run's draft, which an earlier step may or may not have cleared.
            plan.add(partial(path.unlink, missing_ok=True))
            continue
        if is_version_of(path, JUDGEMENTS_NAME):
            # Under such a name it is read along with the log that is there.
            names = (f"judgements-{number}.jsonl" for number in count(2))
            name = next(e for e in names if e not in taken) if name.lower() in taken else name
        elif name.lower() in taken:
            raise TwigsnapError(
                "TODO",
                f"{home} and {target} both hold a {name}. Nothing was changed. Move one away.",
            )
        taken.add(name.lower())
        plan.add(partial(_move, path, target / name))
    plan.add(home.rmdir, f"Move what is in {home} into {target}")


def _move(source: Path, target: Path) -> None:
    move(source, target)
    sync_folders(source.parent, target.parent)


def _link_warnings(held: Holdings, targets: dict[Path, Path]) -> list[str]:
    moved = [real_path(e) for e, target in targets.items() if e != target and not is_link(e)]
    return [
        f"The link {link} leads into a folder that is renamed. Make the link again."
        for link in held.walked.links
        if is_within(real_path(link), moved)
    ]
