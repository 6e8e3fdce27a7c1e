"""How pages word a message's remedies: as a button where the desk has one, or else as a sentence.

A page shows a message's `problem`, and never a remedy's `at_terminal`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from flask import url_for

from experiment.errors import Message, Remedy


@dataclass(frozen=True)
class Button:
    """A way to one of the desk's pages or actions."""

    label: str
    """It may name details of the remedy, as in {participant}."""
    endpoint: str
    anchor: str | None = None
    needs: tuple[str, ...] = ()
    """The details without which it cannot be offered. They go into its address."""
    takes: tuple[str, ...] = ()
    """Further details that go into its address, if the remedy has them."""
    busy: str = ""
    """What the page says while it acts. Without this, the button is only a link."""


@dataclass(frozen=True)
class Wording:
    """What a page offers for one action."""

    sentence: str
    """Shown wherever the button is not."""
    button: Button | None = None
    is_desk_only: bool = False
    """Whether the sentence names something that a classroom lacks."""
    if_detail: Mapping[str, str] = field(default_factory=dict)
    """A sentence to add for each detail that is true."""


_SESSION = ("participant", "session")

WORDINGS: Mapping[str, Wording] = {
    # The booth.
    "calibrate": Wording(
        "To calibrate, go to Booth once no session is running.",
        Button("Calibrate the booth", "booth.page", "calibration", takes=("each_ear",)),
        is_desk_only=True,
    ),
    "check_booth": Wording(
        "Check the booth once no session is running.",
        Button("Run the booth's check", "booth.check", busy="Checking the booth…"),
        is_desk_only=True,
    ),
    "choose_device": Wording(
        "The sound device is chosen under Booth.",
        Button("Choose the sound device", "booth.page", "equipment"),
        is_desk_only=True,
    ),
    "choose_screen": Wording(
        "The participant's monitor is chosen under Booth.",
        Button("Choose the monitor", "booth.page", "equipment"),
        is_desk_only=True,
    ),
    "mend_disk": Wording(
        "Free some space, reconnect its drive, or close the program that has its files open, and "
        "then resume.",
        if_detail={"is_whole": "Every answered trial is saved."},
    ),
    # The next sitting.
    "resume": Wording(
        "Resume the session to go on with it.",
        Button(
            "Resume session {session} of {participant}",
            "running.resume",
            needs=_SESSION,
            busy="Starting the session…",
        ),
    ),
    "new_session": Wording(
        "To run them again, give a new session number, under More on the Run page.",
        is_desk_only=True,
    ),
    "run_visit": Wording(
        "Choose that visit under Run.",
        Button(
            "Choose the visit {visit} for {participant}",
            "running.page",
            needs=("participant", "visit"),
        ),
        is_desk_only=True,
    ),
    "any_order": Wording(
        "To run it all the same, tick “Allow a visit out of order”, under More.", is_desk_only=True
    ),
    "choose_group": Wording("Choose it beside the ID.", is_desk_only=True),
    "keep_group": Wording("To keep their group, choose none.", is_desk_only=True),
    # People.
    "exclude": Wording(
        "Exclude that session first.",
        Button(
            "Exclude session {session} of {participant} first…",
            "people.page",
            "judge",
            needs=_SESSION,
        ),
    ),
    "give_reason": Wording("Say why."),
    "rename": Wording(
        "twigsnap's desk can do that, under People.",
        Button("Put an ID right", "people.page", "rename"),
    ),
    "finish_amendment": Wording(
        "twigsnap's desk can finish it, under People.",
        Button("Finish it under People", "people.page", "unfinished"),
    ),
    "choose_booth": Wording(
        "Under People, choose one booth's folder beside the ID.", is_desk_only=True
    ),
    # Files and tables.
    "init": Wording("To use the usual settings, delete that file."),
    "choose_folder": Wording("Move what is in the way elsewhere, and try again."),
    "pool": Wording(
        "They can be pooled under Results.",
        Button("Make the report with them pooled", "results.analyse_pooled", busy="Analysing…"),
        is_desk_only=True,
    ),
    "give_flags": Wording("Under Other data, a table's columns can be chosen.", is_desk_only=True),
    "choose_sheet": Wording(
        "Under Other data, a workbook's sheet can be chosen.", is_desk_only=True
    ),
    # Advice that only a terminal has a use for.
    "command_line": Wording(""),
}


class Offer(NamedTuple):
    """A button, ready for a page."""

    label: str
    url: str
    busy: str


class Worded(NamedTuple):
    """A message, ready for a page."""

    text: str
    offers: list[Offer]
    trace: str
    """Technical output for a bug report, if the message is of a crash."""


def for_desk(message: str, has_buttons: bool = True, without: Collection[str] = ()) -> Worded:
    """Word a message, or pass plain text on. `without` are actions that the page already offers."""
    if not isinstance(message, Message):
        return Worded(message, [], "")
    sentences, offers = [message.problem], []
    for remedy in message.remedies:
        if remedy.action in without:
            continue
        if has_buttons and (offer := _offer(remedy)):
            offers.append(offer)
        else:
            sentences += _sentences(remedy)
    return Worded(_joined(sentences), list(dict.fromkeys(offers)), message.facts.get("trace", ""))


def for_class(message: str) -> Worded:
    """Word a message for the teacher's pages, which have no buttons for remedies."""
    desk_only = [action for action, wording in WORDINGS.items() if wording.is_desk_only]
    return for_desk(message, has_buttons=False, without=desk_only)


def _wording(remedy: Remedy) -> Wording:
    # A sitting that another version of twigsnap ran may have logged an action that is not here.
    return WORDINGS.get(remedy.action, WORDINGS["command_line"])


def _offer(remedy: Remedy) -> Offer | None:
    button, details = _wording(remedy).button, remedy.details
    if button is None or any(details.get(name) is None for name in button.needs):
        return None
    query: dict[str, Any] = {name: details[name] for name in button.needs}
    query |= {name: details[name] for name in button.takes if details.get(name)}
    url = url_for(button.endpoint, _anchor=button.anchor, **query)
    return Offer(button.label.format_map(details), url, button.busy)


def _sentences(remedy: Remedy) -> list[str]:
    wording = _wording(remedy)
    added = (sentence for name, sentence in wording.if_detail.items() if remedy.details.get(name))
    return [wording.sentence, *added]


def _joined(sentences: list[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, sentences)))
