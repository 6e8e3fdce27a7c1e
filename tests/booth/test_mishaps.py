"""What goes wrong on a day in the lab, and that none of it costs a trial."""

import signal

import pytest

from tests.booth.eye import Eye, answer_until
from tests.booth.robot import assert_log_matches_recording, mash
from tests.booth.virtual import finish

pytestmark = pytest.mark.xdist_group("booth")


def test_one_session_survives_each_way_of_stopping(booth):
    booth.configure(
        conditions=[{"name": "jumpy", "hit": 10, "correct_rejection": 2}],
        trials={"scored_per_block": 8},
    )
    log = booth.session() / "trials.csv"

    process = booth.twigsnap("run", "007")
    saved = answer_until(booth, process, 1)
    assert "open in another twigsnap" in finish(booth.twigsnap("run", "007", "--resume"), 2)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert log.read_bytes() == saved
    assert "never overwritten" in finish(booth.twigsnap("run", "007"), 2)

    (booth.folder / "config.yaml").write_text("a resumed session: never reads this")
    process = booth.twigsnap("run", "007", "--resume")
    saved = answer_until(booth, process, 1)
    booth.sound_server.kill()
    booth.press("j")  # This snap was heard, so its answer counts. The next trial cannot play.
    output = finish(process, 2)
    assert "has stopped working" in output
    assert "--resume" in output
    assert log.read_bytes().startswith(saved)
    assert len(booth.trials()) == 2
    booth.start_sound()

    process = booth.twigsnap("run", "007", "--resume")
    saved = answer_until(booth, process, 3)
    process.send_signal(signal.SIGINT)
    assert "Stopped by Ctrl-C" in finish(process, 130)
    assert log.read_bytes() == saved

    process = booth.twigsnap("run", "007", "--resume")
    saved, eye = answer_until(booth, process, 4), Eye(booth, process)
    eye.answer("Escape", caption="Tiger or prairie?")
    eye.answer("space", title="Stop the session?")
    mash(booth, process, "j")
    # Always "tiger": 10 points for each of the four tigers.
    assert "8 of 8 trials, 40 points" in finish(process)

    rows = booth.trials()
    assert log.read_bytes().startswith(saved)
    assert [row["trial"] for row in rows] == list("12345678")
    assert [row["sitting"] for row in rows] == list("12344444")
    assert [each["cause"] for each in booth.events("stopped")] == ["sound_device", "request"]
    assert booth.events("paused") == [{"during": "trial"}]
    assert_log_matches_recording(booth, rows[4:])


def test_warnings_come_on_the_screen_and_cancelling_frees_the_id(booth):
    process = booth.twigsnap("run", "007")
    Eye(booth, process).wait("warnings", title="For the experimenter")
    booth.press("Escape")
    output = finish(process, 2)
    assert "There is no config.yaml here" in output
    assert "Cancelled before it began" in output
    assert list((booth.folder / "data").iterdir()) == []


def test_a_setting_without_effect_is_named_by_check_and_before_a_run(booth):
    booth.configure(rating_points=5, detection={"fixed_db": [38, 40]})
    warning = "config.yaml: detection.fixed_db has no effect while design is loudness."
    first_line = finish(booth.twigsnap("check")).splitlines()[0]
    assert first_line.startswith("WARNING protocol")
    assert warning in first_line
    process = booth.twigsnap("run", "007", "--pilot")
    Eye(booth, process).wait("unused-settings", title="For the experimenter")
    booth.press("Escape")
    assert warning in finish(process, 2)


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        ([], {"DISPLAY": ""}, "There is no display"),
        (["--device", "pulze"], {}, "There is no sound device 'pulze'. Did you mean 'pulse'?"),
    ],
)
def test_a_missing_device_gets_one_message(booth, arguments, env, message):
    assert_refused(booth, booth.twigsnap("run", "007", *arguments, **env), message)


def test_no_sound_device_at_all_gets_one_message(booth):
    # An empty ALSA configuration also hides any real sound card.
    (empty := booth.folder / "alsa.conf").touch()
    booth.sound_server.kill()
    process = booth.twigsnap("run", "007", ALSA_CONFIG_PATH=str(empty))
    assert_refused(booth, process, "No working sound device was found")


def test_a_display_that_has_gone_gets_one_message(booth):
    booth.x_server.terminate()
    booth.x_server.wait()
    assert_refused(booth, booth.twigsnap("run", "007"), "No window can be opened")


def assert_refused(booth, process, message):
    (line,) = finish(process, 2).splitlines()
    assert line.startswith(f"Error: {message}")
    assert not (booth.folder / "data").exists()
