"""Serving an app to this computer's own browser, and perhaps another to guests on its network."""

import ipaddress
import logging
import mimetypes
import re
import secrets
import socket
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import psutil
from flask import Flask, Response, abort, request
from waitress import create_server
from werkzeug.exceptions import Forbidden

from experiment.errors import Remedy, TwigsnapError
from twigsnap.web.connections import MAX_CONNECTIONS, fair_channel

LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"
# The adapters of virtual machines and VPNs, which a room's phones cannot reach.
_VIRTUAL = re.compile(r"^(docker|br-|veth|virbr|bridge|u?tun|tap|wg|tailscale)|virtual|vmnet|vpn")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_FOR_A_CROWD: Mapping[str, Any] = {
    "threads": 16,
    "connection_limit": MAX_CONNECTIONS + 50,
    "max_request_header_size": 32_768,
    # Outside Windows, select() fails once a process has over 1,024 files open.
    "asyncore_use_poll": True,
    "log_socket_errors": False,
}


@dataclass(frozen=True)
class Network:
    """Where a server listens, and by which addresses it is reached."""

    listens_on: str
    hosts: tuple[str, ...]
    """The addresses that a link may name, the likeliest first."""

    @classmethod
    def of(cls, host: str) -> "Network":
        """Return the network for `all`, or for one of this computer's IPv4 addresses or names."""
        host = host.strip().lower()
        if host in ("all", _EVERYWHERE):
            if not (addresses := _addresses()):
                raise TwigsnapError(
                    "no_network", "This computer is on no network. Join the room's Wi-Fi first."
                )
            return cls(_EVERYWHERE, addresses)
        try:
            with socket.socket() as probe:
                probe.bind((host or "?", 0))
                return cls(probe.getsockname()[0], (host,))
        except (OSError, TypeError) as error:
            choices = ", ".join((*_addresses(), LOOPBACK))
            raise TwigsnapError(
                "not_own_address",
                f"'{host}' is no IPv4 address of this computer.",
                Remedy("command_line", f"Give --host all, or one of: {choices}."),
                host=host,
            ) from error

    @property
    def is_open(self) -> bool:
        """Tell whether other computers can reach the server."""
        return not ipaddress.ip_address(self.listens_on).is_loopback

    @property
    def own_address(self) -> str:
        """Return the address for this computer's own browser."""
        return LOOPBACK if self.listens_on == _EVERYWHERE else self.listens_on

    @property
    def names(self) -> list[str]:
        return [*self.hosts, self.own_address, "localhost"]

    def is_own(self, address: str) -> bool:
        return address in (LOOPBACK, self.listens_on, *self.hosts)


def _addresses() -> tuple[str, ...]:
    """Return this computer's addresses on networks that are up, those of real adapters first."""
    states, real, virtual = psutil.net_if_stats(), list[str](), list[str]()
    for adapter, entries in psutil.net_if_addrs().items():
        if adapter not in states or not states[adapter].isup:
            continue
        for address in (entry.address for entry in entries if entry.family == socket.AF_INET):
            ip = ipaddress.ip_address(address)
            if not (ip.is_loopback or ip.is_link_local):
                (virtual if _VIRTUAL.search(adapter.lower()) else real).append(address)
    return (*real, *virtual)


def new_key() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Guests:
    """A second app, which other devices may reach."""

    app: Flask
    key: str
    """It is in lower case here, but may be typed in either."""
    network: Network
    is_shared: Callable[[str], bool]
    """Whether many guests may come from this address."""


class Server:
    """A web server that answers only paths that begin with an app's secret key.

    Links then keep the key, and no cookie can leak it.
    """

    def __init__(
        self, app: Flask, port: int = 0, key: str | None = None, guests: Guests | None = None
    ) -> None:
        self._app, self._key, self._guests = app, key or new_key(), guests
        self._network = network = guests.network if guests else Network.of(LOOPBACK)
        for served in (app, guests.app) if guests else (app,):
            # A page whose own name has been pointed at this computer must not pass for ours.
            served.config["TRUSTED_HOSTS"] = network.names
            served.before_request_funcs.setdefault(None, []).insert(0, _refuse_other_pages)
            served.after_request(_sealed)
        # Python asks Windows' registry, where some programs leave .js as text that will not run.
        for suffix, kind in {".js": "javascript", ".css": "css", ".html": "html"}.items():
            mimetypes.add_type(f"text/{kind}", suffix)
        logging.getLogger("waitress").setLevel(logging.ERROR)
        try:
            self._server: Any = create_server(
                self._keyed,
                # Waitress's own socket would be let onto a port that is in use, on Windows.
                sockets=[socket.create_server((network.listens_on, port))],
                max_request_body_size=app.config["MAX_CONTENT_LENGTH"],
                **(_FOR_A_CROWD if guests else {"threads": 6}),
            )
        except OSError as error:
            advice = "Give another with --port" if guests else "Leave --port out, or give another"
            raise TwigsnapError(
                "port_unavailable",
                f"Port {port} cannot be used ({error.strerror}).",
                Remedy("command_line", f"{advice}."),
                port=port,
            ) from error
        if guests:
            self._server.channel_class = fair_channel(guests.is_shared)
        self.port = int(self._server.effective_port)
        self.address = f"http://{network.own_address}:{self.port}/{self._key}/"

    def serve_until(self, closing: threading.Event) -> None:
        threading.Thread(target=self._server.run, daemon=True).start()
        # In short waits, since Windows holds Ctrl-C back during a long one.
        with suppress(KeyboardInterrupt):
            while not closing.wait(0.3):
                pass

    def _keyed(self, environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        """Hand a request to the app whose key it has, or refuse it."""
        given, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if self._guests and _is_key(given.lower(), self._guests.key):
            app, key = self._guests.app, self._guests.key
        elif not _is_key(given, self._key):
            return Forbidden("Open the whole address that twigsnap printed.")(environ, respond)
        # A projector shows the address bar, and the key with it.
        elif not self._network.is_own(environ["REMOTE_ADDR"]):
            return Forbidden("This page opens only on twigsnap's own computer.")(environ, respond)
        else:
            app, key = self._app, self._key
        # Another spelling of the key is sent on to the one that cookies are kept under.
        environ["SCRIPT_NAME"] = f"/{key}"
        environ["PATH_INFO"] = slash + rest if given == key else ""
        return app(environ, respond)


def _is_key(given: str, key: str) -> bool:
    return secrets.compare_digest(given.encode(), key.encode())


def _refuse_other_pages() -> None:
    """Refuse a request from another web page, even one that has learnt the key.

    Browsers set these headers, and pages cannot.
    """
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
    is_foreign = origin not in (None, f"http://{request.host}")
    is_visit = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    if is_foreign or not (is_visit or site in ("none", "same-origin")):
        abort(403, "Another web page may not use this one.")


def _sealed(response: Response) -> Response:
    """Add the headers that keep other pages and caches from using a response."""
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers.update(
        {
            "Cache-Control": "no-store",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response
