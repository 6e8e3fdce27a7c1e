"""Writing settings as YAML, each with the comment that explains it."""

import io
import re
import textwrap
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

_PROTOCOL_HEADING = """\
# A twigsnap protocol: everything that defines the study, and nothing about this computer.
# Change the value after a colon, keep the indentation, and write decimals with a point.
# A key that you remove takes its default. After any change, run: twigsnap check
"""


def commented_yaml(settings: BaseModel, heading: str = _PROTOCOL_HEADING) -> str:
    return heading + yaml_text(_commented(settings, 0))


def yaml_text(values: CommentedMap) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1000  # Lines break only where a text says.
    yaml.dump(values, text)
    return text.getvalue()


def _commented(value: Any, indent: int) -> Any:
    if isinstance(value, BaseModel):
        section = CommentedMap((name, _commented(inner, indent + 2)) for name, inner in value)
        for name, info in type(value).model_fields.items():
            # A docstring's line breaks are kept only where they follow a sentence.
            paragraphs = re.split(r"(?<=\.)\n", info.description or "")
            comment = "\n".join(textwrap.fill(each, 96 - indent) for each in paragraphs)
            section.yaml_set_comment_before_after_key(
                name, before=(comment if indent else f"\n{comment}") or None, indent=indent
            )
        return section
    if isinstance(value, tuple):
        items = CommentedSeq(_commented(each, indent + 2) for each in value)
        if not any(isinstance(each, BaseModel) for each in value):
            items.fa.set_flow_style()
        return items
    return int(value) if isinstance(value, float) and value.is_integer() else value
