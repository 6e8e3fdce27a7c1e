"""The desk in a study where much is wrong: each message has its remedy, and none names a flag."""

import json
import sys

import pytest

from experiment.booth import holds
from experiment.protocol.loading import load_materials
from experiment.session.amendment import Amendment
from tests.booth.desk import COMMAND_OR_FLAG, at_desk, click, is_told, picture
from tests.pages.test_desk import Served
from tests.studies import BRIEF, add, disguise_as_real, protocol_of, stop_after, twigsnap
from twigsnap.web import commands
from twigsnap.web.desk.app import create_desk

pytestmark = pytest.mark.xdist_group("desk")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """001 has stopped half way, two people are 002, 030 is half renamed, and 004 is damaged."""
    study = tmp_path_factory.mktemp("troubled") / "study"
    study.mkdir()
    (study / "config.yaml").write_text(f"visits: [pre, post]\ntrials: {BRIEF}")
    protocol, data = load_materials(study / "config.yaml").protocol, study / "data"
    stop_after(disguise_as_real(add(data, "001", protocol)), 9)
    for seed, booth in enumerate(("a", "b")):
        disguise_as_real(add(data / booth, "002", protocol, seed=seed))
    Amendment("rename 030 003", data).mark(disguise_as_real(add(data, "030", protocol)))
    add(data, "004", protocol).manifest.write_text("{")
    disguise_as_real(add(data, "005", protocol_of("quick")))
    with Served(study) as served:
        yield served


@pytest.fixture
def page(browser, desk):
    with at_desk(browser) as opened:
        opened.goto(desk.address)
        yield opened


def names_no_flag(page, name):
    picture(page, f"trouble-{name}")
    assert not COMMAND_OR_FLAG.findall(page.locator("main").text_content()), name


def test_no_page_names_a_flag_or_a_command(page, desk):
    for name in ("run", "protocol", "people"):
        page.goto(desk.address + name)
        names_no_flag(page, name)
    click(page, "Booth")
    click(page, "Check the booth")
    page.locator(".checks .failure").first.wait_for()
    names_no_flag(page, "booth")
    click(page, "Results")
    click(page, "Make the report")
    page.locator(".message[data-kind]").first.wait_for()
    names_no_flag(page, "results")


def test_a_remedy_s_link_leads_to_the_control_that_mends_it(page, desk):
    for kind, target in {"uncalibrated": "booth#calibration", "shared_id": "people#rename"}.items():
        page.goto(desk.address)
        is_told(page, kind).get_by_role("link").click()
        page.wait_for_url(desk.address + target)
        assert page.locator(":target").count() == 1
    page.goto(desk.address)
    page.get_by_label("ID", exact=True).fill("002")
    page.get_by_label("Visit", exact=False).first.select_option("pre")
    told = is_told(page, "visit_already_sat", "#offer")
    names_no_flag(page, "visit")
    told.locator('[href*="people"]').click()
    assert page.get_by_label("Who").input_value() == "002/1"


def test_a_button_within_the_start_form_resumes_and_the_sitting_s_error_is_shown(page):
    page.get_by_label("ID", exact=True).fill("001")
    page.get_by_label("Visit", exact=False).first.select_option("pre")
    told = is_told(page, "visit_unfinished", "#offer")
    names_no_flag(page, "unfinished")
    told.get_by_role("button").click()
    # Only `run --resume` refuses it so: this session's listener was a model.
    is_told(page, "session_simulated")
    names_no_flag(page, "sitting")


@pytest.mark.parametrize("form", [("results", {}), ("run", {"id": "002"})])
def test_a_command_that_dies_without_a_message_is_still_reported(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(holds, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(commands, "TWIGSNAP", (sys.executable, "-c", "exit('<driver> fault')"))
    twigsnap("init", ".")
    app, _ = create_desk(tmp_path)
    path, fields = form
    shown = app.test_client().post(path, data=fields, follow_redirects=True).text
    assert 'data-kind="died"' in shown
    assert "&lt;driver&gt; fault" in shown


def test_a_warning_about_other_protocols_has_a_button_that_pools_them(browser, tmp_path):
    twigsnap("init", tmp_path, "--preset", "quick")
    for name, feedback in {"001": "trial", "002": "off"}.items():
        disguise_as_real(add(tmp_path / "data", name, protocol_of("quick", feedback=feedback)))

    def in_sample():
        people = json.loads((tmp_path / "results/results.json").read_text("utf-8"))["participants"]
        return sum(person["in_sample"] for person in people)

    with Served(tmp_path) as desk, at_desk(browser) as page:
        page.set_default_timeout(120_000)
        page.goto(desk.address + "results")
        click(page, "Make the report")
        pool = page.locator(".message button")
        pool.wait_for()
        names_no_flag(page, "pool")
        assert in_sample() == 1
        with page.expect_navigation():
            pool.click()
        assert in_sample() == 2
