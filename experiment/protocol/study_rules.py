"""Mistakes in a design, which must show before anyone sits. Only the first is meant to be read."""

from collections.abc import Iterator
from itertools import product
from string import ascii_uppercase
from typing import TYPE_CHECKING

from experiment.errors import near_match
from experiment.protocol.fields import require_distinct
from experiment.protocol.forms import GROUP_ITEM, by_score
from experiment.protocol.payoffs import OWN_KEYS
from experiment.protocol.visits import called

if TYPE_CHECKING:
    from experiment.protocol.model import Protocol

MAX_SESSION_TRIALS = 20_000
_MIN_CYCLES = 2


def design_problems(protocol: "Protocol") -> Iterator[str]:
    for rules in (_factors, _visits, _sessions, _own_settings, _tones, _forms):
        yield from rules(protocol)


def _factors(protocol: "Protocol") -> Iterator[str]:
    levels = protocol.factor_levels
    require_distinct(levels)
    for factor, names in levels.items():
        require_distinct(names)
        if factor.casefold() in ("group", "visit", "condition", "sounds"):
            yield f"twigsnap itself fills in the factor '{factor}'. Give yours another name"
        for each in protocol.conditions:
            if factor not in each.factors:
                yield f"condition '{each.name}' gives no level of the factor '{factor}'. Add one"
    filled = {tuple(each.factors[name] for name in levels) for each in protocol.conditions}
    for cell in product(*levels.values()):
        if cell not in filled:
            missing = " and ".join(map(" ".join, zip(levels, cell, strict=True)))
            yield f"the factors have a missing cell: no condition has {missing}. Add one"


def _visits(protocol: "Protocol") -> Iterator[str]:
    conditions, levels = protocol.conditions, protocol.factor_levels
    require_distinct([*protocol.group_names, *protocol.visit_names])
    words = [*(each.name for each in conditions), *(e for own in levels.values() for e in own)]
    for visit in protocol.visits:
        for word in visit.conditions:
            homes = [f for f, own in levels.items() if word.casefold() in map(str.casefold, own)]
            if not called(word, conditions):
                yield (
                    f"visit '{visit.name}' lists '{word}', which is no condition and no level of a "
                    f"factor.{near_match(word, words)} Check its spelling"
                )
            if len(homes) > 1:
                yield (
                    f"visit '{visit.name}' lists '{word}', which is a level of "
                    f"{' and of '.join(homes)}. Rename one"
                )
    if protocol.visits:
        if protocol.visits[0].after_days:
            yield f"visit '{protocol.visits[0].name}' is the first, so it takes no after_days"
        counted = [visit for visit in protocol.visits if not visit.practice]
        reached = {each.name for visit in counted for each in visit.chosen_from(conditions)}
        for each in conditions:
            if each.name not in reached:
                yield f"no visit that counts has the condition '{each.name}'. Add it to one"


def _sessions(protocol: "Protocol") -> Iterator[str]:
    sizes = (len(visit.chosen_from(protocol.conditions)) for visit in protocol.visits)
    counts, most = protocol.trials, max(sizes, default=len(protocol.conditions))
    scored = counts.scored_per_block
    for condition in protocol.conditions:
        if not 0 < condition.signal_trials(scored) < scored:
            yield (
                f"condition '{condition.name}' would have only one kind of trial. Raise "
                "trials.scored_per_block, or move its signal_probability toward 0.5"
            )
    if most > len(ascii_uppercase):
        yield f"a session takes at most {len(ascii_uppercase)} conditions. Spread them over visits"
    if most * counts.blocks_per_condition * (scored + counts.warmup_per_block) > MAX_SESSION_TRIALS:
        yield f"the blocks hold over {MAX_SESSION_TRIALS} trials. Use fewer"
    if counts.two_interval_order == "split" and counts.two_interval % 4:
        yield (
            "trials.two_interval must be a multiple of 4 to be split, so that each half has the "
            "signal first as often as second"
        )


def _own_settings(protocol: "Protocol") -> Iterator[str]:
    other = "detection" if protocol.design == "loudness" else "loudness"
    for each in protocol.conditions:
        for key in each.own(other):
            yield (
                f"condition '{each.name}' sets {key}, which the {protocol.design} design does not "
                f"use. Its keys for levels are {', '.join(OWN_KEYS[protocol.design])}"
            )
        own = protocol.under(each)
        if each.offsets_db and own.detection.fixed_db:
            yield (
                f"condition '{each.name}' sets offsets_db, but fixed_db is set too, so there is no "
                "threshold to count from. Remove one"
            )
        if own.loudness.signal.mean_db <= own.loudness.noise.mean_db:
            yield f"in condition '{each.name}', the signal's mean level must be above the noise's"


def _tones(protocol: "Protocol") -> Iterator[str]:
    timing = protocol.timing
    for sounds in (each.sounds for each in protocol.variants if each.plays_tone):
        if sounds.tone_hz * sounds.tone_s < _MIN_CYCLES:
            yield (
                f"a tone of {sounds.tone_hz:g} Hz and {sounds.tone_s:g} s has under {_MIN_CYCLES} "
                "cycles. tone_hz is in hertz, and tone_s in seconds"
            )
        if sounds.tone_s >= timing.limit_s(timing.answer_limit_s):
            yield (
                f"the time to answer would end before the tone of {sounds.tone_s:g} s does. Raise "
                "timing.answer_limit_s"
            )


def _forms(protocol: "Protocol") -> Iterator[str]:
    items, groups = protocol.items, protocol.groups
    scores = by_score(items)
    require_distinct([*(item.name for item in items), *scores])
    for item in items:
        for name in item.visits:
            if name not in protocol.visit_names:
                hint = near_match(name, protocol.visit_names)
                yield f"'{item.name}' lists '{name}', which is no visit.{hint} Check visits"
    for name, summed in scores.items():
        if len({protocol.visits_asking(item) for item in summed}) > 1:
            yield f"the items that add to '{name}' must all be asked at the same visits"
    asked = next((item for item in items if item.name.casefold() == GROUP_ITEM), None)
    if groups is None or groups.assignment != "intake":
        if asked or GROUP_ITEM in map(str.casefold, scores):
            yield "only the question that gives the group is named group. Set groups.assignment"
    elif (
        asked not in protocol.intake
        or asked is None
        or (asked.name, asked.type, set(asked.options)) != (GROUP_ITEM, "choice", {*groups.names})
    ):
        yield (
            "groups.assignment is intake, so intake needs an item with name: group, type: choice "
            f"and options: [{', '.join(groups.names)}]"
        )
    elif asked.private or asked.optional or asked.visits:
        yield "the item named group is asked once, and cannot be private or optional"
