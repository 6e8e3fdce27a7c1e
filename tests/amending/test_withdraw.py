"""`twigsnap withdraw` removes all of one person, and nothing of anyone else."""

import codecs
import io
import shutil
from pathlib import Path

import openpyxl
import pytest
from filelock import FileLock

from analysis.progress.roster import Roster
from experiment.protocol.loading import Materials
from experiment.session.reader import read_manifest
from experiment.session.writer import SessionWriter
from tests.amending.support import (
    DATA,
    WHO,
    busy_study,
    cached,
    done,
    files,
    killed_at_each_step,
    paths_of,
    refusal,
    sat,
    traces,
)
from tests.experiment.support import new_session, short
from tests.studies import add, disguise_as_real, edit_manifest, twigsnap

STUDY = Materials.of(short())


def test_no_trace_is_left_in_the_data_the_list_the_cache_or_the_home_folder():
    first = busy_study()
    sat("data/a", WHO, 3, pilot=True).manifest.write_text("{")
    shutil.copytree(first.path, first.path.with_name(".new-0a1b2c3d"))
    shutil.copytree(first.path, Path.home() / f"twigsnap-rescued-{WHO}-0a1b2c3d")
    shutil.copytree(first.path, DATA / "loose")
    shutil.copytree(first.path.parent, DATA / f".stversions/a/sub-{WHO}")
    (first.path.parent / "consent.pdf").write_text("signed")
    cached(WHO), cached(None, f"Replaces {WHO}.")
    cached("ben", participant=WHO), cached("ben", quoted=f"“{WHO}”"), cached("ben", to=f"\n{WHO}")
    kept = cached("ben")
    printed, _ = done("withdraw", WHO, "--yes")
    assert f"Delete data/a/sub-{WHO}/consent.pdf" in printed
    assert traces(WHO) == traces(WHO, Path.home()) == []
    roster = Roster.read(DATA)
    assert (roster.table()["participant"].tolist(), roster.problems) == (["ben"], ())
    assert (kept.path.exists(), '"k2": "ben"' in (DATA / "a/.classroom/x.json").read_text()) == (
        True,
        True,
    )
    done("withdraw", WHO)  # With nothing left to delete, it asks nothing.


@pytest.mark.parametrize("answer", ["", "n\n", "\n", "y\n"])
def test_it_shows_the_list_and_deletes_only_after_a_yes(monkeypatch, answer):
    folder = sat(DATA, "007")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    if answer == "y\n":
        printed, _ = done("withdraw", "007")
        assert printed.index(str(folder.path)) < printed.index("Withdraw 007?")
        assert not folder.path.parent.exists()
    else:
        assert refusal("withdraw", "007").kind == "not_agreed"


def test_a_session_that_arrives_while_it_asks_is_not_deleted_unseen(monkeypatch):
    folders = [sat(DATA, "007")]
    monkeypatch.setattr("builtins.input", lambda _: folders.append(sat(DATA, "007", 2)) or "y")
    assert twigsnap("withdraw", "007")[2].error.kind == "plan_changed"
    assert all(folder.trials.exists() for folder in folders)


@pytest.mark.slow
def test_a_kill_at_any_step_counts_nothing_half_deleted_and_is_finished_by_another_run():
    busy_study()
    for _ in killed_at_each_step("withdraw", WHO, "--yes"):
        roster = Roster.read(DATA)
        for entry in roster.entries:
            assert len(entry.session.records) == 20
            is_excluded = (entry.manifest.participant, entry.manifest.session) == (WHO, 1)
            assert entry.session.exclusion == ("Asleep" if is_excluded else None)
        assert all(f"twigsnap withdraw {WHO}" in why for _, why in roster.unread)
        done("withdraw", WHO, "--yes")
        assert (traces(WHO), list(DATA.rglob("*amending*"))) == ([], [])


def test_their_place_is_free_but_their_id_is_not_offered_again():
    for cell, name in enumerate(("001", "002", "003")):
        disguise_as_real(add(DATA, name, short(), cell=cell))
    roster = Roster.read(DATA)
    assert sum(roster.cell_counts(STUDY).values()) == 3
    cell = roster.entries[2].manifest.cell
    done("withdraw", "003", "--yes")
    roster = Roster.read(DATA)
    assert (roster.cell_counts(STUDY)[cell], roster.next_id()) == (0, "004")
    (warning,) = roster.enrolment_warnings(STUDY, roster.enrol(STUDY, "003", 1))
    assert warning.kind == "retired_id"


def test_a_stand_in_s_stand_in_takes_over_the_first_place():
    sat(DATA, "001")
    edit_manifest(sat(DATA, "002"), replaces="001")
    edit_manifest(last := sat(DATA, "003"), replaces="002")
    done("withdraw", "002", "--yes")
    assert read_manifest(last).replaces == "001"
    done("withdraw", "001", "--yes")
    assert read_manifest(last).replaces is None


@pytest.mark.parametrize(
    ("name", "mark", "encoding", "before", "row", "after"),
    [
        ("participants.tsv", b"", "utf-8", "id\tage\n0071\t7\n", "sub-007\t2\n", "7x\t007\n"),
        ("participants.tsv", b"", "cp1252", "Hör\r\n\r\nid;ort\r\n", "7;Köln\r\n", "8;Zürich"),
        ("participants.tsv", b"", "utf-8", "id\tage\r7\t1\r", "007\t2", ""),
        ("participants.tsv.txt", codecs.BOM_UTF16_LE, "utf-16-le", "id\tx\r\n", "007\t名\r\n", ""),
        ("participants.csv", codecs.BOM_UTF8, "utf-8", "x,id\n", '"a\nb ""c""", "007"\n', "é,8\n"),
    ],
)
def test_a_list_loses_one_row_and_keeps_every_other_byte(name, mark, encoding, before, row, after):
    sat(DATA, "007"), sat(DATA, "0071"), sat(DATA, "7x")
    others = {path: content for path, content in files(DATA).items() if "sub-007/" not in path}
    (path := Path(name)).write_bytes(mark + (before + row + after).encode(encoding))
    path.chmod(0o600)
    done("withdraw", "007", "--yes")
    assert path.read_bytes() == mark + (before + after).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o600
    assert others.keys() - files(DATA).keys() == {"data/sub-007"}


def test_whatever_still_holds_them_is_named_and_left_alone():
    sat(DATA, "a-7"), sat(DATA, "b")
    done("analyze", DATA)
    done("status", "--csv", "pay.csv")
    for name in ("bids", "psych-ds", "csv"):
        done("export", DATA, "--format", name, "--out", f"exports/{name}")
    done("export", DATA / "sub-b", "--format", "bids", "--out", "exports/only-b")
    shutil.move("exports/bids", DATA)
    shutil.make_archive("sent", "zip", "exports/psych-ds")
    shutil.copytree(DATA / "sub-a-7", "backup/sub-a-7")
    book = openpyxl.Workbook()
    book.active.append(["id", "age"]), book.active.append(["a-7", 23])
    book.save("participants.xlsx")
    before = {
        path: content for path, content in files().items() if not path.startswith("data/sub-a-7")
    }
    _, warnings = done("withdraw", "a-7", "--yes")
    assert before.items() <= files().items()
    outputs = {"results", "pay.csv", "data/bids", "exports/psych-ds", "exports/csv", "sent.zip"}
    assert paths_of("copy_left", warnings) == set(map(Path, [*outputs, "backup/sub-a-7"]))
    by_hand = [warning.facts for warning in warnings if warning.kind == "list_not_edited"]
    assert by_hand == [{"path": "participants.xlsx", "lines": [2]}]


def test_through_links_only_what_is_theirs_is_deleted():
    away = Path.home()
    sat(away / "booth", "007"), sat(away / "booth", "008")
    sat(away, "007", 2).path.parent.rename(away / "Desktop")
    sat(away, "007", 3).path.rename(away / "Documents")
    precious = [away / name / "thesis.txt" for name in ("Desktop", "Documents", "shared")]
    for path in precious:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    DATA.mkdir()
    (DATA / "booth").symlink_to(away / "booth")
    (DATA / "sub-007").symlink_to(away / "Desktop")
    (away / "booth/sub-007/ses-03").symlink_to(away / "Documents")
    (away / "booth/sub-007/shared").symlink_to(away / "shared")
    done("note", "007", "Had a cold")
    done("withdraw", "007", "--yes")
    left = [path for path in away.rglob("*") if path.is_file() and "sub-008" not in path.parts]
    roster = Roster.read(DATA)
    assert (sorted(left), len(roster.entries), roster.problems) == (precious, 1, ())
    assert not (DATA / "sub-007").is_symlink()


@pytest.mark.parametrize("namesake", ["full", "empty", "damaged", "kept both"])
def test_an_id_that_two_people_share_is_withdrawn_only_from_a_named_booth(namesake):
    sat("data/a", "007")
    other = (
        new_session(DATA / "b", short()) if namesake == "empty" else sat("data/b", "007", seed=1)
    )
    if namesake == "damaged":
        other.manifest.write_text("{")
    if namesake == "kept both":
        other.path.rename("data/a/sub-007/ses-01 (1)")
    Path("participants.tsv").write_text("id\tage\n007\t23\n")
    assert refusal("withdraw", "007", "--yes").kind == "shared_id"
    if namesake != "kept both":
        _, warnings = done("withdraw", "007", "--yes", "--data", "data/b")
        assert paths_of("row_kept", warnings) == {Path("participants.tsv")}
        assert (other.path.exists(), len(Roster.read(DATA).entries)) == (False, 1)
        assert "007" in Path("participants.tsv").read_text()


def test_a_withdrawal_from_one_booth_is_never_finished_on_a_namesake():
    sat("data/a", "007").manifest.write_text("{")
    other = sat("data/b", "007", seed=1)
    sat("data/a", "007", 2)
    Path("participants.tsv").write_text("id\tage\n007\t23\n")
    for _ in killed_at_each_step("withdraw", "007", "--yes", "--data", "data/a"):
        marked = [why for path, why in Roster.read(DATA).unread if (path / ".amending").exists()]
        assert all(why.endswith('withdraw 007 --data "data/a"') for why in marked)
        if marked:
            twigsnap("withdraw", "007", "--yes")
        assert (other.trials.exists(), "007" in Path("participants.tsv").read_text()) == (
            True,
            True,
        )


def test_it_waits_for_their_session_their_stand_in_s_and_their_classroom():
    first = busy_study()
    stand_in = type(first)(DATA / "a/sub-ben/ses-01")
    for folder in (first, stand_in):
        with SessionWriter(folder):
            assert refusal("withdraw", WHO, "--yes").facts == {"folder": str(folder.path)}
    with FileLock(DATA / "a/.classroom/x.lock"):
        assert refusal("withdraw", WHO, "--yes").kind == "classroom_open"
    with FileLock(cached(None).lock):
        assert refusal("withdraw", WHO, "--yes").kind == "session_in_use"
    with SessionWriter(sat("data/a", "cara")):
        done("withdraw", WHO, "--yes")


def test_a_running_sitting_that_mentions_them_is_named_and_cleared_once_it_has_ended():
    sat(DATA, WHO)
    sitting = cached("ben", f"{WHO} has a copy.")
    with FileLock(sitting.lock):
        _, warnings = done("withdraw", WHO, "--yes")
    assert paths_of("cache_left", warnings) == {sitting.path}
    assert sitting.messages.exists()
    done("withdraw", WHO, "--yes")
    assert traces(WHO, Path.home()) == []


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["07"], "unknown_participant"),
        (["../data"], "unsafe_id"),
        (["007", "--data", "dta"], "no_data_folder"),
        (["007", "--data", "data/sub-007"], "folder_of_one_person"),
    ],
)
def test_a_slip_is_refused(words, kind):
    sat(DATA, "007")
    assert refusal("withdraw", *words, "--yes").kind == kind


def test_nobody_is_told_to_delete_a_namesake_s_only_data():
    sat("data/a", "007", seed=1), sat("data/b", "007", seed=2)
    shutil.copytree("data/b", "data/backup")
    _, warnings = done("withdraw", "007", "--yes", "--data", "data/b")
    assert paths_of("namesake_left", warnings) == {Path("data/a/sub-007")}
    assert paths_of("copy_left", warnings) == {Path("data/backup/sub-007")}
