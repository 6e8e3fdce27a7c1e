"""Messages that come twice, late, wrong or too often."""

import errno
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from analysis.importers.sessions.loading import load_session
from experiment.rigs.browser import SittingClock
from experiment.session import kept_file
from experiment.session.layout import SessionFolder
from twigsnap.web.classroom import limits, room


def test_an_answer_sent_many_times_at_once_counts_once(inner):
    classroom = inner()
    student = classroom.student().join().to_trial(3)
    message = {"step": student.step["id"], "answer": student.answer(student.step)}
    with ThreadPoolExecutor(8) as pool:
        steps = list(pool.map(lambda _: student.send(**message), range(8)))
    assert len({step["id"] for step in steps}) == 1
    assert steps[0]["feedback"]["headline"]
    assert len(classroom.trials(student.name)) == 3


def test_a_second_tab_takes_over_and_the_first_can_answer_no_more(inner):
    classroom = inner()
    student = classroom.student().join().to_trial(3)
    first_tab, heard = student.tab, student.step
    assert student.join().step["sound"] == heard["sound"]
    late = {"step": heard["id"], "answer": student.answer(heard)}
    assert json.loads(student.post(tab=first_tab, **late).body)["kind"] == "elsewhere"
    student.send(**late)
    assert len(classroom.trials(student.name)) == 2
    assert student.sit().agrees_with(classroom.trials(student.name))
    (paused,) = classroom.events(student.name, "paused")
    assert (paused["after_trial"], paused["details"]) == (2, {"during": "trial"})
    assert classroom.names == [student.name]


def test_after_a_long_absence_the_volume_steps_come_again(inner):
    classroom = inner()
    student = classroom.student().join().to_trial(3)
    assert "leave it as it was" in student.text()
    assert student.send()["kind"] == "trial"
    classroom.room.seats[0].heard_s -= 601
    assert student.send()["title"] == "Welcome back"
    student.go_on()
    assert student.step["title"] == "Sound check 1 of 5"
    assert student.sit().agrees_with(classroom.trials(student.name))


def test_a_first_answer_is_kept_when_its_confidence_is_broken_off(inner):
    classroom = inner("confidence")
    student = classroom.student().join().sit(lambda step: step["kind"] == "follow_up")
    assert student.send(step=student.step["id"])["kind"] == "follow_up"
    classroom.room.close()
    assert student.post(claims=True).status == 503
    (row,) = classroom.trials(student.name)
    assert student.agrees_with([row])
    assert row["confidence"] == ""


@pytest.mark.parametrize(
    "answers",
    [
        [{"key": "x"}, {"key": "=1+1"}, {"key": None}, {"key": 7}, {"outcome": "hit"}],
        [{"rt_s": rt_s} for rt_s in (-1, 31, None, float("nan"), float("inf"), "0.5", True)],
        [{"onset_s": None}, {"onset_s": 1e300}, {"early_presses": -1}, {"early_presses": 10**30}],
    ],
)
def test_an_answer_that_no_page_could_give_changes_nothing(inner, answers):
    classroom = inner()
    student = classroom.student().join().to_trial(2)
    for change in answers:
        wrong = student.answer(student.step) | change
        assert student.post(step=student.step["id"], answer=wrong).status == 400, change
    for body in (b"", b"[]", b"\xff", b"[" * 4000, b'{"tab": "\\ud800"}'):
        assert student.request("POST", "step", body).status == 400
    assert student.sit().agrees_with(classroom.trials(student.name))


def test_timeouts_are_logged_and_three_ask_whether_anyone_is_there(inner):
    classroom = inner()
    student = classroom.student().join().to_trial(1)
    for _ in range(3):
        student.go_on({"onset_s": 1.0, "early_presses": 2})
    assert student.step["title"] == "Are you still there?"
    rows = classroom.trials(student.name)
    assert [(row["outcome"], row["early_presses"]) for row in rows] == [("timeout", "2")] * 3


def test_a_page_whose_clock_stands_or_jumps_still_leaves_a_readable_session(inner):
    classroom = inner("confidence", trials={"scored_per_block": 12, "two_interval": 6})
    student, onsets_s = classroom.student().join(), iter([5.0, 5.0, 0.0, 9e6, 1.0, 1.0] * 3)
    while "id" in student.step:
        timed = {"onset_s": next(onsets_s), "rt_s": 20.0} if student.step["kind"] == "trial" else {}
        student.go_on(student.answer(student.step) | timed)
    assert load_session(SessionFolder(classroom.session(student.name))).is_finished


def test_onsets_keep_the_page_s_spacing_whatever_the_network_s_delay(monkeypatch):
    now_s = [100.0]
    monkeypatch.setattr("time.monotonic", lambda: now_s[0])
    clock, onsets_s = SittingClock(), []
    # The last is after a reload, where the page's clock began again.
    for page_s, sent_s, arrived_s in [(7, 2, 3.5), (9.25, 3.5, 8), (14, 8, 10.6), (1, 30, 40.5)]:
        now_s[0] = 100 + arrived_s
        onsets_s.append(clock.onset_s(page_s, sent_s, 0.5))
    assert onsets_s == [3, 5.25, 10, 40]


def test_an_answer_that_the_disk_refused_is_not_acknowledged_and_a_reload_goes_on(
    inner, monkeypatch, tmp_path
):
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    classroom = inner()
    student = classroom.student().join().to_trial(3)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as broken:
        broken.setattr(kept_file, "append", full)
        student.go_on()
    assert student.step["kind"] == "problem"
    assert classroom.room.seats[0].problem.facts["errno"] == 28
    assert student.join().sit().agrees_with(classroom.trials(student.name))
    assert len(student.answered) == 12


@pytest.mark.slow
def test_a_flood_is_slowed_and_then_ignored_with_its_files_small(inner, monkeypatch):
    classroom = inner()
    student = classroom.student().join().to_trial(1)
    for _ in range(limits.max_changes(12)):
        if "id" in student.step:
            student.send(step=student.step["id"])
    assert student.step["kind"] == student.join().step["kind"] == "problem"
    assert sum(path.stat().st_size for path in classroom.data.rglob("*")) < 300_000

    monkeypatch.setattr(limits, "MESSAGES_A_SECOND", 0)
    flooder, other = classroom.student().join(), classroom.student().join()
    assert [flooder.post().status for _ in range(limits.BURST + 1)][-1] == 429
    assert other.sit().step["kind"] == "over"


@pytest.mark.slow
def test_one_address_and_the_class_have_their_limits_which_the_teacher_can_move(inner, monkeypatch):
    monkeypatch.setattr(room, "MAX_STUDENTS", 13)
    classroom = inner()

    def is_admitted(source):
        return classroom.student(source=source).join().step["kind"] != "not_admitted"

    assert [is_admitted("127.0.0.9") for _ in range(11)] == [True] * 10 + [False]
    assert classroom.room.turned_away_s > 0
    early = classroom.student(source="127.0.0.8").join()
    classroom.room.lesson.change(is_shared=True, is_closed=True)
    assert not is_admitted("127.0.0.7")
    assert early.join().sit().step["kind"] == "over"
    classroom.room.lesson.change(is_closed=False)
    assert [is_admitted("127.0.0.9") for _ in range(3)] == [True, True, False]
    assert len(classroom.names) == 13
