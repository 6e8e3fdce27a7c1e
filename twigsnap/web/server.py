"""Serving an app to this computer's own browser, and to no other page or person."""

import logging
import mimetypes
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, abort, request
from waitress import create_server
from werkzeug.exceptions import Forbidden

from experiment.errors import TwigsnapError

_HOST = "127.0.0.1"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class Server:
    """The key is the first part of every path, so links keep it and no cookie can leak it."""

    def __init__(self, app: Flask, port: int = 0) -> None:
        self._app, self._prefix = app, f"/{secrets.token_urlsafe(24)}"
        # A page whose own name has been pointed at this computer must not pass for ours.
        app.config["TRUSTED_HOSTS"] = [_HOST, "localhost"]
        app.before_request_funcs.setdefault(None, []).insert(0, _refuse_other_pages)
        app.after_request(_sealed)
        # Python asks Windows' registry, where some programs leave .js as text that will not run.
        for suffix, kind in {".js": "javascript", ".css": "css", ".html": "html"}.items():
            mimetypes.add_type(f"text/{kind}", suffix)
        logging.getLogger("waitress").setLevel(logging.ERROR)
        try:
            self._server: Any = create_server(
                self._keyed,
                host=_HOST,
                port=port,
                threads=6,
                max_request_body_size=app.config["MAX_CONTENT_LENGTH"],
            )
        except OSError as error:
            raise TwigsnapError(
                f"Port {port} cannot be used ({error.strerror}). Leave --port out, or give another."
            ) from error
        self.address = f"http://{_HOST}:{self._server.effective_port}{self._prefix}/"

    def serve_until(self, closing: threading.Event) -> None:
        threading.Thread(target=self._server.run, daemon=True).start()
        # In short waits, since Windows holds Ctrl-C back during a long one.
        with suppress(KeyboardInterrupt):
            while not closing.wait(0.3):
                pass

    def _keyed(self, environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path, length = environ["PATH_INFO"], len(self._prefix)
        is_keyed = secrets.compare_digest(path[:length].encode(), self._prefix.encode())
        if not is_keyed or path[length : length + 1] not in ("", "/"):
            return Forbidden("Open the whole address that twigsnap printed.")(environ, respond)
        environ["SCRIPT_NAME"], environ["PATH_INFO"] = self._prefix, path[length:]
        return self._app(environ, respond)


def _refuse_other_pages() -> None:
    """Even one that has learnt the key. Browsers set these headers, and pages cannot."""
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
    is_foreign = origin not in (None, f"http://{request.host}")
    is_visit = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    if is_foreign or not (is_visit or site in ("none", "same-origin")):
        abort(403, "Another web page may not use this one.")


def _sealed(response: Response) -> Response:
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
