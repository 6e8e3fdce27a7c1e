"""Changing some values of a settings file, with its comments and all else kept."""

import io
import re
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from experiment.errors import TwigsnapError
from experiment.protocol.yaml_file import KeyPath, parse_yaml, with_plain_indents

Typed = str | list[str] | None
"""As a person typed it. The file's own reader gives it a type, and checks it."""
_COMMENT = re.compile(rb"^ *(#[^\r\n]*\S)", re.MULTILINE)
_BARE = re.compile(r"true|false|-?(0|[1-9][0-9]{0,9})(\.[0-9]{1,6})?")


def edited(content: bytes, path: Path, changes: Mapping[KeyPath, Typed]) -> bytes:
    wanted = deepcopy(parse_yaml(content, path).values) if content else {}
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width, yaml.preserve_quotes = 1000, True
    document = yaml.load(with_plain_indents(content).replace(b"\r\n", b"\n")) or CommentedMap()
    for keys, typed in changes.items():
        _put(wanted, keys, typed)
        _put(document, keys, _as_written(typed, yaml))
    yaml.dump(document, text)
    result = text.getvalue().encode()
    # An anchor would carry a change to other settings too. TRUE is written back as true.
    is_as_asked = repr(parse_yaml(result, path).values).lower() == repr(wanted).lower()
    if not is_as_asked or any(each not in result for each in _COMMENT.findall(content)):
        raise TwigsnapError(
            "TODO",
            f"{path} cannot be changed here without changing more than you asked. Edit the file.",
        )
    return result.replace(b"\n", b"\r\n") if b"\r\n" in content else result


def _put(values: Any, keys: KeyPath, value: Any) -> None:
    for key in keys[:-1]:
        if isinstance(key, str) and not isinstance(values.get(key), dict | list):
            values[key] = {}
        values = values[key]
    if isinstance(values.get(keys[-1]), CommentedSeq) and value:
        _keep_comments(values[keys[-1]], value)
    values[keys[-1]] = value


def _keep_comments(old: CommentedSeq, new: CommentedSeq) -> None:
    """In a list of dashes, the last item also holds the comment above the next setting."""
    for place, (comment, *_) in sorted(old.ca.items.items()):
        new.fa.set_block_style()
        at = len(new) - 1 if place == len(old) - 1 else min(place, len(new) - 1)
        if comment and at in new.ca.items:
            new.ca.items[at][0].value += comment.value
        elif comment:
            new.ca.items[at] = [comment, None, None, None]


def _as_written(typed: Typed, yaml: YAML) -> Any:
    """Numbers go without quotes, and lists on one line."""
    if isinstance(typed, list):
        items = CommentedSeq(_as_written(each, yaml) for each in typed)
        items.fa.set_flow_style()
        return items
    return yaml.load(typed) if typed and _BARE.fullmatch(typed) else typed
