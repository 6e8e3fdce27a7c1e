"""Users' text, made fit for a page or a figure."""

import re

# What XML 1.0 or HTML forbids: control characters but tab and line breaks, halves of surrogate
# pairs (which stand for a file name's undecodable bytes), and two non-characters.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    r"""Spelt out, as in \x01, so that names which differ only in such a character stay apart."""
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)
