"""What the experimenter sees of the lab rig from elsewhere, and what they can ask of it.

Another thread or a signal handler only sets these. The rig acts when that is safe.
"""

import time
from dataclasses import dataclass, field

from experiment.rigs.base import Page
from experiment.rigs.lab.shapes import Shape


@dataclass
class Controls:
    """The rig's present screen, and the requests that it has yet to act on."""

    shapes: list[Shape] = field(default_factory=list)
    """On the screen now, less a form's answer."""
    page: Page | None = None
    """The page that waits for a key, if one does."""
    active_s: float = field(default_factory=time.monotonic)
    """When a key was last pressed."""
    is_from_desk: bool = False
    """Whether a desk started the session, and so offers each warning's remedies itself."""
    stop_cause: str | None = None
    pause_asked_s: float | None = None
    asked_key: str | None = None

    def stop(self, cause: str) -> None:
        """Ask the session to stop, which it does once no answer is on its way to the disk."""
        self.stop_cause = cause

    def pause(self) -> None:
        """Ask for a pause, unless one is asked for or under way."""
        if self.pause_asked_s is None and not (self.page and self.page.calls == "paused"):
            self.pause_asked_s = time.monotonic()

    def carry_on(self) -> None:
        """Withdraw a pause, and answer a page that calls for the experimenter.

        No other page is answered, so a second click skips nobody's reading.
        """
        self.pause_asked_s = None
        if (page := self.page) and page.calls and page.keys:
            self.asked_key = page.keys[0]

    def override(self) -> None:
        """Skip the check that is on the screen, if there is one."""
        if (page := self.page) and (key := page.override_key):
            self.asked_key = key
