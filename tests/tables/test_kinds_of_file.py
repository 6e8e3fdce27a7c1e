"""One table, as R, SPSS, Octave and LibreOffice saved it; and the limits on each kind of file."""

import gzip
import shutil

import pytest

from analysis import analyze
from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table
from analysis.io import limits
from tests.studies import refused
from tests.tables.support import FILES

SAVED = FILES / "saved"
MEANT = [
    ["Zoë", True, True, 4, 60.5],
    ["Zoë", True, False, 2, 58],
    ["Zoë", False, False, 1, 0],
    ["007", True, True, 3, 61],
    ["007", False, True, 3, 55],
    ["007", False, False, 1, 50],
]
READABLE = {
    **dict.fromkeys(("book.xls", "book.ods", "labelled.sav", "numbered.txt", "tibble.rds")),
    **dict.fromkeys(("workspace.RData", "vectors.mat", "labelled.rds")),
    "two.rda": "d",
    "structs.mat": "trials",
}


def listed(path, **flags):
    trials = read_table(path, Columns(**flags)).trials.fillna({"level": 0})
    return trials[["participant", "is_signal", "said_yes", "rating", "level"]].to_numpy().tolist()


@pytest.mark.parametrize("name", READABLE)
def test_each_kind_gives_the_same_trials(name):
    assert listed(SAVED / name, sheet=READABLE[name]) == MEANT


@pytest.mark.parametrize("name", READABLE)
def test_each_kind_has_the_limit_on_cells(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 30)
    with refused("too_many_cells", limit=30):
        listed(SAVED / name, sheet=READABLE[name])


@pytest.mark.parametrize("name", ["book.ods", "tibble.rds", "workspace.RData", "vectors.mat"])
def test_the_limit_on_size_holds_once_unpacked(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", (SAVED / name).stat().st_size)
    with refused("file_too_large"):
        listed(SAVED / name)


@pytest.mark.parametrize("name", [name for name in READABLE if name != "numbered.txt"])
def test_a_file_that_was_cut_short_gets_a_message(tmp_path, name):
    content = (SAVED / name).read_bytes()
    (tmp_path / name).write_bytes(
        content[: len(content) * 7 // 8 if "sav" in name else len(content) // 2]
    )
    with refused("unreadable_file"):
        listed(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "kind", "facts"),
    [
        ("error.xls", "not_a_number", {"line": 2, "column": "level", "value": "#DIV/0!"}),
        ("error.ods", "not_a_number", {"line": 2, "column": "level", "value": "#DIV/0!"}),
        ("two.rda", "sheet_needed", {"names": ["d", "first"]}),
        ("unequal.mat", "unclear_vectors", {"shapes": {"stimulus": [7], "response": [6]}}),
        ("sequence.rds", "too_many_cells", {"limit": 20000000}),
    ],
)
def test_what_is_not_one_clean_table(name, kind, facts):
    with refused(kind, **facts):
        listed(SAVED / name)


def test_a_flag_takes_an_spss_code_or_its_label():
    by_code, by_label = (
        listed(SAVED / "labelled.sav", where=(f"rating!={value}",)) for value in (4, "Sure old")
    )
    assert by_code == by_label == MEANT[1:]


@pytest.mark.parametrize(
    "text",
    [
        "stim resp level\n1 1 0.5\n0 1 2\n",
        "# stim resp level\n1.000e+00 1.000e+00 5.000e-01\n0.000e+00 1.000e+00 2.000e+00\n",
        "Study 2, by lab 4\r\n\r\n  stim   resp  level \r\n     1      1    0,5 \r\n 0\t1 2\r\n",
    ],
)
def test_spaces_between_cells(tmp_path, text):
    (tmp_path / "t.dat").write_bytes(text.encode())
    trials = read_table(tmp_path / "t.dat").trials
    assert trials[["is_signal", "level"]].to_numpy().tolist() == [[True, 0.5], [False, 2]]


def test_an_empty_cell_between_spaces_is_refused(tmp_path):
    (tmp_path / "t.txt").write_text("stim resp level\n1 1 0\n0   1\n")
    with refused("uneven_spacing", line=3, cells=2):
        read_table(tmp_path / "t.txt")


def test_a_folder_s_second_form_of_the_data_is_not_counted_again(tmp_path):
    shutil.copy(SAVED / "vectors.mat", tmp_path)
    (tmp_path / "README.txt").write_text("About the data")
    assert len(analyze(tmp_path).to_frame("trials")) == 6
    shutil.copy(SAVED / "trials.csv", tmp_path / "all.csv")
    with refused("several_kinds_of_table", files=["vectors.mat"]):
        analyze(tmp_path)
    (tmp_path / "all.csv").rename(tmp_path / "vectors.csv")
    assert len(analyze(tmp_path).to_frame("trials")) == 6


def test_r_s_row_names_may_name_the_people():
    trials = read_table(SAVED / "named-rows.rds", Columns(participant="row name")).trials
    assert trials.groupby("participant")["count"].sum().to_dict() == {"ann": 20, "bob": 40}


def test_a_quotation_mark_after_a_space_does_not_trouble_a_long_csv_file(tmp_path):
    (tmp_path / "t.csv").write_text('stim,resp,screen\n1,1,24 "wide\n' + "0,0,small\n" * 20_000)
    assert len(read_table(tmp_path / "t.csv").trials) == 20_001


@pytest.mark.parametrize("name", [*READABLE, "trials.csv"])
def test_each_kind_may_be_gzipped(tmp_path, name):
    (path := tmp_path / f"{name}.GZ").write_bytes(gzip.compress((SAVED / name).read_bytes()))
    assert listed(path, sheet=READABLE.get(name)) == MEANT
    assert limits.unpacked_name(path) == limits.unpacked_name(tmp_path / name) == tmp_path / name


@pytest.mark.parametrize(
    ("kept", "kind"), [(None, "file_too_large"), (30, "unreadable_file"), (3, "unreadable_file")]
)
def test_a_gzipped_table_that_is_too_large_or_cut_short(tmp_path, monkeypatch, kept, kind):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50_000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"stim,resp\n" + b"1,1\n" * 20_000)[:kept])
    with refused(kind):
        listed(tmp_path / "t.csv.gz")
