"""The mark on a session that `withdraw` or `rename` has begun on, and not finished."""

from pathlib import Path
from typing import NamedTuple

from experiment.disk import replace
from experiment.errors import Remedy
from experiment.session.layout import SessionFolder

_BEGUN = "begun"


class Amendment(NamedTuple):
    command: str
    """Its words after `twigsnap`, as in `withdraw 007`."""
    data: Path
    """The folder that it was given. In a wider one, the ID may be someone else's too."""
    has_begun: bool = False
    """Whether all the person's sessions have been marked, and the ID's other mentions amended."""

    @property
    def remedy(self) -> Remedy:
        again = f'To finish it, give this again: twigsnap {self.command} --data "{self.data}"'
        return Remedy("finish_amendment", again)

    def mark(self, folder: SessionFolder) -> None:
        # As a number of steps up, which holds on every computer that the folder is synced to.
        above = folder.path.parents
        steps = above.index(self.data) if self.data in above else 0
        replace(
            folder.amending, f"{self.command}\n{steps}\n{_BEGUN if self.has_begun else ''}".encode()
        )


def unfinished_amendment(folder: SessionFolder) -> Amendment | None:
    if not folder.amending.exists():
        return None
    command, steps, stage, *_ = [*folder.amending.read_text("utf-8", "replace").split("\n"), "", ""]
    count = int(steps) if steps.isdecimal() else 0
    above = (
        folder.path.parents if count < len(folder.path.parents) else folder.path.resolve().parents
    )
    return Amendment(command, above[min(count, len(above) - 1)], stage == _BEGUN)
