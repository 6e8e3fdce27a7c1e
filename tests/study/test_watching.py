"""What the desk makes of a session in progress, for simulated listeners whose habits are known."""

import csv
from collections import Counter

import pytest

from analysis.importers.sessions.loading import load_session
from analysis.progress.quality import so_far
from analysis.progress.roster import Roster
from experiment.run.progress import ProgressMeter
from tests.studies import BRIEF, add, kinds, protocol_of, stop_after


def part_way(data, trials, name="a", **options):
    return load_session(stop_after(add(data, name, **options), trials))


@pytest.mark.parametrize(
    ("behaviour", "fault"),
    [
        ("reversed", "reversed_keys"),
        ("one_key", "one_key"),
        ("too_fast", "too_fast"),
        ("absent", "timeouts"),
    ],
)
def test_a_coming_exclusion_is_seen_in_the_first_block(tmp_path, behaviour, fault):
    alarms = so_far(part_way(tmp_path, 40, behaviour=behaviour)).alarms
    assert fault in next(alarm.faults for alarm in alarms if alarm.kind == "coming_exclusion")
    early = so_far(part_way(tmp_path, 10, "b", behaviour=behaviour)).alarms
    assert "coming_exclusion" not in kinds(early)


def test_mashing_is_seen_before_any_trial_is_scored(tmp_path):
    session = part_way(tmp_path, 30, protocol=protocol_of(), behaviour="one_key")
    assert kinds(so_far(session).alarms) == ["task_not_understood"]


def test_attentive_listeners_raise_no_alarm(tmp_path):
    alarms = [so_far(part_way(tmp_path, 60, f"p{n}", seed=n)).alarms for n in range(10)]
    assert alarms == [()] * 10


@pytest.mark.parametrize("name", ["default", "ratings"])
def test_the_points_are_the_log_s_own_shares(tmp_path, name):
    session = part_way(tmp_path, 40, protocol=protocol_of(name, trials=BRIEF))
    rows = list(csv.DictReader((session.origin / "trials.csv").read_text().splitlines()))
    said = Counter(
        (row["stimulus"], int(row["rating"] or (row["response"] == "yes") + 1)) for row in rows
    )
    steps, totals = 6 if name == "ratings" else 2, Counter(row["stimulus"] for row in rows)
    wanted = [
        tuple(
            sum(said[stimulus, r] for r in range(cut, 7)) / totals[stimulus]
            for stimulus in ("noise", "signal")
        )
        for cut in range(steps, 1, -1)
    ]
    (begun,) = [rates for rates in so_far(session).rates if rates.points]
    assert (begun.condition, list(begun.points)) == (rows[0]["condition"], wanted)


@pytest.mark.parametrize("task", ["yes_no", "two_interval"])
def test_every_scored_trial_of_a_condition_is_counted_and_no_closing_pair(tmp_path, task):
    session = load_session(add(tmp_path, "a", protocol_of(task=task, trials=BRIEF)))
    scored = Counter(record.condition for record in session.records if record.phase == "main")
    counted = {rates.condition: rates.signals + rates.noises for rates in so_far(session).rates}
    assert counted == {name: scored[name] for name in ("jumpy", "even-keeled", "hungry")}
    assert min(counted.values()) > 0


def test_the_time_left_follows_the_listener_s_pace(tmp_path):
    one_block = protocol_of("ratings", trials=BRIEF | {"two_interval": 0})
    session = load_session(add(tmp_path, "a", one_block))
    slow = [
        record.model_copy(update={"onset_s": 6.0 * record.trial}) for record in session.records[:36]
    ]
    progress = ProgressMeter(session.manifest).after(slow)
    assert progress.minutes_left == pytest.approx(6 * 12 / 60, rel=0.03)


@pytest.mark.parametrize(
    ("names", "offered"),
    [([], "001"), (["b07", "b08"], "b09"), (["p9", "P10"], "P11"), (["099", "anna"], "100")],
)
def test_the_next_id_counts_on(tmp_path, names, offered):
    for name in names:
        add(tmp_path, name)
    add(tmp_path, "try7", pilot=True)
    roster = Roster.read(tmp_path)
    assert (roster.next_id().upper(), roster.next_id(pilot=True)) == (offered.upper(), "try8")
