"""Which sink and socket a stream really reaches through PulseAudio, which can move it at any time.

ALSA's `pulse` and `default` devices hide this, and have no way to forbid a move.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# Events that come while the server is being asked are lost, so it is also asked this often.
_RECHECK_S = 0.2


class PulseOutput:
    def __init__(self) -> None:
        self._server = _connect()

    def name(self) -> str | None:
        """None where this process's sound does not pass through the server."""
        streams = self._server.sink_input_list() if self._server else []
        for stream in streams:
            if stream.proplist.get("application.process.id") == str(os.getpid()):
                sink = self._server.sink_info(stream.sink)
                return f"{sink.name} ({sink.port_active.name})" if sink.port_active else sink.name
        return None

    def watch(self, expected: str, on_move: Callable[[], None]) -> None:
        threading.Thread(target=self._watch, args=(expected, on_move), daemon=True).start()

    def _watch(self, expected: str, on_move: Callable[[], None]) -> None:
        from pulsectl import PulseDisconnected, PulseError, PulseIndexError

        self._server.event_mask_set("sink", "sink_input")
        self._server.event_callback_set(lambda _event: self._server.event_listen_stop())
        # Without its server the stream stalls, which is noticed elsewhere.
        with suppress(PulseDisconnected, PulseError):
            while True:
                # A stream has no sink for a moment while it is moved or opened again.
                with suppress(PulseIndexError):
                    if self.name() not in (expected, None):
                        on_move()
                self._server.event_listen(_RECHECK_S)


def _connect() -> Any:
    # OSError: the computer has no PulseAudio library.
    with suppress(OSError):
        if sys.platform == "linux":
            from pulsectl import Pulse, PulseError

            with suppress(PulseError):
                return Pulse("twigsnap")
    return None
