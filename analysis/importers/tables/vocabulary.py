"""The names that give a column its part or hint at it, and the values whose meaning is plain."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import pandas as pd

from analysis.column_names import COLUMN_NAMES, PERHAPS_PEOPLE, plain
from analysis.importers.tables.flags import Columns
from analysis.io.text_table import MISSING

PLAIN_NAMES = {
    **COLUMN_NAMES,
    "stimulus": ("stimulus", "stim", "truth", "is signal", "signal present"),
    "response": ("response", "resp", "answer", "said yes"),
    "level": ("level", "level db"),
    "score": ("score",),
}
_PERSON_ID = re.compile(
    r"(participant(private|public)?|subject|subj?|sbj|observer|listener|person|ppt?|prolific|worker)"
    r"(p?id|idx|index|no|nr|num|number|code|name)"
)
# A hint raises or settles a doubt. It never gives a column a part.
_HINTS = {
    "response": r"(?<!corr)(?<!correct)(?<!c)(resp|key|ans)|sa(y|id)|choice|chose|decision|button",
    "correct": r"(corr|correct|acc|accuracy|right)$",
    "confidence": r"^conf",
    "rt": r"^(rt|rtdec.*|reactiontime|responsetime)$",
    "count": r"^(counts?|freq|frequency|trials|tally|total|n(trials|yes|no|total|obs)?)$",
    "participant": rf"^({'|'.join(map(plain, PERHAPS_PEOPLE))}|name|struct|{_PERSON_ID.pattern})$",
    "order": (
        r"^(?!(run|session)u*id$).*(block|blk|run|sess|trial|phase|visit|day|week|half|round|cycle|"
        r"list(?!en)|stage|loop|^part\d*$|^rep(s|eat|etition)?$|this(n|index|rep)|onset)"
    ),
    "item": r"^(case|item|word|image|picture|face|sound)(id|no|nr|num|number)?$",
    "setting": (
        r"level|difficult|contrast|coheren|snr|volume|intensit|prior|payoff|reward|bias|mask|freq|"
        r"speaker|talker|size|load|cue|side|modalit|duration|task|instruct|type|date|"
        r"^(ears?|hand|isi|soa|iti|mode|db)$"
    ),
    "bias": (
        r"prior|prob(?!e|and|lem)|baserate|odds|likelih|preval|proportion|ratio(?!n)|expect|cue|^pay|"
        r"payoff|reward|incentiv|penalt|stakes|bias|criteri|instruct|^(p|pct|perc.*)(sig|targ|old)"
    ),
    "judgement": r"conf|sure|certain|rating|aware|vi(sib|vid)|wager|^pas$|^rt|slow|fast|resp|key",
    "practice": r"^(is)?(prac|practice|training|warmup)(trial|block)?$|^prac.*thisn$",
}

POSITIVE = {"1", "true", "yes", "y", "signal", "s", "present", "target", "old", "tiger"}
NEGATIVE = {"0", "false", "no", "n", "noise", "absent", "lure", "new", "prairie", "catch"}
TOTALS = {"total", "totals", "grand total"}
IS_RIGHT = {
    **dict.fromkeys(("1", "true", "yes", "y", "correct", "right", "hit", "cr"), True),
    **dict.fromkeys(("0", "false", "no", "n", "incorrect", "wrong", "error", "miss", "fa"), False),
}


def likely_names(flags: Columns) -> list[str]:
    """Return the names that a table's header may have."""
    return [*flags.given_names, "count", *chain(*PLAIN_NAMES.values())]


def is_person_id(name: str) -> bool:
    """Return whether a name is plainly an ID's, such as subno or Participant Private ID."""
    return bool(_PERSON_ID.fullmatch(plain(name)))


def hints_at(name: str, part: str) -> bool:
    """Return whether a column's name suggests a part. A hint only raises or settles a doubt."""
    return bool(re.search(_HINTS[part], plain(name)))


class Coding(NamedTuple):
    """The values of each side, as `canonical` gives them. A column may lack a side."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]

    @property
    def values(self) -> set[str]:
        return {*self.positive, *self.negative}

    def sides(self, values: "pd.Series[str]") -> "pd.Series[bool]":
        """Return True for a positive value, False for a negative one, and missing for others."""
        meanings = dict.fromkeys(self.negative, False) | dict.fromkeys(self.positive, True)
        return values.map(meanings).astype("boolean")

    def described(self, column: str, positive: str, negative: str) -> str:
        """Return a sentence that says which values were taken for each side."""
        sides = zip(self, (positive, negative), strict=True)
        meanings = "; ".join(f"{side} is {listed(values, 8)}" for values, side in sides if values)
        return f"In the column '{column}', {meanings}."


def folded(text: str) -> str:
    """Return text in one letter case and Unicode form, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text.casefold()).split())


class Spellings:
    """Names as first spelt. Jumpy is jumpy and 0,3 is 0.3, but 007 and 7 stay apart."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def unify(self, names: "pd.Series[str]") -> "pd.Series[str]":
        keys = {name: re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", folded(name)) for name in names.unique()}
        return names.map({name: self._first.setdefault(key, name) for name, key in keys.items()})


def canonical(value: str) -> str:
    """Return one spelling of a value, whatever its case, spaces, digits or PsychoPy's ['y']."""
    value = folded(value).replace("−", "-")
    keys = set(re.findall(r"""['"](.*?)['"]""", value)) if value[:1] + value[-1:] == "[]" else set()
    if len(keys) == 1:
        value = keys.pop()
    if re.fullmatch(r"[+-]?\d+([.,]\d+)?(e[+-]\d\d)?", value):
        return f"{float(value.replace(',', '.')):.15g}"
    return value


def listed(values: Iterable[str], most: int = 40, width: int = 60) -> str:
    """Return the first few different values in quotation marks, for a message."""
    names = list(dict.fromkeys(values))
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"'{name[:width]}'" for name in names[:most]) + more


def real_values(values: "pd.Series[str]") -> list[str]:
    """Return the different values, without those that mark an empty cell."""
    return [value for value in values.unique() if value not in MISSING]


def coding_with(values: Sequence[str], positive: tuple[str, ...] = ()) -> Coding | None:
    """Return the coding in which one value at most is left for the other side.

    Without `positive`, both values must be plain. So they must in a file that lacks that side.
    """
    sure = positive or tuple(value for value in values if value in POSITIVE)[:1]
    others = tuple(value for value in values if value not in sure)
    is_plain = set(sure) <= POSITIVE and set(others) <= NEGATIVE
    is_known = is_plain or set(positive) & set(values)
    return Coding(sure, others) if is_known and len(others) < 2 else None
