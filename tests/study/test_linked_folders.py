"""Exports, lost sessions and other labs' logs are found behind symbolic links too."""

from analysis.export import export_data
from tests.studies import add, stop_after
from tests.study.forms import sample_of, warnings


def ids(folder):
    return [row.id for row in sample_of(folder).data.participants]


def test_a_linked_export_is_read_and_what_cannot_be_read_is_named(tmp_path):
    data = tmp_path / "data"
    add(data, "a")
    add(tmp_path / "other", "b")
    export_data(tmp_path / "other", "bids", tmp_path / "export")
    add(tmp_path / "booth", "c").manifest.unlink()
    for name in ("export", "booth", "unplugged"):
        (data / name).symlink_to(tmp_path / name)
    assert ids(data) == ["a", "b"]
    assert "booth/sub-c/ses-01" in warnings(data)["lost_manifest"]
    assert warnings(data)["broken_link"].facts["path"] == "unplugged"


def test_another_lab_s_linked_folder_is_read(tmp_path):
    for name, folder in (("01", tmp_path / "bids/sub-01/beh"), ("02", tmp_path / "elsewhere")):
        folder.mkdir(parents=True)
        rows = "stimulus\tresponse\n" + "1\t1\n0\t0\n" * (9 + int(name))
        (folder / f"sub-{name}_task-tone_beh.tsv").write_text(rows)
    (tmp_path / "bids/sub-02").mkdir()
    (tmp_path / "bids/sub-02/beh").symlink_to(tmp_path / "elsewhere")
    assert ids(tmp_path / "bids") == ["sub-01", "sub-02"]


def test_another_booth_s_false_start_does_not_stop_an_export(tmp_path):
    stop_after(add(tmp_path / "data/1", "007", seed=1), 0)
    add(tmp_path / "data/2", "007", seed=2)
    exported = export_data(tmp_path / "data", "bids", tmp_path / "bids")
    assert (exported.count, "1/sub-007" in exported.warnings[0]) == (1, True)
    assert [session.manifest.seed for session in sample_of(tmp_path / "bids").sessions] == [2]
