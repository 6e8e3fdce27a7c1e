"""The paths that a user gives -> the sessions or tables in them, and the sessions as read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from analysis.importers.lab_list.files import lists_by_session
from analysis.importers.sessions.counting import Loader, Unread, once_each, try_loading
from analysis.importers.sessions.loading import (
    Session,
    is_exported_log,
    load_exported,
    load_session,
)
from analysis.importers.tables.files import tables_in
from analysis.importers.tables.own_tables import is_own_table
from analysis.importers.tables.vocabulary import listed
from analysis.io.private_paths import PathShortener, without_values
from experiment.errors import Message, Remedy, TwigsnapError
from experiment.session.layout import MANIFEST_NAME, TRIALS_NAME, logs_without_manifest, sessions_in
from experiment.session.walking import Walk, walk
from experiment.workers import Mapper, Progress

_MAX_PROBLEMS_SHOWN = 10


@dataclass
class Sources:
    """What the paths hold: either twigsnap's sessions, or other people's tables."""

    given: Sequence[Path]
    loaders: dict[Path, Callable[[], Session]] = field(default_factory=dict)
    """How to read each session, by its real path."""
    tables: list[Path] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    """These name the files that lie beside the tables, and are not read."""
    lists: dict[Path, list[Path]] = field(default_factory=dict)
    """The lab's lists of participants, by session folder."""
    subfolders: list[Path] = field(default_factory=list)
    """The folders around the sessions, whose names may be people's."""

    def shortener(self, for_files: bool) -> PathShortener:
        """Return what rewrites paths in messages. In files, subfolders lose their names too."""
        hidden = self.subfolders if for_files else ()
        return PathShortener(self.given, [*self.lists, *self.tables], hidden)

    def load_sessions(
        self, progress: Progress, mapper: Mapper, with_schedules: bool = True
    ) -> list[Session]:
        """Return each session once. A damaged one becomes a warning, unless all are damaged.

        A schedule is a third of a session's memory. Once it is checked, only an export needs it.
        """
        load = try_loading if with_schedules else _load_without_schedule
        loaded = mapper(load, list(self.loaders.items()))
        counted = once_each(progress(loaded, len(self.loaders), "Reading"))
        problems = [problem for _, problem in counted.unread]
        if not counted.sessions:
            raise _as_one_error(problems)
        for copy in counted.copies:
            warning = f"{copy.origin} is a copy of {copy.counted}: counted once.{copy.caution}"
            self.warnings.append(Message("session_copy", warning, own_trials=copy.own_trials))
        self.warnings += map(_unread_warning, problems)
        return counted.sessions


def _load_without_schedule(loader: Loader) -> Session | Unread:
    if isinstance(loaded := try_loading(loader), Session):
        return replace(loaded, manifest=loaded.manifest.model_copy(update={"schedule": None}))
    return loaded


def find_sources(paths: Sequence[Path]) -> Sources:
    """Return the sessions, exported sessions or tables at the paths. None is read yet."""
    sources = Sources(paths)
    for path in paths:
        if path.name in (MANIFEST_NAME, TRIALS_NAME) and path.with_name(MANIFEST_NAME).exists():
            path = path.parent
        if path.is_dir():
            _add_folder(sources, path)
        elif not path.exists():
            raise TwigsnapError(
                "no_such_file", f"There is no file or folder {path}. Check the name."
            )
        elif is_exported_log(path):
            sources.loaders[path.resolve()] = partial(load_exported, path)
        else:
            sources.tables.append(path)
    if sources.loaders and sources.tables:
        raise TwigsnapError(
            "tables_beside_sessions",
            f"{sources.tables[0]} is a table, and the rest are twigsnap sessions. They cannot be "
            "pooled: analyse them apart.",
        )
    return sources


def _add_folder(sources: Sources, root: Path) -> None:
    """Add a folder's sessions, or else its tables."""
    walked = walk(root)
    folders, exported = sessions_in(walked), list(filter(is_exported_log, walked.files))
    for folder in folders:
        sources.loaders[folder.path.resolve()] = partial(load_session, folder)
    sources.lists |= lists_by_session((folder.path for folder in folders), root)
    for log in exported:
        sources.loaders[log.resolve()] = partial(load_exported, log)
    if folders or exported:
        sources.warnings += [*walked.problems, *_lost_manifests(walked, "A session is left out. ")]
        sources.subfolders += [*walked.folders, *walked.unsearched]
        return
    tables, passed_over = tables_in(walked)
    if not tables:
        raise _nothing_found(walked)
    if passed_over:
        names = listed((path.name for path in passed_over), 8)
        note = f"Not read, since they are unlike the folder's tables: {names}."
        sources.notes.append(Message("files_not_read", note))
    sources.tables += tables


def _lost_manifests(walked: Walk, opening: str = "") -> list[Message]:
    return [
        Message(
            "lost_manifest",
            f"{opening}{log.parent} has lost its {MANIFEST_NAME}. Restore it, or analyse {log} by "
            "itself.",
        )
        for log in logs_without_manifest(walked)
        if not is_own_table(log)
    ]


def _nothing_found(walked: Walk) -> TwigsnapError:
    root = walked.root
    if is_own_table(root / TRIALS_NAME):
        return TwigsnapError(
            "only_own_tables",
            f"{root} holds no sessions, only tables that twigsnap made. To analyse its trial table "
            f"again, name it: {root / TRIALS_NAME}",
        )
    if archive := next(root.glob("*.zip"), None):
        return TwigsnapError(
            "zip_archive", f"{root} holds no sessions or tables, but {archive.name}. Unzip that."
        )
    if problems := [*walked.problems, *_lost_manifests(walked)]:
        return _as_one_error(problems)
    return TwigsnapError(
        "no_data",
        f"{root} holds no sessions, and no tables of data.",
        Remedy("command_line", "twigsnap run and twigsnap simulate make sessions."),
    )


def _as_one_error(problems: Sequence[Message]) -> TwigsnapError:
    """Return an error that lists the first few problems, with the kind and facts of the first."""
    shown = problems[:_MAX_PROBLEMS_SHOWN]
    remedies = {remedy.at_terminal: remedy for problem in shown for remedy in problem.remedies}
    lines = "\n".join(problem.problem for problem in shown)
    return TwigsnapError(shown[0].kind, lines, *remedies.values(), **shown[0].facts)


def _unread_warning(problem: Message) -> Message:
    """Return the warning for a session that is left out. It reaches results, so quotes no cell."""
    return Message(
        "session_unread",
        f"A session could not be read, and is left out. {without_values(problem.problem)}",
        *(replace(way, at_terminal=without_values(way.at_terminal)) for way in problem.remedies),
        cause=problem.kind,
    )
