"""Which sink and socket a stream really reaches through PulseAudio, which can move it at any time.

ALSA's `pulse` and `default` devices hide this, and have no way to forbid a move.
"""

import os
from typing import Any

from pulsectl import Pulse, PulseError, PulseIndexError

from experiment.rigs.lab.mixers import Mixer, Route, decibels, volume_of

# Events that come while the server is being asked are lost, so it is also asked this often.
_RECHECK_S = 0.2


class PulseMixer(Mixer):
    """Reads the sink and the volumes of this process's stream from PulseAudio."""

    def __init__(self) -> None:
        try:
            self._server = Pulse("twigsnap")
        except PulseError as error:
            raise LookupError from error
        if self._stream() is None:
            self._server.close()
            raise LookupError
        self._server.event_mask_set("sink", "sink_input")
        self._server.event_callback_set(lambda _event: self._server.event_listen_stop())

    def read(self) -> Route | None:
        """Return the sink, at its volume plus the stream's, which is kept for each program."""
        # A stream has no sink for a moment while it is moved or opened again.
        try:
            if (stream := self._stream()) is None:
                return None
            sink = self._server.sink_info(stream.sink)
        except PulseIndexError:
            return None
        left_db, right_db = (
            # PulseAudio's volumes are cube roots of amplitude. A mono sink has one channel.
            sum(decibels(stage.volume.values[:2][channel] ** 3) for stage in (sink, stream))
            for channel in (0, -1)
        )
        volume = volume_of(
            100 * max(sink.volume.values), left_db, right_db, sink.mute or stream.mute
        )
        port = f" ({sink.port_active.name})" if sink.port_active else ""
        return Route(sink.name + port, volume)

    def wait(self) -> None:
        self._server.event_listen(_RECHECK_S)

    def _stream(self) -> Any:
        pid = str(os.getpid())
        streams = self._server.sink_input_list()
        return next(
            (stream for stream in streams if stream.proplist.get("application.process.id") == pid),
            None,
        )
