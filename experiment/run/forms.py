"""Asking for consent, and asking one item of a form."""

from collections.abc import Sequence

from experiment.protocol.forms import GROUP_ITEM, Item, Value
from experiment.protocol.texts import Texts
from experiment.rigs.base import CONTINUE_KEY, ESCAPE_KEY, KeyLabel, Page, Question, Rig
from experiment.run.screens import number


def ask_consent(rig: Rig, say: Texts, pages: Sequence[str]) -> bool:
    """Show the consent pages as often as wanted, and return whether the person agreed."""
    title, answers = say("consent_title"), ("consent_yes", "consent_no", "consent_again")
    options = tuple(KeyLabel(str(key), say(name)) for key, name in enumerate(answers, start=1))
    answer = "consent_again"
    while answer == "consent_again":
        for text in say.consent(pages):
            rig.show(Page(title, text, say("continue")))
        question = Question(title, say("consent_question"), say("form_choose"), options)
        answer = answers[rig.choose(question)]
    if answer == "consent_no":
        keys = CONTINUE_KEY, ESCAPE_KEY
        rig.show(Page(say("declined_title"), say("declined"), say("close"), keys=keys))
    return answer == "consent_yes"


def ask_group(rig: Rig, say: Texts, intake: Sequence[Item]) -> str:
    """Ask the intake item that gives a person's group, and return the group."""
    item = next(asked for asked in intake if asked.name == GROUP_ITEM)
    return str(ask_item(rig, say, item, say("consent_title")))


def ask_item(rig: Rig, say: Texts, item: Item, title: str) -> Value:
    """Ask one item until it has an answer that fits, and return that answer."""
    if item.values:
        options = _options(say, item)
        footer = say("form_choose" if options[0].key else "form_arrows")
        place = rig.choose(Question(title, say.question(item), footer, options, item))
        return [*item.values, None][place]
    footer = "\n".join([say("form_type"), *([say("form_optional")] if item.optional else [])])
    typed, body = "", say.question(item)
    while True:
        typed = rig.type_in(Question(title, body, footer, item=item), typed)
        if item.accepts(value := item.typed_value(typed)):
            return value
        body = f"{say.question(item)}\n{_correction(say, item, value)}"


def _options(say: Texts, item: Item) -> tuple[KeyLabel, ...]:
    """Return an item's options with their keys.

    A scale's keys are its own numbers. Where one digit cannot say them all, there are none.
    """
    words, count = say.options(item), len(item.values)
    keys = [str(step) for step in (item.steps if item.type == "scale" else range(1, count + 1))]
    if len(words) < count:
        first, last = words or ("", "")
        words = [first, *[""] * (count - 2), last]
    if all(len(key) == 1 for key in keys):
        options = [KeyLabel(key, word or key) for key, word in zip(keys, words, strict=True)]
        spare = next((key for key in "09" if key not in keys), "")
    else:
        if item.type == "scale":
            words = [
                f"{number(step)}  {word}".strip()
                for step, word in zip(item.steps, words, strict=True)
            ]
        options, spare = [KeyLabel("", word) for word in words], ""
    return (*options, KeyLabel(spare, say("form_skip"))) if item.optional else tuple(options)


def _correction(say: Texts, item: Item, value: Value) -> str:
    """Return the text that says why a typed answer does not fit."""
    if value is None:
        return say("form_needed")
    if isinstance(value, str):
        return say("form_number")
    if item.min is not None and value < item.min:
        return say("form_min", min=number(item.min))
    return say("form_max", max=number(item.max or 0))
