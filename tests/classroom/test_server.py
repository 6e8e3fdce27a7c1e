"""The installed command, over real sockets on the loopback."""

import socket
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from analysis.progress.roster import Roster
from tests.booth.virtual import wait_for
from tests.classroom.lesson import Classroom, Client, Student, configure
from tests.studies import kinds, twigsnap
from twigsnap.web.connections import MAX_CONNECTIONS
from twigsnap.web.server import Network

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("classroom")]


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classroom")
    with Classroom(folder, *configure(folder)) as opened:
        yield opened


def test_a_killed_server_comes_back_with_its_links_and_every_acknowledged_answer(tmp_path):
    with Classroom(tmp_path, *configure(tmp_path, "confidence")) as classroom:
        links = classroom.students, classroom.teacher
        between, within, done = (Student(links[0], seed=seed).join() for seed in range(3))
        between.to_trial(3)
        within.to_trial(2).go_on()
        done.sit()
        wait_for(lambda: "Your ROC</bdi>" in done.text("results"), "their results")
        helpers = psutil.Process(classroom.process.pid).children()
        with classroom.crashed():
            assert helpers
            wait_for(lambda: not any(map(is_alive, helpers)), "the helper to end")
        assert (classroom.students, classroom.teacher) == links
        assert "Students from before: 3" in classroom.output
        for student in (between, within):
            # The answer that was on its way when the server died.
            student.send(step=student.step["id"], answer=student.answer(student.step))
            assert student.step["title"] == "Welcome back"
        between.sit()
        wait_for(lambda: "Your ROC</bdi>" in done.text("results"), "their results again")
    assert [event["details"]["cause"] for event in classroom.events(within.name, "stopped")] == [
        "request"
    ]
    assert [len(student.answered) for student in (between, within, done)] == [4, 2, 4]
    assert all(
        student.agrees_with(classroom.trials(student.name)) for student in (between, within, done)
    )
    assert not Roster.read(classroom.data).problems


def test_a_move_to_another_address_is_warned_of(tmp_path):
    with Classroom(tmp_path) as classroom:
        Student(classroom.students).join()
    assert "Running preset class, of about 12 minutes" in classroom.output
    assert classroom.warnings == ()
    with Classroom(tmp_path, "--host", "127.0.0.2") as classroom:
        assert kinds(classroom.warnings) == ["address_moved"]
        assert Client(classroom.teacher).request("GET", "").status == 200


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_listens_on_this_computer_alone_and_says_how_to_let_others_in(classroom):
    sockets = psutil.Process(classroom.process.pid).net_connections()
    assert {bound.laddr.ip for bound in sockets if bound.status == "LISTEN"} == {"127.0.0.1"}
    assert "add --host all" in classroom.output


def test_each_page_needs_its_own_key(classroom):
    root = classroom.students.rsplit("/", 2)[0] + "/"
    assert [Client(root).request("GET", path).status for path in ("", "abcdefgh/", "step")] == [
        403
    ] * 3
    assert Client(classroom.teacher).request("GET", "").status == 200
    assert Client(classroom.teacher, "127.0.0.9").request("GET", "").status == 403
    student = Student(classroom.students, "127.0.0.9").join()
    assert student.request("POST", "report").status == 404
    for path in ("report/report.html", "static/../room.py", "../data/.classroom"):
        assert student.request("GET", path).status == 404
    assert student.request("GET", "", Host="elsewhere.example").status == 400
    assert student.request("POST", "step", "{}", Origin="http://elsewhere.example").status == 403
    typed = Client(classroom.students.upper().removesuffix("/")).request("GET", "")
    assert typed.headers["Location"] == classroom.students


def test_no_address_browser_or_student_s_key_is_stored_or_printed(classroom):
    student = Student(classroom.students, "127.0.0.77")
    student.request("GET", "", **{"User-Agent": "Telltale/1.0"})
    student.join().sit()
    files = filter(lambda path: path.is_file(), classroom.folder.rglob("*"))
    everything = b"".join(path.read_bytes() for path in files)
    assert student.name.encode() in everything
    for private in ("127.0.0.77", "Telltale", student.cookie.partition("=")[2]):
        assert private.encode() not in everything


def test_a_client_that_holds_connections_or_reads_nothing_disturbs_nobody(classroom):
    bad, target = Student(classroom.students, "127.0.0.66").join(), urlsplit(classroom.students)
    bad.to_trial(1)
    script = f"GET {target.path}static/steps.js HTTP/1.1\r\nHost: {target.netloc}\r\n\r\n".encode()
    assert bad.request("POST", "step", b" " * 5000).status == 413
    with ExitStack() as stack:

        def connect(source):
            address = target.hostname, target.port
            return stack.enter_context(socket.create_connection(address, 30, (source, 0)))

        for _ in range(20):
            connect("127.0.0.1").sendall(script * 200)
        for source in ("127.0.0.66", "127.0.0.1"):
            for _ in range(MAX_CONNECTIONS + 80):
                connect(source).sendall(b"GET / HT")
            good = Student(classroom.students, "127.0.0.5").join().sit()
            assert good.agrees_with(classroom.trials(good.name))
            held = psutil.Process(classroom.process.pid).net_connections()
            assert sum(bool(link.raddr) and link.raddr.ip == "127.0.0.66" for link in held) <= 16


def test_mistakes_in_starting_it_are_named(classroom, tmp_path, monkeypatch):
    monkeypatch.chdir(classroom.folder)
    port = urlsplit(classroom.students).port
    for flags, kind in [
        (["--config", "config.yaml"], "classroom_open"),
        (["--data", tmp_path, "--port", port], "port_unavailable"),
        (["--data", tmp_path, "--host", "203.0.113.7"], "not_own_address"),
        (["--preset", "clas"], "unknown_preset"),
    ]:
        code, _, error = twigsnap("classroom", *flags)
        assert (code, error.error.kind) == (2, kind), error
    next((tmp_path / ".classroom").glob("*.lock")).with_suffix(".json").write_text("{")
    assert twigsnap("classroom", "--data", tmp_path)[2].error.kind == "damaged_lesson"


def test_all_means_the_room_s_adapter_before_a_virtual_one(monkeypatch):
    adapters = {
        "Loopback Pseudo-Interface 1": "127.0.0.1",
        "vEthernet (WSL)": "172.20.0.1",
        "Bluetooth": "169.254.3.4",
        "Ethernet": "10.0.0.9",
        "Wi-Fi": "192.168.1.23",
    }
    addresses = {
        k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in adapters.items()
    }
    states = {name: SimpleNamespace(isup=name != "Ethernet") for name in adapters}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    network = Network.of("all")
    assert network.hosts == ("192.168.1.23", "172.20.0.1")
    assert (network.is_open, network.own_address) == (True, "127.0.0.1")
    assert not network.is_own("192.168.1.24")
