"""The paths that a user gives -> sessions, or other people's tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from analysis.data.exports import find_exported_logs, is_exported_log, load_exported
from analysis.data.sessions import Session, load_session
from analysis.importers.own_tables import is_own_table
from experiment.errors import TwigsnapError
from experiment.session.layout import MANIFEST_NAME, TRIALS_NAME, SessionFolder, find_sessions

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done to them."""

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def no_progress(items: Iterable[Any], total: int, description: str) -> Iterable[Any]:
    return items


@dataclass
class Sources:
    loaders: dict[Path, Callable[[], Session]] = field(default_factory=dict)
    tables: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def sessions(self, progress: Progress = no_progress) -> list[Session]:
        """A damaged session becomes a warning, unless it leaves nothing to analyse."""
        found: dict[tuple[str, int, int, str], list[Session]] = {}
        problems = []
        for load in progress(self.loaders.values(), len(self.loaders), "Reading"):
            try:
                session = load()
            except (TwigsnapError, OSError) as error:
                problems.append(str(error))
                continue
            stored = session.manifest
            identity = stored.participant, stored.session, stored.seed, stored.protocol_hash
            self._keep_longest(found.setdefault(identity, []), session)
        if not found:
            raise TwigsnapError("\n".join(problems[:10]))
        self.warnings += [f"A session could not be read, and is left out. {p}" for p in problems]
        return [session for twins in found.values() for session in twins]

    def _keep_longest(self, twins: list[Session], session: Session) -> None:
        """A backup taken mid-session is a copy too."""
        for place, twin in enumerate(twins):
            shorter, longer = sorted((session, twin), key=lambda each: len(each.records))
            if longer.records[: len(shorter.records)] == shorter.records:
                twins[place] = longer
                self.warnings.append(
                    f"{shorter.origin} is a copy of {longer.origin}: counted once."
                )
                return
        twins.append(session)


def find_sources(paths: Sequence[Path]) -> Sources:
    sources = Sources()
    for path in paths:
        if path.name in (MANIFEST_NAME, TRIALS_NAME) and path.with_name(MANIFEST_NAME).exists():
            path = path.parent
        if path.is_dir():
            _add_folder(sources, path)
        elif not path.exists():
            raise TwigsnapError(f"There is no file or folder {path}. Check the name.")
        elif is_exported_log(path):
            sources.loaders[path.resolve()] = partial(load_exported, path)
        else:
            sources.tables.append(path)
    if sources.loaders and sources.tables:
        raise TwigsnapError(
            f"{sources.tables[0]} is a table, and the rest are twigsnap sessions. They cannot be "
            "pooled: give them to separate commands."
        )
    return sources


def _add_folder(sources: Sources, root: Path) -> None:
    folders, exported = find_sessions(root), find_exported_logs(root)
    for folder in folders:
        sources.loaders[folder.path.resolve()] = partial(load_session, folder)
    for log in exported:
        sources.loaders[log.resolve()] = partial(load_exported, log)
    orphans = [
        f"{log.parent} has lost its {MANIFEST_NAME}. Restore it, or analyse {log} by itself."
        for log in sorted(root.glob(f"**/ses-*/{TRIALS_NAME}"))
        if not SessionFolder(log.parent).manifest.exists()
    ]
    if folders or exported:
        sources.warnings += [f"A session is left out. {each}" for each in orphans]
        return
    tables = [
        each
        for each in sorted(root.iterdir())
        if each.suffix.lower() in _TABLE_SUFFIXES
        and not each.name.startswith((".", "~$"))
        and not (each.is_file() and is_own_table(each))
    ]
    if not tables:
        raise TwigsnapError(
            "\n".join(orphans[:10])
            or f"{root} holds no sessions, and no CSV, TSV or xlsx files of data. twigsnap run and "
            "twigsnap simulate make sessions."
        )
    sources.tables += tables
