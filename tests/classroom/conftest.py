from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from analysis.report.class_results import ClassAnalysis, ClassResults
from experiment.protocol.loading import load_materials
from tests.classroom.lesson import Classroom, Student, configure, without_chance
from twigsnap.web.classroom import limits
from twigsnap.web.classroom.room import Room
from twigsnap.web.classroom.students import students_app
from twigsnap.web.server import Network


class Inside(Student):
    """Reaches the students' app with no socket between."""

    def __init__(self, app, source, seed):
        super().__init__("http://localhost/", source, seed)
        self._client = app.test_client()
        self._client.environ_base["REMOTE_ADDR"] = source

    def request(self, method, path, body=None):
        reply = self._client.open(f"/{path}", method=method, data=body)
        with reply:
            return SimpleNamespace(status=reply.status_code, body=reply.data)


class InnerClassroom(Classroom):
    def __init__(self, folder):
        super().__init__(folder)
        self.room = Room(load_materials(folder / "config.yaml"), self.data, Network.of("127.0.0.1"))
        self._tally, self._analysis = SimpleNamespace(results=ClassResults()), ClassAnalysis()
        self._app = students_app(self.room, self._tally)

    def student(self, seed=0, source="127.0.0.1"):
        return Inside(self._app, source, seed)

    def results(self):
        over = {seat.name for seat in self.room.seats if seat.is_over}
        self._tally.results = self._analysis.results(self.room.register.folders, over)
        return self._tally.results


@pytest.fixture
def inner(tmp_path, monkeypatch):
    """Opens a classroom in this process, where simulated students may answer at any speed."""
    monkeypatch.setattr(limits, "MESSAGES_A_SECOND", 1e6)
    with ExitStack() as stack:

        def opened(preset="class", **changes):
            if preset:
                configure(tmp_path, preset, **changes)
            classroom = InnerClassroom(tmp_path)
            stack.enter_context(closing(classroom.room))
            without_chance(classroom.room, monkeypatch)
            return classroom

        yield opened
