"""Keeping this computer's folders, which are often named after people, out of stored text."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import overload

from analysis.formatting import printable
from experiment.errors import Message
from experiment.session.walking import real_path

_SEPARATOR = r"[\\/]+"
_OWN_FOLDER = re.compile(r"sub-[\w-]+|ses-\d+")
# The system's errors quote a path, which stays.
_QUOTED_VALUE = re.compile(r"""(?<=\s)(['"])(?![^'"]*\.(?:jsonl?|[ct]sv)\1).*?\1(?!\w)""")
_LOG_NAME = re.compile(
    r"(?<=[\\/])(?P<stem>judgements|trials|events)[^\\/]*?(?P<suffix>\.jsonl|\.csv)"
)


def absolute_as_given(path: Path) -> Path:
    """Return the absolute path, without following any symbolic link on it."""
    return Path(os.path.normpath(path.absolute()))


def without_values(problem: str) -> str:
    """Blank the values quoted from a damaged session: anything may be typed in a cell.

    A sync client's words in a file's name go too, since they name a person or their computer.
    """
    return _QUOTED_VALUE.sub("'…'", _LOG_NAME.sub(_without_additions, problem))


def _without_additions(name: re.Match[str]) -> str:
    plain = name["stem"] + name["suffix"]
    return plain if name[0] == plain else f"{name['stem']}…{name['suffix']}"


class PathShortener:
    """Rewrites the paths in a message, relative to the folders or files that the user gave.

    `contents` are the sessions and files in those. A symbolic link may lead from any to elsewhere.
    Each of `subfolders` gets a number in place of its name, unless twigsnap named it.
    """

    def __init__(
        self, given: Sequence[Path], contents: Iterable[Path] = (), subfolders: Iterable[Path] = ()
    ) -> None:
        bases = list(dict.fromkeys(map(_base, given)))
        labels = [f"(folder {number})" if bases[1:] else "" for number in range(1, len(bases) + 1)]
        names = {absolute_as_given(base): label for base, label in zip(bases, labels, strict=True)}
        for base, label in zip(bases, labels, strict=True):
            names |= dict.fromkeys((base, base.absolute(), base.resolve()), label)
        targets = _link_targets(contents, names)
        for folder, label in list(names.items()):
            for steps, above in enumerate(folder.parents if folder.is_absolute() else (), start=1):
                names.setdefault(above, str(Path(label, *[os.pardir] * steps)))
        names = {above: "…" for target in targets for above in target.parents} | targets | names
        names |= _numbered(subfolders, bases)
        # An error from the system quotes a path as Python does, with its backslashes doubled.
        self._names = {
            form: name
            for folder, name in names.items()
            if folder.name and folder.name != os.pardir
            for form in (str(folder), repr(str(folder))[1:-1], printable(str(folder)))
        }
        # A folder called "data" is told from that word by the slash after it.
        forms = (
            re.escape(form) + ("" if os.sep in form else f"(?={_SEPARATOR})")
            for form in sorted(self._names, key=len, reverse=True)
        )
        self._pattern = re.compile(
            rf"(?<![\w\\/.-])({'|'.join(forms) or '(?!)'})(?:({_SEPARATOR})|(?![\w-]))"
        )

    @overload
    def __call__(self, text: Message) -> Message: ...
    @overload
    def __call__(self, text: str) -> str: ...
    def __call__(self, text: str) -> str:
        """Return the text with its paths shortened. A message keeps its kind and remedies."""
        if not isinstance(text, Message):
            return self._pattern.sub(self._shortened, text)
        remedies = (replace(way, at_terminal=self(way.at_terminal)) for way in text.remedies)
        facts = {
            name: self(fact) if isinstance(fact, str) else fact for name, fact in text.facts.items()
        }
        return Message(text.kind, self(str(text.problem)), *remedies, **facts)

    def _shortened(self, match: re.Match[str]) -> str:
        name = self._names[match[1]]
        if match[2]:
            return name and name + os.sep
        return name or "the folder that was given"


def _base(given: Path) -> Path:
    """Return the folder that names start from. A session's keeps its person and its number."""
    folder = given if given.is_dir() else given.parent
    if folder.name.startswith("ses-") and folder.parent.name.startswith("sub-"):
        return folder.parent.parent
    return folder.parent if folder.name.startswith("sub-") and any(folder.glob("ses-*")) else folder


def _numbered(subfolders: Iterable[Path], bases: Sequence[Path]) -> dict[Path, str]:
    """Return a number for each folder that a person named, under every form of its path."""
    around_sessions = (folder for folder in subfolders if not folder.parent.name.startswith("ses-"))
    named = {path for path in around_sessions if not _OWN_FOLDER.fullmatch(path.name)} - {*bases}
    # A link may lead to a folder that was given, or above it, and those keep their labels.
    kept = {folder for base in map(real_path, bases) for folder in (base, *base.parents)}
    return {
        form: f"(subfolder {number})"
        for number, folder in enumerate(sorted(named), start=1)
        for form in {folder, folder.absolute(), absolute_as_given(folder), real_path(folder)} - kept
    }


def _link_targets(contents: Iterable[Path], names: dict[Path, str]) -> dict[Path, str]:
    """Return where each link on the way to what was found leads, with the link's short name."""
    targets = {}
    for step in {step for path in contents for step in (path, *path.parents)}:
        base = next((folder for folder in step.parents if folder in names), None)
        if base is not None and step.resolve() != step.parent.resolve() / step.name:
            targets[step.resolve()] = str(Path(names[base], step.relative_to(base)))
    return targets
