"""The words on screen: the built-in English, or a lab's translation checked against it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from experiment.errors import TwigsnapError, near_match
from experiment.formats.additions import is_addition
from experiment.protocol.english import english_values
from experiment.protocol.forms import Item
from experiment.protocol.running_order import OTHER_BLOCK_NAMES
from experiment.protocol.yaml_file import KeyPath, YamlFile, read_yaml

BROWSER_PREFIX = "browser_"
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# What someone who empties a text is after, by the start of its name.
_SWITCHES = {
    "advice": "coaching: {advice: false}",
    "conditions": "coaching: {stories: false}",
    "time": "timing: {untimed: true}",
}


class Texts(dict[str, str]):
    """Texts by name, with the study's story already chosen."""

    filled_in: tuple[str, ...] = ()
    """The names of those that are in English, because they are newer than their file."""

    def __call__(self, name: str, /, **values: object) -> str:
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self[name])

    def preferring(self, prefix: str) -> "Texts":
        """Each text whose name has the prefix takes the place of the one without."""
        return Texts({name: self.get(prefix + name, text) for name, text in self.items()})

    def condition_title(self, condition: str) -> str:
        return self.condition_text(condition, "title") or condition

    def condition_text(self, condition: str, part: str) -> str:
        """Its title or story, whatever the letter case of its name. Empty if it has none."""
        wanted = f"conditions.{condition}.{part}".casefold()
        return self.get(wanted) or next((t for k, t in self.items() if k.casefold() == wanted), "")

    def question(self, item: Item) -> str:
        return self.get(f"forms.{item.name}.question", item.question)

    def options(self, item: Item) -> list[str]:
        worded = enumerate(item.options)
        return [self.get(f"forms.{item.name}.options.{place}", own) for place, own in worded]

    def consent(self, pages: Sequence[str]) -> list[str]:
        return [text for name, text in self.items() if name.startswith("consent.")] or [*pages]


def load_texts(path: Path | None, story: str, items: Sequence[Item] = ()) -> Texts:
    if path is None:
        return Texts(_of_story(_english(), story))
    file = read_yaml(path)
    translated = _translated_forms(file, items)
    given = _flatten(file, file.values, ())
    _check(file, given, story)
    return with_added_texts(_of_story(given | translated, story), story)


def _translated_forms(file: YamlFile, items: Sequence[Item]) -> dict[KeyPath, str]:
    """Takes out of the file its wording of the protocol's consent pages and items."""
    pages, forms = file.values.pop("consent", None), file.values.pop("forms", None) or {}
    pages = [pages] if isinstance(pages, str) else pages or []
    given = _flatten(file, {"consent": pages, "forms": forms}, (), has_lists=True)
    wanted: set[KeyPath] = {("consent", place) for place in range(len(pages))}
    for item in items:
        options = {("forms", item.name, "options", place) for place in range(len(item.options))}
        found = {keys for keys in given if keys[:3] == ("forms", item.name, "options")}
        if found and found != options:
            raise TwigsnapError(
                "TODO",
                f"{file.where(('forms', item.name, 'options'))}: should list {len(options)} "
                "options, in the protocol's order.",
            )
        wanted |= {("forms", item.name, "question"), *options}
    for keys in given:
        if keys not in wanted:
            raise TwigsnapError(
                "TODO",
                f"{file.where(keys)}: there is no such text. Under forms, give an item's name from "
                "the protocol, and under that its question and options.",
            )
    return given


def with_added_texts(older: Mapping[str, str], story: str) -> Texts:
    """A lab's texts or a stored session's, with the English of any that were added since."""
    added = {keys: text for keys, text in _needed(story).items() if is_addition("text", keys)}
    missing = {name: text for name, text in _of_story(added, story).items() if name not in older}
    texts = Texts({**older, **missing})
    texts.filled_in = tuple(missing)
    return texts


def _needed(story: str) -> dict[KeyPath, str]:
    """The English that a study can show. Titles for a lab's conditions are the lab's choice."""
    sections = [("stories", story), *(("conditions", name) for name in OTHER_BLOCK_NAMES)]
    return {k: text for k, text in _english().items() if len(k) == 1 or k[:2] in sections}


def _of_story(given: dict[KeyPath, str], story: str) -> dict[str, str]:
    texts = {".".join(map(str, keys)): text for keys, text in given.items() if keys[0] != "stories"}
    return texts | {str(k[2]): text for k, text in given.items() if k[:2] == ("stories", story)}


def _english() -> dict[KeyPath, str]:
    return _flatten(YamlFile(Path("english.yaml")), english_values(), ())


def _flatten(
    file: YamlFile, value: Any, keys: KeyPath, has_lists: bool = False
) -> dict[KeyPath, str]:
    if has_lists and isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        parts = (_flatten(file, inner, (*keys, key), has_lists) for key, inner in value.items())
        return {path: text for part in parts for path, text in part.items()}
    if value is None and keys in (("conditions",), ("stories",)):
        return {}
    # Unquoted, a text that starts with a brace is read as a section with empty values.
    is_in_braces = value is None and len(keys) > 1 and file.lines[keys] == file.lines[keys[:-1]]
    if not (value or is_in_braces or isinstance(value, list)):
        remedy = _SWITCHES.get(str(keys[-1]).partition("_")[0] if len(keys) == 1 else str(keys[0]))
        raise TwigsnapError(
            "TODO",
            f"{file.where(keys)}: is empty. Write the text, in quotes if it starts with #"
            + (f". To show none, put `{remedy}` in the protocol." if remedy else "."),
        )
    if not isinstance(value, str):
        raise TwigsnapError(
            "TODO", f"{file.where(keys)}: should be a piece of text. Put it in quotes."
        )
    return {keys: value}


def _check(file: YamlFile, given: dict[KeyPath, str], story: str) -> None:
    english, stories = _english(), english_values()["stories"]
    problems = []
    for keys, text in given.items():
        if keys[0] == "conditions" and keys[2:] in (("title",), ("story",)):
            model: str | None = ""
        elif keys[0] == "stories" and len(keys) == 3 and keys[1] in stories:
            model = english.get(keys[2:])
        else:
            model = english.get(keys)
        if model is None:
            hint = near_match(str(keys[-1]), (str(known[-1]) for known in english))
            problem = f"there is no such text.{hint or ' Check its indentation.'}"
        else:
            problem = _placeholder_problem(text, model)
        is_as_shipped = keys[:2] == ("stories", story) and text == english.get(keys)
        if is_as_shipped and given.get(keys[2:], model) != model:
            problem = f"this study shows this text, and not the {keys[2]} that you changed above."
            problem += " Change this one too."
        if problem:
            problems.append(f"{file.where(keys)}: {problem}")
    problems += [
        f"{file.where(keys)}: this text is missing. In English it is: {text[:70]}"
        for keys, text in _needed(story).items()
        if keys not in given and not is_addition("text", keys)
    ]
    if problems:
        raise TwigsnapError("TODO", "\n".join(problems[:10]))


def _placeholder_problem(text: str, english: str) -> str:
    found, wanted = set(_PLACEHOLDER.findall(text)), set(_PLACEHOLDER.findall(english))
    for name in sorted(found - wanted):
        return f"{{{name}}} is not a placeholder of this text.{near_match(name, wanted)}"
    for name in sorted(wanted - found):
        return f"the placeholder {{{name}}} is missing. Put it back, spelt just so."
    if set("{}") & set(_PLACEHOLDER.sub("", text)):
        return "has a brace that is not part of a placeholder. Remove it."
    return ""
