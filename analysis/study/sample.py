"""Whose trials belong together, and who is in the group results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from analysis.importers.identity import Who, who_is_who
from analysis.importers.tidy import ParticipantRow, StudyData
from analysis.study.exclusions import judge_trials
from analysis.study.parts import with_parts
from analysis.study.person_data import PersonData, scale_of_people, scale_of_trials

_PILOT, _PRACTICE = "A pilot.", "Practice, which the protocol leaves out."
_IN_BROWSER = "Sat in a browser, unlike the sessions from a booth."
_OTHER_SCALE = "Heard fixed levels in quiet, on another scale than the rest."
_FATES = {True: "pooled all the same", False: "kept out of the group results (--pool adds them)"}


def people_of(data: StudyData, pool: bool) -> tuple[list[PersonData], list[str]]:
    """Each person's data, and warnings about what was or was not pooled."""
    rows = data.participants
    places = data.trials.groupby("participant_row").indices

    def trials_of(*numbers: int) -> pd.DataFrame:
        return data.trials.take([at for number in numbers for at in places.get(number, ())])

    verdicts = [judge_trials(trials_of(number), row) for number, row in enumerate(rows)]
    reasons = [
        _PILOT if row.pilot else _PRACTICE if row.is_practice else verdict.reasons or None
        for row, verdict in zip(rows, verdicts, strict=True)
    ]
    warnings = [*_set_browsers_apart(rows, reasons, pool), *_set_others_apart(rows, reasons, pool)]
    warnings += _set_scales_apart(rows, reasons, pool, trials_of)
    warnings += _rule_warnings(rows, reasons)
    whose = who_is_who([row.source for row in rows])
    warnings += [
        f"The ID {name} has different sessions with one number. Each folder counts as a person."
        for name in sorted({who.id for who in whose if who.folder})
    ]
    warnings += [f"{e.id}, session {e.session}: {caveat}" for e in rows for caveat in e.caveats]
    # Group tests need independent people, so someone in the sample is one entry under any protocol.
    pooled: dict[tuple[str | None, Who, str | None], list[int]] = defaultdict(list)
    for number, (row, reason, who) in enumerate(zip(rows, reasons, whose, strict=True)):
        pooled[reason, who, reason and row.pooling_key].append(number)
    for (reason, who, _), numbers in pooled.items():
        groups = list(dict.fromkeys(filter(None, (rows[number].group for number in numbers))))
        if reason is None and len(groups) > 1:
            warnings.append(
                f"{who.id} has sessions in the groups {' and '.join(groups)}, and counts in the "
                "first. Give the right one in participants.tsv."
            )
    people = [
        PersonData(
            label=who.id,
            rows=tuple(rows[number] for number in numbers),
            row_numbers=tuple(numbers),
            trials=trials_of(*numbers),
            verdicts=tuple(verdicts[number] for number in numbers),
            left_out_because=reason,
        )
        for (reason, who, *_), numbers in pooled.items()
    ]
    order = {name: place for place, name in enumerate(dict.fromkeys(row.id for row in rows))}
    people.sort(key=lambda person: (order[person.id], not person.in_sample))
    warnings += _scale_warnings([person for person in people if person.in_sample])
    return with_parts(list(_labelled(people))), warnings


def _set_browsers_apart(
    rows: Sequence[ParticipantRow], reasons: list[str | None], pool: bool
) -> Iterator[str]:
    """Adds to the reasons to leave out each row, with a warning. So does the next."""
    usable = [number for number, reason in enumerate(reasons) if not reason]
    in_browser = [number for number in usable if rows[number].in_browser]
    if 0 < len(in_browser) < len(usable):
        for number in () if pool else in_browser:
            reasons[number] = _IN_BROWSER
        yield f"Sessions from a browser ({len(in_browser)}), beside a booth's, are {_FATES[pool]}."


def _set_others_apart(
    rows: Sequence[ParticipantRow], reasons: list[str | None], pool: bool
) -> Iterator[str]:
    usable = {n: row.protocol for n, row in enumerate(rows) if row.protocol and not reasons[n]}
    counts = Counter(protocol.pooling_key for protocol in usable.values())
    if len(counts) < 2:
        return
    main = max(usable.values(), key=lambda protocol: counts[protocol.pooling_key])
    others = {
        number: _differences([each.settings, main.settings])
        for number, each in usable.items()
        if each.pooling_key != main.pooling_key
    }
    if not pool:
        for number, keys in others.items():
            reasons[number] = f"Another protocol: {', '.join(keys)}."
    differences = ", ".join(dict.fromkeys(key for keys in others.values() for key in keys))
    yield (
        f"Sessions under another protocol ({len(others)}) are {_FATES[pool]}. What differs: "
        f"{differences}."
    )


def _set_scales_apart(
    rows: Sequence[ParticipantRow],
    reasons: list[str | None],
    pool: bool,
    trials_of: Callable[[int], pd.DataFrame],
) -> Iterator[str]:
    """In quiet, a fixed level on another scale is another sound, so even d' would differ."""
    scales = {
        number: scale_of_trials(trials_of(number))
        for number, row in enumerate(rows)
        if row.protocol and row.protocol.has_fixed_levels_in_quiet
        # Each student has a scale, so a class would lose all but one.
        if not (reasons[number] or row.in_browser)
    }
    counts = Counter(scales.values())
    if len(counts) < 2:
        return
    main = max(scales, key=lambda n: (scales[n].is_common, counts[scales[n]], rows[n].calibrated))
    others = [number for number, scale in scales.items() if scale != scales[main]]
    for number in () if pool else others:
        reasons[number] = _OTHER_SCALE
    yield (
        f"Sessions with levels on another scale ({len(others)}) are {_FATES[pool]}. Their fixed "
        "levels in quiet may have been louder or softer, which changes even d′ and the AUC."
    )


def _rule_warnings(rows: Sequence[ParticipantRow], reasons: Sequence[str | None]) -> Iterator[str]:
    """Say where the study's sessions, excluded ones too, ran under different analysis rules."""
    keys = {row.pooling_key for row, reason in zip(rows, reasons, strict=True) if not reason}
    rules = [
        row.protocol.analysis_rules
        for row in rows
        if row.protocol and row.pooling_key in keys and not (row.pilot or row.is_practice)
    ]
    names = _differences(rules)
    if of_exclusion := [name for name in names if name != "equivalence_margin"]:
        yield (
            f"The sessions ran under different exclusion rules ({', '.join(of_exclusion)}). Each "
            "is judged by its own, which were fixed before it began."
        )
    if "equivalence_margin" in names:
        yield (
            "The sessions ran under different values of equivalence_margin. The area theorem is "
            "tested against the narrowest in the group."
        )


def _scale_warnings(sample: Sequence[PersonData]) -> Iterator[str]:
    """In a class, it is no surprise that each student has a scale, and a banner says so."""
    scale = scale_of_people(sample)
    if not (scale.is_common or all(row.in_browser for person in sample for row in person.rows)):
        yield (
            f"{scale.status} Uncalibrated levels depend on the device and its volume. Thresholds, "
            "criterion levels and results at fixed levels are withheld wherever they would mix "
            "scales. d′, c and the AUC are kept."
        )


def _differences(settings: Sequence[Mapping[str, object]]) -> list[str]:
    """Return the names of the settings that are not the same throughout."""
    first = settings[0] if settings else {}
    return [name for name in first if any(each[name] != first[name] for each in settings)]


def _labelled(people: Sequence[PersonData]) -> Iterator[PersonData]:
    ids, labels = Counter(e.id for e in people if not e.is_practice), Counter[str]()
    for person in people:
        label = person.id
        if person.is_practice:
            label += ", practice"
        elif ids[person.id] > 1:
            label += f", session {' and '.join(map(str, person.sessions))}"
        labels[label] += 1
        yield replace(person, label=label if labels[label] == 1 else f"{label} ({labels[label]})")
