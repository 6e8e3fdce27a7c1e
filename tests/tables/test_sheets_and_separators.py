"""Formulas and far cells in workbooks, and what parts the cells of text."""

import zipfile
from pathlib import Path

import openpyxl
import pytest

from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table
from analysis.io.delimited import _delimiter
from analysis.io.text_table import parse_text_table, read_text_table
from tests.studies import refused
from tests.tables.support import FILES

SAVED = FILES / "saved"
NAMES = ("stimulus", "response")
ONE = '<t:table-cell o:value-type="float" o:value="1"/>'


def text(words):
    return f'<t:table-cell o:value-type="string"><x:p>{words}</x:p></t:table-cell>'


def gap(columns):
    return f'<t:table-cell t:number-columns-repeated="{columns}"/>'


def row(cells, times=1):
    return f'<t:table-row t:number-rows-repeated="{times}">{cells}</t:table-row>'


@pytest.fixture
def ods(tmp_path):
    def saved(*rows):
        spaces = " ".join(
            f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for short, name in {"o": "office", "t": "table", "x": "text"}.items()
        )
        body = row("".join(map(text, NAMES))) + "".join(rows)
        with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr(
                "content.xml", f'<o:body {spaces}><t:table t:name="A">{body}</t:table></o:body>'
            )
        return read_text_table(tmp_path / "t.ods", expected=NAMES)

    return saved


@pytest.mark.parametrize("name", ["computed.xlsx", "computed.ods", "computed.xls"])
def test_a_computed_formula_gives_its_value_even_if_empty(name):
    assert read_text_table(SAVED / name).frame["response"].tolist() == ["1", "0", "1", "", "0", "1"]


@pytest.mark.parametrize("name", ["xlsxwriter.xlsx", "xlwt.xls"])
def test_a_placeholder_is_not_a_formula_s_value(name):
    with refused("uncomputed_formula", column="response"):
        read_table(SAVED / name)


@pytest.mark.parametrize("cell", ["A3", "B3", "B1", "D3"])
def test_a_formula_with_no_value_matters_only_where_it_would_be_read(tmp_path, cell):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for cells in ((*NAMES, "right", "id"), (1, 1, "=1", 7), (0, 0, "=1", 7), (None, "=SUM(B2:B3)")):
        book.active.append(cells)
    book.create_sheet("Sums").append(["=1+1"])
    book.save(path)
    assert read_table(path).trials["said_yes"].tolist() == [True, False]
    book.active[cell] = "=A2"
    book.save(path)
    with refused("uncomputed_formula"):
        read_table(path, Columns(sheet="Sheet"))


def test_a_formula_with_no_value_in_an_ods_file(ods):
    table = ods(row(ONE * 2, 2), row(ONE + '<t:table-cell t:formula="of:=1"/>'))
    with refused("uncomputed_formula"):
        table.numbers("response")


@pytest.mark.parametrize(
    "header",
    [
        "stimulus\tresponse\trt (s, from onset, raw, x)",
        "stimulus response rt[1,2]",
        "stimulus,response,rt;;;;;",
        '"stimulus\n";response;"r\nt"',
    ],
)
def test_other_marks_in_the_header_do_not_hide_the_separator(header):
    mark = header.partition("response")[0][-1]
    content = f"{header}\n" + f"1{mark}0{mark}5\n" * 3
    table = parse_text_table(content.encode(), Path("t.csv"), expected=NAMES)
    assert table.frame["response"].tolist() == ["0"] * 3


@pytest.mark.parametrize(
    ("last", "kind", "facts"),
    [
        (row(gap(16_383) + ONE), "stray_cell", {"cell": "XFD4"}),
        (row(gap(9), 1_000_000) + row(gap(16_383) + ONE), "stray_cell", {"cell": "XFD1000004"}),
        (row(ONE * 30, 1_000_000), "too_many_cells", {}),
    ],
    ids=["right", "corner", "repeated"],
)
def test_what_an_ods_file_is_refused_for(ods, last, kind, facts):
    with refused(kind, **facts):
        ods(row(ONE * 2, 2), last)


def test_a_note_far_down_an_ods_file_takes_one_row(ods):
    note = text("seen<x:s/>by me").replace(
        "<x:p>", "<o:annotation><x:p>Hi</x:p></o:annotation><x:p>"
    )
    table = ods(row(ONE * 2 + gap(16_382), 2), row(gap(16_384), 10**9), row(gap(2) + note))
    assert table.frame.T.to_numpy().tolist() == [["1", "1", ""]] * 2 + [["", "", "seen by me"]]
    assert (table.frame.index[-1], table.left_out) == (10**9 + 4, {"empty": 10**9})


@pytest.mark.parametrize("mark", ",;\t| ")
@pytest.mark.parametrize(
    "title", ["", "Study 2, by lab 4; room 3\n", "The stimulus and response of each subject\n"]
)
@pytest.mark.parametrize("names", [(*NAMES, "x", "y"), ("lax_hit", "lax_fa", '"a, b; c"', "y")])
def test_titles_and_quoted_marks_do_not_hide_the_separator(mark, title, names):
    lines = [names, *[("1", "0", "\"['a', 'b|c'; 'd']\"", '"0,5"')] * 3]
    content = title + "".join(mark.join(line) + "\n" for line in lines)
    assert _delimiter(content, {*NAMES, "subject"}) == mark


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("participant id\nsub-1\nsub-2\n", ["participant id"]),
        ("stimulus;response;RT, ms\n1;0;0,5\n", [*NAMES, "RT, ms"]),
        ("stimulus\tresponse\n1\t[1, 2, 3]\n0\t[4, 5, 6]\n", [*NAMES]),
        ("stimulus response\nold\tyes\nnew\tno\n", [*NAMES]),
        ("id\nsub 1\nsub 2\n", ["id"]),
        ("stimulus,response\n", [*NAMES]),
    ],
)
def test_the_header_decides_the_separator(content, names):
    assert list(parse_text_table(content.encode(), Path("t.txt"), expected=NAMES).frame) == names


def test_a_binary_file_gets_one_message(caplog):
    with refused("not_a_table"):
        parse_text_table(bytes(range(256)) * 9, Path("t.csv"))
    assert not caplog.text
