"""What one class, one address and one student may ask of the classroom."""

import threading
import time

MAX_STUDENTS, MAX_STUDENTS_AT_ONE_ADDRESS = 300, 10
MAX_MESSAGE_BYTES = 4096
MESSAGES_A_SECOND, BURST = 20, 60
BACKGROUND_COST = 20
"""It is counted in messages, since a loop is about a megabyte."""


def max_changes(trials: int) -> int:
    """Return how many messages a student's sessions will take in all. This bounds their files."""
    return 3 * trials + 1000


class Allowance:
    """A token bucket, which limits how fast one student's page may send."""

    def __init__(self) -> None:
        self._lock, self._left, self._counted_s = threading.Lock(), float(BURST), time.monotonic()

    def take(self, cost: int = 1) -> bool:
        """Tell whether there is enough left for a request, and if so spend it."""
        with self._lock:
            now_s = time.monotonic()
            self._left = min(BURST, self._left + (now_s - self._counted_s) * MESSAGES_A_SECOND)
            self._counted_s = now_s
            if is_allowed := self._left >= cost:
                self._left -= cost
            return is_allowed
