"""The system's Firefox, driven by WebDriver BiDi. Playwright drives only a build of its own."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

_WAIT_S = 60
_LISTENS = "WebDriver BiDi listening on "


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.create", type="tab")["context"]
        self._in_tab("browsingContext.setViewport", viewport={"width": 1200, "height": 900})

    def _send(self, method, **params):
        asked = next(self._ids)
        self._socket.send(json.dumps({"id": asked, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(_WAIT_S))).get("id") != asked:
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def _in_tab(self, method, **params):
        return self._send(method, context=self._tab, **params)

    def open(self, path):
        self._in_tab("browsingContext.navigate", url=path.resolve().as_uri(), wait="complete")

    def reload(self):
        self._in_tab("browsingContext.reload", wait="complete")

    def value(self, expression):
        """Return a JavaScript expression's value. In it, `$` finds an element."""
        code = (
            f"(async ($) => JSON.stringify(await ({expression})))(e => document.querySelector(e))"
        )
        target = {"context": self._tab}
        reply = self._send("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"].get("value", "null"))

    def text(self, selector):
        return self.value(f"$({json.dumps(selector)}).innerText")

    def wait_for(self, selector):
        deadline_s = time.monotonic() + _WAIT_S
        while self.value(f"$({json.dumps(selector)}) === null"):
            assert time.monotonic() < deadline_s, f"{selector} never appeared"
            time.sleep(0.1)

    def press(self, selector, start=0.5, end=None):
        """The mouse goes down at that share of the element's width, and up there or at `end`."""
        element = f"$({json.dumps(selector)})"
        # On a busy machine, a page can still move for a few frames after it loads.
        for _ in range(4):
            self.value(f"{element}.scrollIntoView({{block: 'center'}})")
            self.value("new Promise(requestAnimationFrame)")
        box = self.value(f"{element}.getBoundingClientRect()")
        y = round(box["y"] + box["height"] / 2)
        to_start, to_end = (
            {"type": "pointerMove", "x": round(box["x"] + share * box["width"]), "y": y}
            for share in (start, end or start)
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [to_start, down, to_end, up]}
        self._in_tab("input.performActions", actions=[mouse])
        self.value("new Promise(requestAnimationFrame)")

    def screenshot(self, path):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(
            base64.b64decode(self._in_tab("browsingContext.captureScreenshot")["data"])
        )


def write_profile(folder):
    settings = {
        "layout.css.prefers-color-scheme.content-override": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        # No name resolves, so that Firefox's own services reach nothing.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        # A new profile's first window would cover the page.
        "browser.aboutwelcome.enabled": False,
        "browser.preonboarding.enabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "termsofuse.bypassNotification": True,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});\n" for name, to in settings.items())
    (folder / "user.js").write_text("".join(lines))


@contextmanager
def firefox(folder):
    """Start Firefox with a dark theme. Its profile and its downloads go in `folder`."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("Firefox is not on PATH")
    write_profile(folder)
    command = [program, "--headless", "--no-remote", "--profile", folder]
    with subprocess.Popen(
        [*command, "--remote-debugging-port", "0"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"HOME": str(folder)},
    ) as process:
        try:
            address = next(line for line in process.stderr if _LISTENS in line).split()[-1]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                browser = Firefox(socket)
                yield browser
            assert not browser.errors
        finally:
            process.terminate()
