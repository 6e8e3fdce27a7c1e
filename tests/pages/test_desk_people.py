"""Renaming and withdrawing at the desk, in Chromium."""

import pytest

from analysis.progress.roster import Roster
from experiment.session.amendment import Amendment
from tests.amending.support import sat
from tests.booth.desk import at_desk, click, is_told, picture, sees
from tests.browser import PHONE, scrolls_sideways
from tests.pages.test_desk import Served
from tests.studies import twigsnap

pytestmark = pytest.mark.xdist_group("desk")


def ids(data):
    return sorted(entry.manifest.participant for entry in Roster.read(data).entries)


def test_a_namesake_is_renamed_and_a_person_is_withdrawn_after_seeing_the_list(browser, tmp_path):
    study, data = tmp_path / "study", tmp_path / "study/data"
    twigsnap("init", study)
    sat(data / "a", "007"), sat(data / "b", "007", seed=1)
    Amendment("rename 080 008", data).mark(sat(data / "a", "080"))
    (study / "participants.tsv").write_text("participant_id\tage\nsub-080\t23\n")
    twigsnap("note", "007", "Had a <b>cold</b>", "--data", data / "a")
    with Served(study) as desk, at_desk(browser) as page:
        page.goto(desk.address + "people")
        sees(page, "Had a <b>cold</b>", "#roster")
        picture(page, "people-merged")
        assert page.locator("#payments .tag").all_inner_texts() == ["data/a", "data/b"]
        click(page, "Finish changing 080 to 008")
        sees(page, "080 is now 008", ".message.done")
        for folder, outcome in (
            ("Any", ".error[data-kind=shared_id]"),
            ("data/b", ".message.done"),
        ):
            form = page.locator("form", has_text="The right ID")
            form.get_by_label("The ID as typed").select_option("007")
            form.get_by_label("In the folder").select_option(label=folder)
            form.get_by_label("The right ID").fill("b07")
            click(page, "Change the ID")
            page.locator(outcome).wait_for()
        picture(page, "people-renamed")
        assert ids(data) == ["007", "008", "b07"]

        twigsnap("status", "--data", data, "--csv", study / "payments.csv")
        page.get_by_label("The person's ID").select_option("008")
        click(page, "Show what would go")
        sees(page, "payments.csv", "[data-kind=copy_left]")
        picture(page, "withdraw")
        shown = page.locator("#changes li").all_inner_texts()
        assert shown[-1] == "Delete the folder data/a/sub-008"
        sat(data / "b", "008", 2)
        click(page, "Withdraw 008 for good")
        is_told(page, "plan_changed")
        sees(page, "data/b/sub-008/ses-02", "#changes")
        page.set_viewport_size(PHONE["viewport"])
        assert not scrolls_sideways(page)
        click(page, "Withdraw 008 for good")
        sees(page, "008 is withdrawn", ".message.done")
    assert ids(data) == ["007", "b07"]
    assert (study / "participants.tsv").read_text() == "participant_id\tage\n"
