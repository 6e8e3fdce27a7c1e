"""The desk's page for a table offers fields and buttons, where the terminal names flags."""

import io

import pytest
from bs4 import BeautifulSoup

from tests.tables.support import FILES, with_bias
from twigsnap.web.desk.app import create_desk


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    return create_desk(tmp_path)[0].test_client()


def page_of(reply):
    assert reply.status_code == 200
    return BeautifulSoup(reply.text, "html.parser")


def dropped(client, content, name="t.csv"):
    form = {"table": (io.BytesIO(content), name)}
    return page_of(client.post("/tables", data=form, follow_redirects=True))


def needed(page):
    return [mark.find_parent(id=True)["id"] for mark in page.select(".needed")]


def test_a_doubt_links_to_its_field_and_its_button_settles_it(client):
    page = dropped(
        client, with_bias().rename(columns={"v1": "<i>cue"}).to_csv(index=False).encode()
    )
    doubt = page.select_one("#reading [data-kind=bias_pooled]")
    assert "--" not in doubt.text
    assert not doubt.select("i")
    field, button = doubt.select("a")
    assert [field["href"][1:]] == needed(page) == ["field-condition"]
    page = page_of(client.get(button["href"]))
    assert page.select("#counts")
    assert page.select_one("input[name=ignore]")["value"] == "<i>cue"


def test_a_button_can_choose_the_empty_cell_and_keeps_the_other_fields(client):
    page = dropped(client, b"stim,resp\n1,space\n1,\n0,\n")
    address = page.select_one("button[formaction]")["formaction"]
    page = page_of(client.get(address, query_string={"yes": "space"}))
    page = page_of(client.get(page.select_one("#reading a.button")["href"]))
    assert page.select_one("#command").text.split()[3:6] == ["--yes", "space", "--no="]
    assert page.select("#counts")


def test_a_file_with_several_tables_needs_its_sheet(client):
    page = dropped(client, (FILES / "saved/two.rda").read_bytes(), "two.rda")
    assert "--" not in page.select_one("#reading [data-kind=sheet_needed]").text
    assert needed(page) == ["field-sheet"]
    assert [option["value"] for option in page.select("[name=sheet] option")] == ["", "d", "first"]
