"""Booths' folders that were linked, merged or synced: nobody is skipped, or judged for another."""

import json
import os
import shutil
from pathlib import Path

import pytest

from analysis.importers.sources import find_sources
from analysis.progress.roster import Roster
from analysis.study.from_sources import read_sessions
from experiment.protocol.loading import Materials
from experiment.workers import no_progress
from tests.experiment.support import SHORT_TRIALS, new_session, short, sit
from tests.studies import add, edit_manifest, kinds, refused, stop_after, twigsnap

EARLIER = "2020-01-01T09:00:00+00:00"


def sat(data, name="007", session=1, seed=5):
    return add(data, name, short(), session=session, seed=seed + session - 1)


def judged(data):
    """Each counted session's booth, number and exclusion, on which status and analyze agree."""
    views = (
        [entry.session for entry in Roster.read(data).entries],
        read_sessions(find_sources([data]), no_progress),
    )
    first, second = (
        {
            (sat.origin.relative_to(data).parts[0], sat.manifest.session): sat.exclusion
            for sat in view
        }
        for view in views
    )
    assert first == second
    return first


def exclude(data, *flags):
    code, _, error = twigsnap("exclude", "007", "--data", data, *flags)
    assert code == 0, error


def log(path, *lines):
    rows = (
        {"kind": kind, "time": time, "participant": "007", "session": None, "text": "Asleep"}
        for kind, time in lines
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_links_are_followed_once_each_and_never_round_a_loop_or_upward(tmp_path):
    data = tmp_path / "study/data"
    sat(data / "own", "001"), sat(tmp_path / "drive", "002"), sat(tmp_path / "study/old", "003")
    for name, target in {"b": tmp_path / "drive", "again": "b", "alias": "own", "up": ".."}.items():
        (data / name).symlink_to(target)
    (tmp_path / "drive/back").symlink_to(data)
    roster = Roster.read(data)
    assert sorted(entry.manifest.participant for entry in roster.entries) == ["001", "002"]
    assert roster.entries[1].session.origin == data / "own/sub-001/ses-01"
    (problem,) = roster.problems
    assert (problem.kind, problem.facts["path"]) == ("link_leads_up", str(data / "up"))


def test_every_place_that_cannot_be_searched_is_named(tmp_path, monkeypatch):
    sat(tmp_path / "locked")
    sat(tmp_path / "lost").manifest.unlink()
    (tmp_path / "unplugged").symlink_to("/no/such/drive")
    (tmp_path / "circle").symlink_to("circle")
    (tmp_path / "booth 2.lnk").write_bytes(b"L")
    scandir = os.scandir

    def refusing(path):
        if Path(str(path)).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    warned = twigsnap("status", "--data", tmp_path)[2]
    for name in ("locked", "lost/sub-007/ses-01", "unplugged", "circle", "booth 2.lnk"):
        assert f"{tmp_path / name} " in warned


@pytest.mark.parametrize("flags", [(), ("--session", 1)])
@pytest.mark.parametrize("empty", ["a", "z"])
def test_an_empty_excluded_namesake_excludes_nobody_else(tmp_path, empty, flags):
    edit_manifest(new_session(tmp_path / empty, short()), started=EARLIER)
    exclude(tmp_path / empty, "--reason", "False start", *flags)
    sit(new_session(tmp_path / "b", short()))
    sat(tmp_path / "c", session=2)
    assert judged(tmp_path) == {(empty, 1): "False start", ("b", 1): None, ("c", 2): None}
    roster = Roster.read(tmp_path)
    assert (
        len({entry.session.person_folder for entry in roster.entries if entry.session.records}) == 1
    )
    enrolment = roster.enrol(Materials.of(short()), "007", 3)
    assert roster.enrolment_warnings(Materials.of(short()), enrolment) == []


def test_a_namesake_who_began_again_is_not_the_other_booth_s_second_visit(tmp_path):
    data = tmp_path / "data"
    sat(data / "a")
    edit_manifest(stop_after(sat(data / "b", seed=50), 0), started=EARLIER)
    again = sat(data / "b", session=2, seed=50)
    log(again.judgements, ("exclude", EARLIER))
    assert judged(data) == {("a", 1): None, ("b", 1): "Asleep", ("b", 2): "Asleep"}
    for words in (("withdraw", "007", "--yes", "--data"), ("export", "--format", "bids")):
        out = ("--out", tmp_path / "bids") if "export" in words else ()
        code, _, error = twigsnap(*words, data, *out)
        assert (code, error.error.kind) == (2, "namesakes" if out else "shared_id")


def test_no_false_start_of_a_namesake_is_exported_as_a_later_visit(tmp_path):
    data, out = tmp_path / "data", tmp_path / "export/bids"
    sat(data / "a")
    for number in (1, 2):
        empty = stop_after(sat(data / "b", session=number, seed=50), 0)
        edit_manifest(empty, started=EARLIER)
    log(empty.judgements, ("exclude", EARLIER))
    assert twigsnap("export", data, "--format", "bids", "--out", out)[0] == 0
    exported = read_sessions(find_sources([out]), no_progress)
    assert [(len(session.records), session.exclusion) for session in exported] == [
        (SHORT_TRIALS, None)
    ]


def test_a_namesake_under_another_protocol_is_not_excluded(tmp_path):
    add(tmp_path / "a", "007", short(trials={"practice": 4}))
    sat(tmp_path / "b")
    exclude(tmp_path / "a", "--reason", "Deaf")
    assert judged(tmp_path) == {("a", 1): "Deaf", ("b", 1): None}


def test_a_copy_from_before_the_first_trial_is_still_a_copy(tmp_path):
    folder = new_session(tmp_path / "a", short())
    shutil.copytree(tmp_path / "a", tmp_path / "backup")
    sit(folder)
    exclude(tmp_path / "backup", "--reason", "Deaf")
    assert judged(tmp_path) == {("a", 1): "Deaf"}
    exclude(tmp_path, "--undo")
    assert judged(tmp_path) == {("a", 1): None}


def test_a_log_that_was_copied_into_a_namesake_s_folder_does_not_judge_them(tmp_path):
    edit_manifest(sat(tmp_path / "a", seed=50), started=EARLIER)
    exclude(tmp_path / "a", "--reason", "Deaf")
    sat(tmp_path / "data/b"), sat(tmp_path / "data/b", session=2)
    shutil.copy(tmp_path / "a/sub-007/judgements.jsonl", tmp_path / "data/b/sub-007")
    assert judged(tmp_path / "data") == {("b", 1): None, ("b", 2): None}


@pytest.mark.parametrize(
    ("name", "is_read"),
    [
        ("judgements-LABPC-2.jsonl", True),
        ("judgements (LABPC's conflicted copy 2026-03-01).jsonl", True),
        ("judgements.sync-conflict-20260301-101500-ABCDEF7.jsonl", True),
        ("judgements (conflicted copy 2026-03-01 101500).jsonl", True),
        ("judgements_conflict-20260301-101500.jsonl", True),
        ("judgements (1).jsonl", True),
        ("judgements 2.jsonl", True),
        ("Copy of judgements.jsonl", True),
        (".syncthing.judgements.jsonl.tmp", False),
        ("._judgements.jsonl", False),
    ],
)
def test_a_conflicted_copy_s_exclusion_holds_and_can_be_undone(tmp_path, name, is_read):
    sat(tmp_path / "a")
    log(tmp_path / "a/sub-007" / name, ("exclude", "2099-01-01T00:00:00+00:00"))
    assert judged(tmp_path) == {("a", 1): "Asleep" if is_read else None}
    if is_read:
        exclude(tmp_path, "--undo")
        assert judged(tmp_path) == {("a", 1): None}


def test_judgements_go_by_instant_unless_a_log_shows_their_order(tmp_path):
    first = sat(tmp_path / "a").judgements
    other = first.with_name("judgements-LABPC.jsonl")
    in_berlin, in_new_york = "2026-03-01T12:00:00+01:00", "2026-03-01T07:00:00-05:00"
    log(first, ("exclude", in_berlin)), log(other, ("undo", in_new_york))
    assert judged(tmp_path) == {("a", 1): None}
    log(first, ("undo", in_berlin)), log(other, ("exclude", in_new_york))
    assert judged(tmp_path) == {("a", 1): "Asleep"}
    log(first, ("exclude", in_new_york), ("undo", in_berlin))
    assert judged(tmp_path) == {("a", 1): None}


def test_a_conflicted_log_that_goes_further_is_read_and_stops_a_resume(tmp_path):
    folder = sat(tmp_path)
    for file in (folder.trials, folder.events, folder.manifest):
        shutil.copy(file, file.with_stem(f"{file.stem}-ANNAS-PC"))
    assert Roster.read(tmp_path).entries[0].session.caveats == ()
    stop_after(folder, 9)
    (entry,) = Roster.read(tmp_path).entries
    assert len(entry.session.records) == SHORT_TRIALS
    assert kinds(entry.session.caveats) == ["conflicted_copy_read"] * 2
    assert "ANNA" not in " ".join(entry.session.caveats)
    with refused("conflicted_copy") as caught:
        sit(folder)
    assert "trials-ANNAS-PC.csv" in caught.value.message


@pytest.mark.parametrize("name", ["trials.csv", "session.json"])
def test_a_conflicted_file_that_departs_from_the_one_read_is_named(tmp_path, name):
    folder, other = sat(tmp_path / "data"), sat(tmp_path / "other", seed=6)
    shutil.copy(other.path / name, folder.path / name.replace(".", " (1)."))
    printed = twigsnap("status", "--data", tmp_path / "data")[1]
    (caveat,) = Roster.read(tmp_path / "data").entries[0].session.caveats
    assert (caveat.kind, caveat.facts) == ("conflicted_copy_unread", {"file": name})
    assert caveat in printed


def test_the_payment_list_holds_nothing_private_that_the_terminal_shows(tmp_path):
    data = tmp_path / "MARK-home/data"
    sat(data)
    twigsnap("note", "007", "MARK-note", "--data", data)
    exclude(data, "--reason", "MARK-undone"), exclude(data, "--undo")
    edit_manifest(sat(data, "008"), device="MARK-device")
    sat(tmp_path / "MARK-drive", "009").judgements.write_text("{")
    (data / "linked").symlink_to(tmp_path / "MARK-drive")
    sat(data, "010").trials.unlink()
    printed = twigsnap("status", "--data", data, "--csv", tmp_path / "pay.csv")[1]
    assert ("MARK-note" in printed, "MARK-undone" in printed) == (True, True)
    written = (tmp_path / "pay.csv").read_text("utf-8-sig")
    assert (written.count(",unread,"), "MARK" in written) == (3, False)
