"""The names by which a column is found without its flag, and those that only hint at its part."""

import re

from analysis.column_names import COLUMN_NAMES, PERHAPS_PEOPLE, plain
from analysis.importers.flags import Columns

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


def likely_names(flags: Columns) -> list[str]:
    """Those that a header may have."""
    return [*flags.given_names, "count", *(e for names in PLAIN_NAMES.values() for e in names)]


def is_person_id(name: str) -> bool:
    """Such as subno, or Gorilla's Participant Private ID."""
    return bool(_PERSON_ID.fullmatch(plain(name)))


def hints_at(name: str, part: str) -> bool:
    return bool(re.search(_HINTS[part], plain(name)))
