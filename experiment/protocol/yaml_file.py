"""Reading a YAML file that a person typed, with messages that point at the line."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from experiment.errors import TwigsnapError, near_match
from experiment.protocol.fields import FROM_YAML

MAX_BYTES = 200_000
_MAX_VALUES = 5000
_MAX_DEPTH = 10
# Text pasted from a page has no-break spaces. To YAML they are not indentation, so a key would
# slip silently out of its section. Those inside a value are meant, as in French.
_LINE_START = re.compile(rb"^(?:[ -]|\xc2\xa0)*(?:[\w-]+:(?: |\xc2\xa0)+)?", re.MULTILINE)
_VERSION_REMEDY = "Remove the line that starts with %."
_ESCAPE_PROBLEM = (
    "a backslash between double quotes starts a code that is no character. Use single quotes."
)

Model = TypeVar("Model", bound=BaseModel)
KeyPath = tuple[str | int, ...]


@dataclass
class YamlFile:
    """Values stay text until a model types them, so `007` and `no` are never reinterpreted."""

    path: Path
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[KeyPath, int] = field(default_factory=dict)
    typed_at: dict[KeyPath, KeyPath] = field(default_factory=dict)
    """For values that were made from others, where those stand."""

    def where(self, keys: KeyPath) -> str:
        keys = keys[:-1] if keys[-1:] == ("[key]",) else keys  # Pydantic's mark for a bad name.
        for length in range(len(keys), 0, -1):
            if keys[:length] in self.typed_at:
                keys = (*self.typed_at[keys[:length]], *keys[length:])
                break
        known = (keys[:length] for length in range(len(keys), 0, -1))
        line = next((self.lines[part] for part in known if part in self.lines), None)
        name = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)
        parts = [str(self.path), f"line {line}" if line else "", name.lstrip(".")]
        return ", ".join(part for part in parts if part)

    def validated(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.values, context=FROM_YAML)
        except ValidationError as error:
            errors = error.errors()
            # A bad item also makes pydantic call its list too short, which is not the cause.
            causes = [each for each in errors if each["type"] != "too_short"] or errors
            problems = [f"{self.where(each['loc'])}: {_explain(each, model)}" for each in causes]
            raise TwigsnapError("TODO", "\n".join([*dict.fromkeys(problems)][:10])) from error


def read_yaml(path: Path) -> YamlFile:
    if not path.is_file():
        raise TwigsnapError("TODO", f"There is no file {path}. Check the name and the folder.")
    if path.stat().st_size > MAX_BYTES:
        raise TwigsnapError(
            "TODO", f"{path} is over {MAX_BYTES // 1000} kB, so it is not a settings file."
        )
    return parse_yaml(path.read_bytes(), path)


def with_plain_indents(content: bytes) -> bytes:
    return _LINE_START.sub(lambda start: start[0].replace(b"\xc2\xa0", b" "), content)


def parse_yaml(content: bytes, path: Path) -> YamlFile:
    root = _composed(with_plain_indents(content), path)
    if not isinstance(root, MappingNode):
        raise TwigsnapError(
            "TODO", f"{path} holds no `key: value` lines. twigsnap init writes an example."
        )
    file = YamlFile(path)
    file.values = _plain(root, (), file)
    return file


def _composed(content: bytes, path: Path) -> Any:
    yaml = YAML(typ="safe", pure=True)
    try:
        return yaml.compose(content)
    except MarkedYAMLError as error:
        remedy = (
            _VERSION_REMEDY
            if "directive" in str(error) or "incompatible YAML" in str(error)
            else "Write `key: value`, indent with spaces (not tabs) as the lines around it do, and "
            "put quotes round text that holds a colon or starts with a brace."
        )
        raise TwigsnapError(
            "TODO", f"{path}, line {error.problem_mark.line + 1}: {error.problem}. {remedy}"
        ) from error
    except AssertionError as error:  # How ruamel refuses a version 1.x that it lacks.
        raise TwigsnapError("TODO", f"{path} is not YAML 1.1 or 1.2. {_VERSION_REMEDY}") from error
    except (ValueError, OverflowError) as error:  # From chr(), as for "\UFFFFFFFF".
        raise TwigsnapError("TODO", f"{path}: {_ESCAPE_PROBLEM}") from error
    except (YAMLError, RecursionError) as error:
        # A zero byte means another encoding, or no text at all.
        if isinstance(error, ReaderError) and error.encoding == "unicode" and b"\0" not in content:
            line = content.partition(chr(error.character).encode())[0].count(b"\n") + 1
            raise TwigsnapError(
                "TODO",
                f"{path}, line {line}: there is an invisible control character "
                f"(U+{error.character:04X}). Delete the line, and type it again.",
            ) from error
        raise TwigsnapError("TODO", f"{path} is not plain text. Save it as UTF-8.") from error


def _text(node: Node, keys: KeyPath, file: YamlFile) -> str:
    r"""JSON writes an emoji as two escapes, such as \ud83d\udc2f, which ruamel leaves apart."""
    try:
        return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16").strip()
    except UnicodeDecodeError as error:
        raise TwigsnapError("TODO", f"{file.where(keys)}: {_ESCAPE_PROBLEM}") from error


def _plain(node: Node, keys: KeyPath, file: YamlFile) -> Any:
    if len(file.lines) > _MAX_VALUES or len(keys) > _MAX_DEPTH:
        raise TwigsnapError("TODO", f"{file.path} holds too many values to be a settings file.")
    if isinstance(node, MappingNode):
        mapping: dict[str, Any] = {}
        for key_node, value in node.value:
            key, line = _text(key_node, keys, file), key_node.start_mark.line + 1
            if key in mapping:
                raise TwigsnapError(
                    "TODO",
                    f"{file.where((*keys, key))}: given again on line {line}. Keep one of the two.",
                )
            file.lines[(*keys, key)] = line
            mapping[key] = _plain(value, (*keys, key), file)
        return mapping
    if isinstance(node, SequenceNode):
        if _has_decimal_commas(node.value):
            raise TwigsnapError(
                "TODO",
                f"{file.where(keys)}: write decimals with a point, and a space after each comma.",
            )
        for index, item in enumerate(node.value):
            file.lines[(*keys, index)] = item.start_mark.line + 1
        return [_plain(item, (*keys, index), file) for index, item in enumerate(node.value)]
    return None if str(node.tag).endswith(":null") else _text(node, keys, file)


def _has_decimal_commas(items: list[Node]) -> bool:
    """As in [38,5, 40,5], and perhaps in [38,5]; but not in [-2,0,2] or [38,40]."""
    tight = {b.start_mark.index - a.end_mark.index == 1 for a, b in pairwise(items)}
    are_tenths = len(items) % 2 == 0 and all(len(item.value) == 1 for item in items[1::2])
    return True in tight and (False in tight or are_tenths)


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind == "extra_forbidden":
        return _unknown_key(error["loc"], model)
    if kind == "missing":
        return "this key is missing. Add it."
    if kind == "value_error":
        return f"{context['error']}."
    if value is None:
        return "has no value. Give one, or remove the line."
    if kind in ("model_type", "dict_type"):
        return "should hold indented `key: value` lines, with a space after each colon."
    if kind == "tuple_type":
        return "should be a list: [1, 2, 3], or indented lines that each start with a dash."
    if kind.startswith("date_"):
        return f"should be a date written year-month-day, as in 2025-01-31, not '{value}'."
    wanted = {
        "float_parsing": "should be a plain number, with no unit and a point for decimals",
        "int_parsing": "should be a whole number",
        "bool_parsing": "should be true or false",
        "string_type": "should be one piece of text",
    }.get(kind, re.sub(r"^(Input|String|Tuple) | after validation.*", "", error["msg"]))
    if not isinstance(value, str):
        return f"{wanted}."
    choices = re.findall(r"'(.*?)'", context["expected"]) if kind == "literal_error" else []
    return f"{wanted}, not '{value[:60]}'.{near_match(value, choices)}"


def _unknown_key(keys: KeyPath, model: type[BaseModel]) -> str:
    known = list(_key_paths(model))
    parent, name = tuple(key for key in keys[:-1] if isinstance(key, str)), str(keys[-1])
    siblings = [path[-1] for path in known if path[:-1] == parent]
    for *outer, section, key in (path for path in known if len(path) == len(parent) + 2):
        if tuple(outer) == parent and f"{section}_{key}" == name:
            return f"write it as {section}: {{{key}: …}}."
    found = [path for path in known if path[-1] == name]
    # A condition may have its own, but the section is the likelier place.
    found = [path for path in found if path[0] != "conditions"] or found
    homes = [".".join(path[:-1]) or "no section" for path in found]
    if homes:
        return f"this key belongs under {' or '.join(homes)}. Check its indentation."
    hint = near_match(name, siblings) or f" The keys here are: {', '.join(siblings)}."
    return f"there is no such key.{hint}"


def _key_paths(model: type[BaseModel]) -> list[tuple[str, ...]]:
    paths: list[tuple[str, ...]] = []
    for name, info in model.model_fields.items():
        paths.append((name,))
        for inner in (info.annotation, *get_args(info.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                paths += [(name, *path) for path in _key_paths(inner)]
    return paths
