"""`twigsnap rename` changes an ID everywhere, and nothing else."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from analysis.importers.sessions.loading import load_session
from analysis.progress.roster import Roster
from experiment.session.layout import SessionFolder
from experiment.session.reader import read_manifest
from experiment.session.writer import SessionWriter
from tests.amending.support import (
    DATA,
    WHO,
    busy_study,
    done,
    files,
    killed_at_each_step,
    refusal,
    sat,
    traces,
)
from tests.experiment.support import essence, new_session, short, sit
from tests.studies import add, edit_manifest, protocol_of, refused, stop_after, twigsnap

STORED = Path(__file__).parents[1] / "stored"


def counted():
    roster = Roster.read(DATA)
    rows = ((entry.manifest, entry.session) for entry in roster.entries)
    return sorted(
        (manifest.participant, manifest.session, session.points, session.exclusion)
        for manifest, session in rows
    ), roster.unread


def test_the_id_changes_in_every_name_and_file_and_no_other_byte_does():
    busy_study()
    classroom = DATA / "a/.classroom/x.json"
    before = files()
    done("rename", WHO, "cara9")
    wanted = {
        path.replace(WHO, "cara9"): content and content.replace(WHO.encode(), b"cara9")
        for path, content in before.items()
    }
    assert files() == wanted | {str(classroom): classroom.read_bytes()}
    assert json.loads(classroom.read_text())["names"] == {"k1": "cara9", "k2": "ben"}


@pytest.mark.slow
@pytest.mark.parametrize("new", ["cara9", WHO.upper(), "joined"])
def test_a_kill_at_any_step_miscounts_nothing_and_is_finished_by_another_run(new):
    if new == "cara9":
        busy_study()
    elif new == WHO.upper():
        sat(DATA, WHO)
    else:
        sat(DATA, "joined"), sat(DATA, WHO, 2)
        done("note", "joined", "Had a cold")
        done("exclude", WHO, "--session", 2, "--reason", "Asleep")
    before, _ = counted()
    after = sorted((new if who == WHO else who, *rest) for who, *rest in before)
    for _ in killed_at_each_step("rename", WHO, new):
        sessions, unread = counted()
        assert {*sessions} <= {*before} or {*sessions} <= {*after}
        assert len({*sessions}) == len(sessions)
        assert len(sessions) + len(unread) >= len(before)
        assert all(f"twigsnap rename {WHO} {new}" in why for _, why in unread)
        done("rename", WHO, new)
        assert (counted(), traces(WHO), list(DATA.rglob("*amending*"))) == ((after, ()), [], [])


def test_a_half_renamed_session_is_not_resumed_and_a_newcomer_keeps_the_old_id(monkeypatch):
    stop_after(sat(DATA, "008"), 9)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", _refusing_to_unmark(Path.unlink))
        assert twigsnap("rename", "008", "007")[2].error.actions == ["finish_amendment"]
    with refused("amendment_unfinished"):
        SessionWriter(SessionFolder.of(DATA, "007", 1))
    assert refusal("withdraw", "007", "--yes").kind == "amendment_unfinished"
    sat(DATA, "008", seed=1)
    done("rename", "008", "007")
    assert Roster.read(DATA).table()["participant"].tolist() == ["007", "008"]


def _refusing_to_unmark(unlink):
    def refusing(path, **options):
        if path.name == ".amending":
            raise PermissionError(13, "Access is denied", str(path))
        unlink(path, **options)

    return refusing


@pytest.mark.parametrize("stored", ["format-1", "format-2"])
def test_a_stored_session_gives_the_same_trials_and_resumes(stored):
    whole = SessionFolder.of(STORED / stored, "staircase", 1)
    cut = SessionFolder(shutil.copytree(whole.path, DATA / "sub-staircase/ses-01"))
    stop_after(cut, len(essence(whole)) - 8)
    done("rename", "staircase", "007")
    sit(renamed := SessionFolder.of(DATA, "007", 1))
    assert essence(renamed, "rt_s", "participant") == essence(whole, "rt_s", "participant")
    assert read_manifest(renamed) == read_manifest(whole).model_copy(update={"participant": "007"})


def test_a_trial_that_was_held_in_the_events_is_renamed_too():
    folder = new_session(DATA, short(task="confidence"))
    sit(folder)
    stop_after(folder, 9)
    before = essence(folder, "participant")
    assert len(before) == 10
    done("rename", "007", "008")
    assert essence(SessionFolder.of(DATA, "008", 1), "participant") == before


@pytest.mark.parametrize("saved", [{"sep": ";", "decimal": ","}, {"encoding": "utf-16"}, {}])
def test_a_log_that_a_spreadsheet_saved_is_renamed_in_its_own_form(saved):
    folder = sat(DATA, "001")
    table = pd.read_csv(folder.trials)
    table[["trial", *table.columns.drop("trial")]].to_csv(folder.trials, index=False, **saved)
    before = essence(folder, "participant")
    done("rename", "001", "002")
    assert essence(SessionFolder.of(DATA, "002", 1), "participant") == before


def test_a_list_keeps_its_spelling_of_the_row():
    sat(DATA, "007"), sat(DATA, "0071")
    text = 'age;ID;ort\r\n7; "{}";Köln\r\n007;0071;7\r\n'
    Path("participants.tsv").write_bytes(text.format("sub-007").encode("cp1252"))
    done("rename", "007", "x")
    assert Path("participants.tsv").read_bytes() == text.format("sub-x").encode("cp1252")


def test_a_linked_folder_and_one_that_was_renamed_by_hand_come_right():
    sat(Path.home(), "070", 2)
    sat("data/a", "070").path.parent.rename("data/a/sub-007")
    (DATA / "sub-070").symlink_to(Path.home() / "sub-070")
    done("rename", "070", "007")
    folders = SessionFolder.of(DATA / "a", "007", 1), SessionFolder.of(DATA, "007", 2)
    assert [load_session(folder).manifest.participant for folder in folders] == ["007", "007"]


def test_one_of_two_namesakes_is_given_another_id():
    sat("data/a", "007"), sat("data/b", "007", seed=1)
    assert refusal("rename", "007", "b07").kind == "shared_id"
    done("rename", "007", "b07", "--data", "data/b")
    roster = Roster.read(DATA)
    assert (roster.table()["participant"].tolist(), roster.problems) == (["007", "b07"], ())


def test_an_id_that_may_be_someone_else_s_is_refused():
    sat(DATA, "abc"), sat(DATA, "first"), sat(DATA, "later", 2)
    assert refusal("rename", "first", "abc").facts["cause"] == "same_session"
    assert refusal("rename", "first", "ABC").kind == "id_differs_in_case"
    assert refusal("rename", "first", "../x").kind == "unsafe_id"
    assert refusal("rename", "gone", "abc").kind == "already_renamed"
    slip = refusal("rename", "frist", "x")
    assert (slip.kind, "'first'" in slip) == ("unknown_participant", True)
    with SessionWriter(SessionFolder.of(DATA, "first", 1)):
        assert refusal("rename", "first", "x").kind == "session_in_use"
    Path("participants.tsv").write_text("id\tage\nfirst\t23\nx\t60\n")
    assert refusal("rename", "first", "x").kind == "both_ids_listed"
    done("exclude", "later", "--reason", "Deaf")
    assert refusal("rename", "later", "abc").facts["cause"] == "excluded"


def test_visits_are_joined_only_within_one_group():
    protocol = protocol_of("two-groups", trials=short().trials.model_dump())
    add(DATA, "007", protocol, group="control")
    later = add(DATA, "070", protocol, session=2, group="treatment")
    assert refusal("rename", "070", "007").facts["cause"] == "other_group"
    edit_manifest(later, group="control", replaces="007")
    done("rename", "070", "007")
    manifests = [entry.manifest for entry in Roster.read(DATA).entries]
    assert [
        (manifest.participant, manifest.visit, manifest.replaces) for manifest in manifests
    ] == [
        ("007", "pre", None),
        ("007", "post", None),
    ]
