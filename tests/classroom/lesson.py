"""The installed classroom on the loopback, and simulated students who speak the page's language."""

import base64
import csv
import http.client
import json
import os
import random
import re
import secrets
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np

from tests.booth.virtual import TWIGSNAP, wait_for, write_config
from twigsnap.message_log import LOG_VARIABLE, read_messages
from twigsnap.web.classroom import register

RATE_HZ = 48_000
_THRESHOLD_DB = 30
REFUSALS = ("elsewhere", "problem")


def configure(folder, preset="class", **changes):
    """Returns the flags that name the file."""
    write_config(folder, preset, **changes)
    return "--config", "config.yaml"


def without_chance(room, monkeypatch):
    """A lesson draws its seed and its names, and a short session can have no AUC by chance."""
    room.lesson.change(seed=7)
    seeded = SimpleNamespace(choice=random.Random(0).choice, randbits=secrets.randbits)
    monkeypatch.setattr(register, "secrets", seeded)


class Classroom:
    def __init__(self, folder, *flags):
        self.folder, self._flags, self.data = Path(folder), flags, Path(folder) / "data"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._log, self._messages = self.folder / "classroom.log", self.folder / "messages.jsonl"
        self._messages.unlink(missing_ok=True)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [TWIGSNAP, "classroom", *self._flags],
                cwd=self.folder,
                env=os.environ | {"BROWSER": "true", LOG_VARIABLE: str(self._messages)},
                stdout=log,
                stderr=log,
            )
        wait_for(lambda: "Keep this" in self.output or self.process.poll(), "the classroom")
        lines = dict(line.partition(": ")[::2] for line in self.output.splitlines())
        assert "Students" in lines, self.output
        self.students, self.teacher = lines["Students"], lines["Teacher"]

    @property
    def output(self):
        return self._log.read_text("utf-8")

    @property
    def warnings(self):
        return read_messages(self._messages).warnings

    def stop(self):
        self.process.terminate()
        self.process.wait(60)
        assert "Traceback" not in self.output, self.output

    @contextmanager
    def crashed(self):
        self.process.kill()
        self.process.wait()
        yield
        self.start()

    @property
    def names(self):
        return [
            folder.parent.name.removeprefix("sub-") for folder in self.data.glob("sub-*/ses-01")
        ]

    def session(self, name, number=1):
        return self.data / f"sub-{name}" / f"ses-{number:02d}"

    def trials(self, name, number=1):
        with (self.session(name, number) / "trials.csv").open() as log:
            return list(csv.DictReader(log))

    def events(self, name, kind):
        events = map(json.loads, (self.session(name) / "events.jsonl").read_text().splitlines())
        return [event for event in events if event["kind"] == kind]

    def order(self, **form):
        return Client(self.teacher).request("POST", "", **form_of(form))


def form_of(values):
    body = "&".join(f"{name}={value}" for name, value in values.items())
    return {"body": body, "Content-Type": "application/x-www-form-urlencoded"}


class Client:
    """Keeps its connection and its cookie. `source` is another loopback address to come from."""

    def __init__(self, address, source="127.0.0.1"):
        self._address, self.cookie, self.source = urlsplit(address), "", (source, 0)
        self.connection = http.client.HTTPConnection(
            self._address.netloc, timeout=120, source_address=self.source
        )

    def request(self, method, path, body=None, tries=3, **headers):
        try:
            path = self._address.path + path
            self.connection.request(method, path, body, {"Cookie": self.cookie} | headers)
            reply = self.connection.getresponse()
            reply.body = reply.read()
        except (ConnectionError, http.client.HTTPException):
            # As a browser does, when the server has closed a connection that stood idle.
            self.connection.close()
            if not tries:
                raise
            relative = path.removeprefix(self._address.path)
            return self.request(method, relative, body, tries - 1, **headers)
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        return reply

    def text(self, path=""):
        return self.request("GET", path).body.decode()


def samples_of(sound):
    """Each clip as [channel, sample]."""
    clips = (np.frombuffer(base64.b64decode(clip), "<f2") for clip in sound["clips"])
    return [clip.astype(float).reshape(sound["channels"], -1) / 2**14 for clip in clips]


def levels_db(sound):
    """Each clip's energy in its louder ear, as RMS over 150 ms."""
    energies = (np.square(clip).sum(1).max() for clip in samples_of(sound))
    return [100 + 10 * np.log10(energy / (0.15 * RATE_HZ) + 1e-30) for energy in energies]


class Student(Client):
    """Simulated. It knows only what a page is sent, and leans as the payoff table says."""

    def __init__(self, address, source="127.0.0.1", seed=0, criterion_db=56):
        super().__init__(address, source)
        self.tab, self.step, self.name = secrets.token_hex(4), None, None
        self._rng, self._criterion_db, self._clock_s = np.random.default_rng(seed), criterion_db, 0
        self.answered = []
        """The key and RT of each trial's answer that was acknowledged."""

    def post(self, **message):
        return self.request("POST", "step", json.dumps({"tab": self.tab} | message))

    def send(self, **message):
        while True:
            reply = self.post(**message)
            assert reply.status in (200, 429), reply.body
            if reply.status == 200 and (step := json.loads(reply.body))["kind"] != "wait":
                self.step, self.name = step, step.get("name")
                return step
            time.sleep(0.1)

    def join(self, visit=None):
        self.text()
        self.tab = secrets.token_hex(4)
        self.send(claims=True, visit=visit)
        return self

    def go_on(self, answer=None):
        step, answer = self.step, answer or self.answer(self.step)
        if (
            self.send(step=step["id"], answer=answer)["kind"] not in REFUSALS
            and step["kind"] == "trial"
        ):
            self.answered.append((answer.get("key"), answer.get("rt_s")))

    def agrees_with(self, rows):
        return [(row["key"], float(row["rt_s"])) for row in rows] == self.answered

    def sit(self, until=lambda step: False):
        while "id" in self.step and not until(self.step):
            self.go_on()
        return self

    def to_trial(self, number):
        return self.sit(lambda step: step["kind"] == "trial" and len(self.answered) == number - 1)

    def answer(self, step):
        if step["kind"] == "trial":
            rt_s = round(step["opens_s"] + self._rng.uniform(0.4, 0.8), 3)
            self._clock_s += 3 + step["opens_s"]
            return {"key": self._key(step), "onset_s": self._clock_s, "rt_s": rt_s}
        if step["kind"] == "follow_up":
            return {"key": self._rng.choice(step["view"]["labels"])["key"], "rt_s": 0.5}
        if step["kind"] == "page":
            offered = [*(step["keys"] or ()), *(label["key"] for label in step["labels"])]
            return {"key": "f9" if "f9" in offered else offered[0]}
        return {"place": 0} if step["kind"] == "choice" else {"typed": "21"}

    def _key(self, step):
        labels, table = step["view"]["labels"], step["view"]["table"]
        heard = [
            max(level_db, _THRESHOLD_DB) + self._rng.normal(0, 3)
            for level_db in levels_db(step["sound"])
        ]
        if len(heard) == 2:
            return labels[int(heard[1] > heard[0])]["key"]
        if re.search("[Tt]iger|^Tone", labels[0]["label"]):
            labels = labels[::-1]
        above_db = heard[0] - self._criterion_db
        if table:
            above_db += 1.5 * np.log(float(table["rows"][0][1]) / float(table["rows"][1][2]))
        return labels[int(np.clip(above_db / 3 + len(labels) / 2, 0, len(labels) - 1))]["key"]
