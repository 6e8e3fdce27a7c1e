"""The built-in English: `english.yaml`, together with each task's own texts."""

import textwrap
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import FoldedScalarString

from experiment.protocol.commented import yaml_text
from experiment.protocol.yaml_file import read_yaml
from experiment.tasks import TASKS

_PATH = Path(__file__).with_name("english.yaml")
_TASK_TEXTS_BEFORE = "time_limit"
_LINE_LENGTH = 94


def english_values() -> dict[str, Any]:
    shared = _shared_values()
    stories = {name: texts | _task_texts(name) for name, texts in shared["stories"].items()}
    return shared | _task_texts() | {"stories": stories}


def english_yaml() -> str:
    """The file that a lab translates."""
    yaml = YAML()
    yaml.preserve_quotes = True
    file = yaml.load(_PATH)
    for name, text in _task_texts().items():
        file.insert(list(file).index(_TASK_TEXTS_BEFORE), name, _folded(name, text))
    for story, texts in file["stories"].items():
        texts.update({name: _folded(name, text) for name, text in _task_texts(story).items()})
    return yaml_text(file)


@cache
def _shared_values() -> dict[str, Any]:
    return read_yaml(_PATH).values


def _task_texts(story: str | None = None) -> dict[str, str]:
    shared = _shared_values()["stories"][story] if story else _shared_values()
    found: dict[str, str] = {}
    for task in TASKS.values():
        for name, text in (task.story_texts.get(story, {}) if story else task.texts).items():
            # It would change the words of every study that shows the other.
            if found.setdefault(name, text) != text or name in shared:
                raise ValueError(f"the task '{task.name}' redefines the text {name}. Rename it")
    return found


def _folded(name: str, text: str) -> Any:
    if len(name) + len(text) <= _LINE_LENGTH:
        return text
    folded = FoldedScalarString(text)
    lines = textwrap.fill(text, _LINE_LENGTH, break_on_hyphens=False, break_long_words=False)
    folded.fold_pos = [place for place, char in enumerate(lines) if char == "\n"]
    return folded
