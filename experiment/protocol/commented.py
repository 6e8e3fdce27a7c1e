"""Writing settings as YAML, each with the comment that explains it."""

import io
import re
import textwrap
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import LiteralScalarString

from experiment.formats.additions import without_idle_additions

_PROTOCOL_HEADING = """\
# A twigsnap protocol: everything that defines the study, and nothing about this computer.
# Change the value after a colon, keep the indentation, and write decimals with a point.
# A key that you remove takes its default. After any change, run: twigsnap check
"""
_PROTOCOL_ENDING = """
# Groups, visits, consent, questionnaires, crossed factors, tones and ears each take a few more
# lines. See docs/studies.md in twigsnap's folder.
"""


def commented_yaml(
    settings: BaseModel, heading: str | None = None, left_out: set[str] | None = None
) -> str:
    """With no heading it is a protocol, less the added settings that it does not use."""
    if heading is not None:
        return heading + yaml_text(_commented(settings, settings.model_dump(exclude=left_out), 0))
    shown = without_idle_additions(settings)
    return _PROTOCOL_HEADING + yaml_text(_commented(settings, shown, 0)) + _PROTOCOL_ENDING


def yaml_text(values: CommentedMap) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1000  # Lines break only where a text says.
    yaml.dump(values, text)
    return text.getvalue()


def _commented(value: Any, shown: Any, indent: int) -> Any:
    """`shown` is the value as plain data, with only the keys to write."""
    if isinstance(value, BaseModel):
        section = CommentedMap()
        for name, inner in shown.items():
            info = type(value).model_fields[name]
            section[name] = _commented(getattr(value, name), inner, indent + 2)
            # A docstring's line breaks are kept only where they follow a sentence.
            paragraphs = re.split(r"(?<=\.)\n", info.description or "")
            comment = "\n".join(textwrap.fill(each, 96 - indent) for each in paragraphs)
            section.yaml_set_comment_before_after_key(
                name, before=(comment if indent else f"\n{comment}") or None, indent=indent
            )
        return section
    if isinstance(value, tuple):
        items = CommentedSeq(_commented(*e, indent + 2) for e in zip(value, shown, strict=True))
        if not any(isinstance(each, CommentedMap | LiteralScalarString) for each in items):
            items.fa.set_flow_style()
        return items
    if isinstance(value, str) and "\n" in value:
        return LiteralScalarString(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
