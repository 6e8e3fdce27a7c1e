import pytest

from tests.studies import add, protocol_of

COUNTS = "condition,hit,miss,fa,cr\nlax,44,4,20,28\nstrict,27,21,3,45\n"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """The current folder, with one session, one table of counts, and no browser to open."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("twigsnap.commands.first_steps.open_page", lambda path: None)
    monkeypatch.setattr("twigsnap.commands.first_steps._LISTENERS", 1)
    add(tmp_path / "data", "007", protocol_of("quick"))
    (tmp_path / "counts.csv").write_text(COUNTS)
    return tmp_path
