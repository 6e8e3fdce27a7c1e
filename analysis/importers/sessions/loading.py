"""Session folders -> checked trials, whether or not a spreadsheet has re-saved the log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from math import isnan
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import pandas as pd

from analysis.importers.identity import Source, Who, who_is_who
from analysis.io.limits import read_bytes
from analysis.io.text_table import TextTable, parse_text_table
from experiment.protocol.blocks import Block
from experiment.protocol.forms import GROUP_ITEM, Value
from experiment.protocol.pooling import stored_pooling_key
from experiment.protocol.sections import ANSWER_KEYS
from experiment.session.conflicts import fullest_version, has_rival
from experiment.session.equipment import BETWEEN_DEVICES
from experiment.session.integrity import DamagedSessionError, check_session
from experiment.session.judgements import Judgement, judgements_of, standing_exclusions
from experiment.session.layout import SessionFolder
from experiment.session.reader import (
    held_record,
    parse_trial,
    read_events,
    read_manifest,
    split_log,
)
from experiment.session.record import (
    Event,
    Manifest,
    TrialRecord,
    csv_line,
    lean_records,
    log_columns,
)
from experiment.session.scoring import total_points

_CUT_SHORT = "a last row cut short"


@dataclass(frozen=True)
class Session:
    origin: Path
    manifest: Manifest
    records: tuple[TrialRecord, ...]
    """In the order played."""
    events: tuple[Event, ...]
    left_out: dict[str, int]
    """Rows of the file that are not trials, by reason."""
    caveats: tuple[str, ...] = ()
    """What could not be checked."""
    judgements: tuple[Judgement, ...] = ()
    """The experimenter's, oldest first."""
    listed: Mapping[str, Value] = field(default_factory=dict)
    """What the lab's participants.tsv says of the person, as far as it may be shared."""
    home: Path | None = None
    """The folder of this person's sessions, where that is not the one above `origin`."""
    breaks_rules: bool = False
    """Whether the protocol's rules exclude it. Known only where the person has other sessions."""

    def __reduce__(self) -> tuple[Any, ...]:
        """As plain values, since a row's class may have been made for its protocol."""
        known = {each.name: getattr(self, each.name) for each in fields(self)}
        return _unpacked, (known | {"records": [(*vars(e).values(),) for e in self.records]},)

    @property
    def person_folder(self) -> Path:
        return self.home or self.origin.parent

    @property
    def source(self) -> Source:
        stored, folder = self.manifest, str(self.person_folder)
        return Source(
            stored.participant, stored.simulated, stored.session, stored_pooling_key(stored), folder
        )

    @property
    def group(self) -> str | None:
        listed = self.listed.get(GROUP_ITEM)
        return self.manifest.group if listed is None else str(listed)

    @property
    def protocol_group(self) -> str | None:
        """None where only the lab's list has groups, since cells were not balanced in those."""
        return self.manifest.group and self.group

    @property
    def exclusion(self) -> str | None:
        """The experimenter's reason."""
        return next(iter(standing_exclusions(self.judgements).values()), None)

    @property
    def overrider(self) -> str:
        """Who can skip a check."""
        return "listener" if self.manifest.in_browser else "experimenter"

    @cached_property
    def trials(self) -> pd.DataFrame:
        """The records as a table. Empty numbers are NaN."""
        row_type = self.manifest.row_type
        columns = list(log_columns(row_type, self.manifest.equipment is not None))
        frame = pd.DataFrame([vars(record) for record in self.records], columns=columns)
        numbers = (name for name in columns if _kind(row_type, name) == "number")
        return frame.astype({name: float for name in numbers if frame[name].dtype == object})

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """A record's is at `record.block - 1`."""
        return self.manifest.blocks

    @property
    def is_finished(self) -> bool:
        return bool(self.records) and self.records[-1].trial == self.manifest.planned_trials

    @property
    def staircase_failure(self) -> str | None:
        """What went wrong, without the advice that followed it on the terminal."""
        stops = (e.details for e in self.events if e.details.get("cause") == "staircase")
        return next((str(e.get("message", "")).partition(" Its trials")[0] for e in stops), None)

    @property
    def staircase_failed(self) -> bool:
        return self.staircase_failure is not None

    @property
    def device_faults(self) -> Counter[str]:
        """The number of trials that are marked, by device."""
        return Counter(
            d for e in self.records if e.device_fault for d in e.device_fault.split(BETWEEN_DEVICES)
        )

    @property
    def points(self) -> float:
        """Worked out again from the answers and the stored payoffs."""
        return total_points(self.records, self.blocks)


def _unpacked(known: dict[str, Any]) -> Session:
    known["records"] = lean_records(known["manifest"], known["records"])
    return Session(**known)


def session_people(sessions: Sequence[Session]) -> list[Who]:
    return who_is_who([session.source for session in sessions])


def load_session(folder: SessionFolder) -> Session:
    # Events first: read after the log of a running session, they could be ahead of it.
    manifest, events = read_manifest(folder), read_events(folder)
    judgements = judgements_of(folder, manifest)
    session = read_session(fullest_version(folder.trials), manifest, events, folder.path)
    return replace(session, judgements=judgements, caveats=(*session.caveats, *_conflicts(folder)))


def _conflicts(folder: SessionFolder) -> Iterator[str]:
    """Describe the conflicted copies that matter, without their names, which can be people's."""
    read = {log: fullest_version(log) for log in (folder.trials, folder.events)}
    for file, version in (read | {folder.manifest: folder.manifest}).items():
        if version != file:
            yield f"A conflicted copy of its {file.name} holds more, and was read in its place."
        if has_rival(file, version):
            yield (
                f"A conflicted copy of its {file.name} has lines that were not read. Compare the "
                "two in the session's folder, and keep the right one under that name."
            )


def read_session(log: Path, manifest: Manifest, events: Iterable[Event], origin: Path) -> Session:
    content, torn = read_bytes(log), b""
    if content.startswith(csv_line(manifest.columns)):
        # Cut off before decoding, since a crash can also split a character.
        content, torn = split_log(content)
    cells = parse_text_table(content, log, expected=manifest.columns)
    if torn.strip():
        cells = replace(cells, left_out=cells.left_out | {_CUT_SHORT: 1})
    return checked_session(cells, manifest, events, origin)


def checked_session(
    cells: TextTable, manifest: Manifest, events: Iterable[Event], origin: Path
) -> Session:
    log, left_out = Path(cells.origin), dict(cells.left_out)
    missing = [name for name in manifest.columns if cells.column(name) is None]
    if missing:
        raise DamagedSessionError(log, f"it has lost the column {', '.join(missing)}")
    if len(cells.frame) and _is_cut_short(cells):
        cells = replace(cells, frame=cells.frame.iloc[:-1])
        left_out[_CUT_SHORT] = 1
    records: dict[int, TrialRecord] = {}
    for line, row in zip(cells.frame.index, _rows(cells, manifest), strict=True):
        record = parse_trial(row, manifest, f"{log}, line {line}")
        if records.setdefault(record.trial, record) != record:
            problem = f"on line {line}, trial {record.trial} is given twice, and differently"
            raise DamagedSessionError(log, problem)
    if repeats := len(cells.frame) - len(records):
        left_out["copies of another row"] = repeats
    in_order, events = tuple(records[number] for number in sorted(records)), tuple(events)
    if held := held_record(manifest, events, len(in_order), str(log)):
        in_order += (held,)
    caveats = check_session(manifest, in_order, events, log, to_resume=False)
    in_order = lean_records(manifest, (vars(each).values() for each in in_order))
    return Session(origin, manifest, in_order, events, left_out, caveats)


def _is_cut_short(cells: TextTable) -> bool:
    last = str(cells.frame[cells.column("listener")].iloc[-1]).lower()
    return any(whole != last and whole.startswith(last) for whole in ("human", "simulated"))


def _rows(cells: TextTable, manifest: Manifest) -> list[dict[str, Any]]:
    protocol = manifest.protocol
    known = {
        "participant": [manifest.participant],
        "condition": list(dict.fromkeys(block.condition.name for block in protocol.blocks())),
    }
    keys = {"key", *(each.columns[1] for task in protocol.tasks for each in task.follow_ups)}
    columns: dict[str, list[Any]] = {}
    for name in manifest.columns:
        kind, texts = _kind(manifest.row_type, name), cells.frame[cells.column(name)].tolist()
        if kind == "number":
            columns[name] = [None if isnan(each) else each for each in cells.numbers(name).tolist()]
        elif name in known:
            columns[name] = [restore_name(each, known[name]) for each in texts]
        else:
            if kind == "word" or name in ("task", *keys):
                texts = [each.lower() for each in texts]
            if name in keys:
                texts = [each and restore_name(each, ANSWER_KEYS) for each in texts]
            columns[name] = [None if each.lower() in ("n/a", "na") else each for each in texts]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@cache
def _kind(row_type: type[TrialRecord], column: str) -> Literal["number", "word", "text"]:
    """From the column's type, so that an added one needs nothing here. Words are a fixed set."""
    annotation = row_type.model_fields[column].annotation
    options = (annotation, *get_args(annotation))
    if any(get_origin(each) is Literal for each in options):
        return "word"
    return "number" if int in options or float in options else "text"


def restore_name(cell: str, names: Sequence[str]) -> str:
    """The one name that a spreadsheet would have turned into this cell: 007 into 7, say."""
    if cell in names:
        return cell
    matches = [name for name in names if _as_resaved(name) == _as_resaved(cell)]
    return matches[0] if len(matches) == 1 else cell


def _as_resaved(text: str) -> str | float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return text.casefold()
