"""Sharing a server's connections, so that no one client can hold them, or its threads.

waitress has no setting for this, so the module relies on its undocumented `channel_class`,
`active_channels` and `HTTPChannel`. That is why its version has an upper bound.
"""

from collections.abc import Callable
from typing import Any

from waitress.channel import HTTPChannel

# On Windows, Python can watch 512 sockets.
MAX_CONNECTIONS, MAX_CONNECTIONS_EACH = 440, 16


def fair_channel(is_shared: Callable[[str], bool]) -> type:
    """Return a connection class that limits each address, unless `is_shared` exempts it.

    Both methods run in waitress's main thread, which alone may close a connection.
    """

    class Channel(HTTPChannel):  # type: ignore[misc]
        def __init__(self, server: Any, sock: Any, addr: Any, *rest: Any, **named: Any) -> None:
            super().__init__(server, sock, addr, *rest, **named)
            channels = list(server.active_channels.values())
            same_address = [channel for channel in channels if channel.addr[0] == addr[0]]
            if len(same_address) > MAX_CONNECTIONS_EACH and not is_shared(addr[0]):
                _close_the_idlest(same_address)
            elif len(channels) > MAX_CONNECTIONS:
                _close_the_idlest(channels)

        def received(self, data: bytes) -> bool:
            is_taken = bool(super().received(data))
            # Browsers ask for one thing at a time. Replies that pile up unread would hold a thread.
            if len(self.requests) > 1:
                self.handle_close()
            return is_taken

    return Channel


def _close_the_idlest(channels: list[Any]) -> None:
    """Close one, whose page will simply connect again. If all others are busy, it is the newest."""
    idlest = min(channels, key=lambda channel: (bool(channel.requests), channel.last_activity))
    idlest.handle_close()
