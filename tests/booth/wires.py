"""The far ends of a booth's cables: a box on a pseudo-terminal, and a real LSL inlet.

Both note the time in a process of their own, which nothing in a test can hold up.
"""

import json
import os
import pty
import subprocess
import sys
import tty

from tests.booth.virtual import wait_for

_READ_BYTES = """
import os, time
while chunk := os.read(0, 64):
    now_s = time.time()
    for byte in chunk:
        print([byte, now_s], flush=True)
"""
_RECORD_LSL = """
import json, time, pylsl
(info,) = pylsl.resolve_byprop("name", "twigsnap", timeout=120)
inlet = pylsl.StreamInlet(info, recover=False)
inlet.open_stream(30)
print(json.dumps({"event": "connected", "type": info.type()}), flush=True)
while True:
    (text,), stamp_s = inlet.pull_sample()
    tries = [(time.time(), pylsl.local_clock(), time.time()) for _ in range(5)]
    before_s, lsl_s, after_s = min(tries, key=lambda times_s: times_s[2] - times_s[0])
    times = {"stamp_s": stamp_s, "wall_s": stamp_s + (before_s + after_s) / 2 - lsl_s}
    print(json.dumps(json.loads(text) | times), flush=True)
"""


def _lines(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]]


class SerialBox:
    """Its port is a link, as under /dev/serial/by-id, so that it can come back under one name."""

    def __init__(self, booth, name):
        self._booth, self._log = booth, booth.folder / f"{name}.bytes"
        self.port, self._ends = str(booth.folder / name), ()
        booth.callback(self.unplug)
        self.plug_in()

    def plug_in(self):
        self._ends = box, computer = pty.openpty()
        tty.setraw(computer)
        os.symlink(os.ttyname(computer), self.port)  # noqa: PTH211
        with self._log.open("ab") as log:
            self._reader = self._booth.start(
                sys.executable, "-c", _READ_BYTES, stdin=box, stdout=log
            )

    def unplug(self):
        if self._ends:
            self._reader.kill()
            self._reader.wait()
            os.unlink(self.port)  # noqa: PTH108
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def send(self, *values):
        os.write(self._ends[0], bytes(values))

    def received(self):
        """Return (byte, time) for each byte that has come."""
        return _lines(self._log)

    def codes(self):
        return [byte for byte, _ in self.received() if byte]


class Recorder:
    def __init__(self, booth, name="lsl"):
        self._log = booth.folder / f"{name}.jsonl"
        with self._log.open("wb") as log:
            self.process = booth.start(
                sys.executable, "-c", _RECORD_LSL, stdout=log, stderr=subprocess.DEVNULL
            )

    def wait(self):
        """Return the stream's type, once it has been found."""
        return wait_for(lambda: _lines(self._log), "the LSL stream")[0]["type"]

    def markers(self, event=None):
        return [marker for marker in _lines(self._log)[1:] if event in (None, marker["event"])]
