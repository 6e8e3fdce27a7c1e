"""Made-up names, which a student can find on the projector and which serve as their IDs."""

import secrets
from collections.abc import Iterable

from experiment.errors import TwigsnapError

_FIRST = """
Amber Autumn Brave Breezy Bright Calm Cedar Clever Cloudy Coral Dawn Dusk Eager Frosty Gentle Golden
Hazel Indigo Jade Jolly Keen Kind Lucky Maple Merry Misty Nimble Olive Silver Sunny Swift Violet
"""
_SECOND = """
Badger Bison Crane Cricket Curlew Deer Dove Eagle Egret Elk Falcon Finch Gecko Hare Hawk Heron
Ibis Koala Lark Lynx Marten Moth Newt Otter Owl Plover Puffin Quail Raven Robin Seal Wren
"""


def new_name(taken: Iterable[str]) -> str:
    used = {each.lower() for each in taken}
    names = (first + second for first in _FIRST.split() for second in _SECOND.split())
    if not (free := [each for each in names if each.lower() not in used]):
        raise TwigsnapError(
            "TODO", "This data folder has used up the names. Give another with --data."
        )
    return secrets.choice(free)
