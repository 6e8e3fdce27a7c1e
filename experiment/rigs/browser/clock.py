"""A page's onsets, moved to the sitting's clock."""

import time


class SittingClock:
    """Onsets keep the spacing that the page's sound clock gave them, for as long as that can be
    true. After a reload or a sleep it cannot, and the page's clock is set against ours again."""

    def __init__(self) -> None:
        self._zero_s = time.monotonic()
        self._offset_s: float | None = None
        self._busy_until_s = 0.0

    def now_s(self) -> float:
        return time.monotonic() - self._zero_s

    def onset_s(self, page_onset_s: float, sent_s: float, lasted_s: float) -> float:
        """Of a trial that went out at `sent_s`, and ended just now, `lasted_s` after its onset."""
        now_s = self.now_s()
        if self._offset_s is None or not sent_s <= page_onset_s + self._offset_s <= now_s:
            self._offset_s = max(sent_s, now_s - lasted_s) - page_onset_s
        # A log whose trials overlap reads as damaged, and no page may be able to cause that.
        self._offset_s = max(self._offset_s, self._busy_until_s - page_onset_s)
        self._busy_until_s = page_onset_s + self._offset_s + lasted_s
        return page_onset_s + self._offset_s

    def spend(self, seconds: float) -> None:
        """Time that must pass before the next onset."""
        self._busy_until_s += seconds
