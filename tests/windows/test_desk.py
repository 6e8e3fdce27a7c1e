"""The desk on Windows' Python: started by its launcher, and outlived by its session."""

import json
import re
from urllib.parse import urlencode
from urllib.request import urlopen

from tests.booth.robot import mash
from tests.booth.virtual import JUMPY, finish, wait_for
from tests.windows import wine


def open_desk(booth):
    process = booth.converse("wine", "cmd", "/c", wine.windows_path(booth.folder / "desk.bat"))
    return wait_for(lambda: re.search(r"http://\S+", process.stdout.readline()), "the address")[0]


def ask(address, **form):
    with urlopen(address, urlencode(form).encode() or None, timeout=120) as reply:
        return reply.read().decode()


def test_a_session_outlives_the_desk_that_started_it_and_a_new_one_steers_it(booth):
    assert (wine.PROJECT / "desk.bat").exists()
    finish(booth.twigsnap("init", "Zoë's study"))
    booth.folder /= "Zoë's study"
    booth.configure(conditions=JUMPY, trials={"scored_per_block": 40})
    booth.equip(device=wine.DEVICE, markers={"lsl": True}, response_box={"keys": ["f1", "f2"]})
    booth.env["LSLAPICFG"] = wine.windows_path(booth.env["LSLAPICFG"])
    ask(open_desk(booth) + "run", id="007")
    for process in booth.processes("twigsnap desk"):
        process.kill()

    address = open_desk(booth)
    session = booth.processes("twigsnap run")[0]
    session.poll = lambda: None if session.is_running() else 0
    mash(booth, session, ["F1", "F2"], until=lambda: len(booth.trials()) >= 3, limit_s=300)
    shown = json.loads(ask(address + "watch/now"))["regions"]
    assert "of 40, in part 1 of 1" in shown["heading"]
    assert "lacked the LSL recorder" in shown["alarms"]
    ask(address + "watch/order", order="stop")
    wait_for(lambda: "Resume 007" in ask(address + "watch"), "the verdict")
    assert booth.events("stopped") == [{"cause": "request", "message": "the desk"}]
