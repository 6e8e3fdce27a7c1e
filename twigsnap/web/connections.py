"""Sharing a server's connections, so that no one client can hold them, or its threads."""

from collections.abc import Callable
from typing import Any

from waitress.channel import HTTPChannel

# On Windows, Python can watch 512 sockets.
MAX_CONNECTIONS, MAX_CONNECTIONS_EACH = 440, 16


def fair_channel(is_shared: Callable[[str], bool]) -> type:
    """Both methods run in waitress's main thread, which alone may close a connection."""

    class Channel(HTTPChannel):  # type: ignore[misc]
        def __init__(self, server: Any, sock: Any, addr: Any, *rest: Any, **named: Any) -> None:
            super().__init__(server, sock, addr, *rest, **named)
            every = list(server.active_channels.values())
            own = [each for each in every if each.addr[0] == addr[0]]
            if len(own) > MAX_CONNECTIONS_EACH and not is_shared(addr[0]):
                _close_the_idlest(own)
            elif len(every) > MAX_CONNECTIONS:
                _close_the_idlest(every)

        def received(self, data: bytes) -> bool:
            is_taken = bool(super().received(data))
            # Browsers ask for one thing at a time. Replies that pile up unread would hold a thread.
            if len(self.requests) > 1:
                self.handle_close()
            return is_taken

    return Channel


def _close_the_idlest(channels: list[Any]) -> None:
    """A page simply connects again. The newcomer is among them, and goes if all others are busy."""
    min(channels, key=lambda each: (bool(each.requests), each.last_activity)).handle_close()
