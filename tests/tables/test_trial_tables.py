"""Other people's trial tables: the right counts, or a message."""

import re
from collections import Counter

import openpyxl
import pandas as pd
import pytest

from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table, read_tables
from analysis.io import limits
from analysis.io.writing import statistics_table_bytes, table_bytes
from tests.reference import REFERENCE, needs_reference
from tests.studies import kinds, refused

CLEAN = """\
participant,condition,stimulus,response,level
007,jumpy,signal,yes,60.125
007,jumpy,noise,yes,-1.5
007,hungry,signal,no,58
Zoë,hungry,noise,no,49.75
Zoë,hungry,noise,,50
"""
HEADER, BODY = CLEAN.split("\n", 1)
MEANT = [
    ("007", "jumpy", True, True, 60.125),
    ("007", "jumpy", False, True, -1.5),
    ("007", "hungry", True, False, 58),
    ("Zoë", "hungry", False, False, 49.75),
]


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **flags):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv", Columns(**flags))

    return read_text


def listed(table):
    names = ["participant", "condition", "is_signal", "said_yes", "level"]
    return list(table.trials[names].itertuples(index=False, name=None))


def outcomes(trials):
    """Hits, misses, false alarms and correct rejections."""
    tally = Counter(zip(trials["is_signal"], trials["said_yes"], strict=True))
    return [tally[signal, yes] for signal in (True, False) for yes in (True, False)]


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "old Mac lines": CLEAN.replace("\n", "\r").rstrip(),
    "case": HEADER.upper() + "\n" + BODY.replace("signal,no", "Signal,NO"),
    "spaces": CLEAN.replace(",", " , ").replace("yes", "yes\xa0"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "title and note": f"Study 2, by lab 4\nParticipant:,007\n\n{CLEAN}\nExported in May\n",
    "joined": CLEAN.replace("Zoë,", f"\ufeff{HEADER}\nZoë,", 1),
    "joined in another order": CLEAN.split("Zoë")[0]
    + "level,response,stimulus,condition,participant\n49.75,no,noise,hungry,Zoë\n50,,noise,a,b\n",
    "ones and zeros": re.sub(",(noise|no),", ",0,", CLEAN.replace("signal", "1.0"))
    .replace(",no,", ",0,")
    .replace("yes", "TRUE"),
}


@pytest.mark.parametrize("form", SAVED)
def test_as_people_save_it(read, form):
    table = read(SAVED[form])
    assert listed(table) == MEANT
    assert table.left_out["no answer"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_excel_s_encodings(read, encoding):
    assert listed(read(CLEAN.replace("\n", "\r\n"), encoding)) == MEANT


def test_every_row_is_read_or_accounted_for(read):
    table = read(f"Title\n{CLEAN}\n{HEADER}\nEnd\n007,jumpy,NA,yes,3\n")
    reasons = ["above the header", "empty", "a repeated header", "not a trial", "no stimulus"]
    assert table.left_out == dict.fromkeys([*reasons, "no answer"], 1)


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["What the columns mean"])
    sheet = book.create_sheet("Day 1")
    for row in (["Study 2"], [], HEADER.split(","), *MEANT):
        sheet.append(row)
    book.save(path)
    assert listed(read_table(path)) == MEANT
    book.copy_worksheet(sheet).delete_rows(4)
    book.save(path)
    with refused("sheet_needed", names=["Day 1", "Day 1 Copy"]):
        read_table(path)
    assert listed(read_table(path, Columns(sheet="day 1 copy"))) == MEANT[1:]


def test_a_data_frame():
    assert listed(read_table(pd.DataFrame(MEANT, columns=HEADER.split(",")))) == MEANT


def test_builder_output(read):
    text = (
        "\ufeffkind,intro.keys,resp.keys,prac.thisN,participant,\n,space,,,,\n"
        "A,,['y'],0,,\nA,,['y'],,,\nA,,\"['y', 'y']\",,,\nB,,['n'],,,\nB,,None,,,\nB,,[],,,\n"
    )
    flags = {"stimulus": "kind", "signal": "a", "response": "resp.keys"}
    with refused("practice_pooled", tests=["prac.thisN="]):
        read(text, **flags)
    assert outcomes(read(text, **flags, where="prac.thisN=").trials) == [2, 0, 0, 1]
    table = read(text, **flags, ignore="prac.thisN")
    assert outcomes(table.trials) == [3, 0, 0, 1]
    assert table.left_out == {"not a trial": 1, "no answer": 2}


@pytest.mark.parametrize(
    ("text", "flags", "counts"),
    [
        ("stim,resp,outcome\nsignal,noise,miss\nnoise,noise,cr\n", {}, [0, 1, 0, 1]),
        (
            "a,b,c\nsignal,noise,miss\nnoise,noise,cr\n",
            {"stimulus": "a", "response": "b"},
            [0, 1, 0, 1],
        ),
        ("stim,resp\n1,f\n0,j\n0,j\n", {"no": "F"}, [0, 1, 2, 0]),
        ("stim,resp\n1,1\n0,0\n0,0\n", {"no": "1"}, [0, 1, 2, 0]),
        ("stim,resp\n1,space\n1,\n0,\n", {"yes": "space", "no": ""}, [1, 1, 0, 1]),
        ("stim,resp\n1,j\n1,\n0,j\n", {"yes": "j", "no": "f"}, [1, 0, 1, 0]),
        ("stim,resp\n1,y\n0,n\n0,q\n", {"where": ("resp!=Q",)}, [1, 0, 0, 1]),
        ("stim,resp,level\n1,y,easy\n0,n,hard\n", {}, [1, 0, 0, 1]),
    ],
)
def test_codings(read, text, flags, counts):
    assert outcomes(read(text, **flags).trials) == counts


def test_a_score_beside_answers_is_not_a_level(read):
    assert read("stim,resp,score\n1,y,10\n0,n,20\n").trials["level"].isna().all()
    assert read("stim,score\n1,10\n0,20\n").trials["level"].tolist() == [10, 20]


def test_ratings_start_from_one(read):
    assert read("stim,rating\n1,2\n0,-2\n0,0\n1,\n").trials["rating"].tolist() == [5, 1, 3]


def test_one_name_in_two_spellings_is_one_person(read):
    trials = read("subject,stim,resp\nZoë,1,1\nZOE\u0308,0,0\n007,1,1\n7,1,1\n").trials
    assert trials["participant"].tolist() == ["Zoë", "Zoë", "007", "7"]


def test_pooling_and_a_missing_class_are_noted(read):
    notes = read("who,stim,resp\na,1,y\nb,1,n\nb,,n\n").notes
    assert {"table_is_one_person", "class_absent"} <= set(kinds(notes))


@pytest.mark.parametrize(
    ("text", "flags", "kind", "facts"),
    [
        ("a,b\nx,y\nz,w\n", {}, "columns_unknown", {}),
        (
            "a,b,c\nsignal,yes,hit\n",
            {},
            "columns_unknown",
            {"column_values": {"a": "'signal'", "b": "'yes'", "c": "'hit'"}},
        ),
        ("stim,resp\n1,1\n2,2\n", {}, "signal_unknown", {"values": ["1", "2"]}),
        ("stim,resp\ntarget,y\nNone,n\n", {}, "signal_unknown", {"values": ["target", "none"]}),
        ("stim,resp\na,y\nb,n\n", {"signal": "c"}, "signal_unknown", {}),
        ("stim,resp\n1,y\n0,n\n2,n\n", {}, "many_stimuli", {"count": 3}),
        ("stim,resp\n1,f\n0,j\n", {}, "yes_unknown", {"values": ["f", "j"]}),
        ("stim,resp\n1,f\n0,j\n", {"no": "k"}, "many_answers", {}),
        ("stim,resp\n1,1\n0,0\n", {"signal": "0"}, "yes_unknown", {}),
        ("stim,resp\n1,j\n0,f\n0,k\n", {"yes": "j"}, "many_answers", {"values": ["j", "f", "k"]}),
        ("stim,resp\n1,space\n0,\n", {"yes": "space"}, "no_unknown", {}),
        ("stim,resp,answer\n1,1,1\n", {}, "several_candidates", {"part": "response"}),
        ("stim,resp,Resp\n1,1,1\n", {"response": "RESP"}, "duplicate_column", {}),
        ("stim,resp\n1,1\n", {"condition": "rsep"}, "no_such_column", {"column": "rsep"}),
        ("stim,resp\n1,1\n", {"where": ("stim=3",)}, "no_rows_chosen", {}),
        ("stim,resp\n1,1\n", {"where": ("stim>3",)}, "bad_where", {}),
        ("stim,resp,level\n1,1,60,5\n", {}, "too_many_cells_on_line", {"line": 2}),
        (
            "stim;resp;level\n1;1;1,250\n",
            {},
            "thousands_or_decimals",
            {"line": 2, "column": "level", "value": "1,250"},
        ),
        (
            "stim,resp,level\n1,1,5\n0,0,#REF!\n",
            {},
            "not_a_number",
            {"line": 3, "column": "level", "value": "#REF!"},
        ),
        ('stim,resp,x\n1,1,"a\n0,0,b\n0,0,c\n', {}, "open_quote", {"line": 2}),
        ("stim,resp,rating\n1,y,1\n1,y,2\n0,n,1\n0,n,2\n", {}, "rating_is_confidence", {}),
        ("stim,resp,n\n1,y,40\n1,n,10\n0,y,5\n0,n,45\n", {}, "may_be_tally", {"column": "n"}),
        ("subject,stim,resp\na,1,1\n,0,0\n", {}, "empty_cell", {"line": 3, "column": "subject"}),
        ("stim,resp\n", {}, "no_rows", {}),
        ("", {}, "empty_file", {}),
    ],
)
def test_what_is_ambiguous_gets_a_message(read, caplog, text, flags, kind, facts):
    with refused(kind, **facts) as caught:
        read(text, **flags)
    assert str(caught.value) == caught.value.message
    # The desk shows the problem, and has fields in place of flags.
    assert "--" not in caught.value.message.problem or kind == "bad_where"
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\xd0\xcf\x11\xe0", "unreadable_file"),
        (b"PK\x03\x04x", "unreadable_file"),
        (b"\x89P\0", "not_a_table"),
    ],
)
def test_files_that_are_not_tables(tmp_path, content, kind):
    (tmp_path / "t.xlsx").write_bytes(content)
    with refused(kind):
        read_table(tmp_path / "t.xlsx")


def test_the_size_limits(tmp_path, read, monkeypatch):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(100_000_001)
    with refused("file_too_large", limit_mb=100):
        read_table(tmp_path / "large.csv")
    monkeypatch.setattr(limits, "MAX_CELLS", 29)
    with refused("too_many_cells", limit=29):
        read(CLEAN)


def test_several_files(tmp_path):
    ann, bob, copy = (tmp_path / f"{name}.csv" for name in ("ann", "bob", "copy"))
    for path, answer in ((ann, 1), (bob, 0), (copy, 0)):
        path.write_text(f"stim,resp\n1,{answer}\n")
    assert read_tables([ann, bob, ann]).trials["participant"].tolist() == ["ann", "bob"]
    with refused("copied_file"):
        read_tables([bob, copy])


def test_written_names_never_run_as_formulas(tmp_path):
    names = ["=1+1", " @A1", "+x", "-x", 'Zoë, "Z"']
    (tmp_path / "out.csv").write_bytes(table_bytes(pd.DataFrame({"=name": names, "c": -0.5})))
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf'=name,c\r\n'=1+1,-0.5")
    back = pd.read_csv(tmp_path / "out.csv")["'=name"].tolist()
    assert back == ["'=1+1", "' @A1", "'+x", "'-x", 'Zoë, "Z"']


def test_a_table_is_written_as_pandas_would_write_it():
    numbers = [0.0, -0.0, 1e-5, 1e16, 0.1 + 0.2, float("inf"), None]
    frame = pd.DataFrame(
        {
            "a, b": ["x", 'say "y"', "a,b", "two\nlines", "", " z", None],
            "float": pd.Series(numbers, dtype=float),
            "single": pd.Series(numbers, dtype="float32").abs(),
            "whole": pd.Series([1, 2, -3, 1, 0, 2**60, None], dtype="Int64"),
        }
    )
    for part in (frame, frame[["float"]], frame[:0]):
        written = part.to_csv(index=False, lineterminator="\r\n")
        assert statistics_table_bytes(part).decode() == written
    mixed = frame.drop(columns="single").assign(mixed=[1, 1.0, True, "1", 2.5, (1, 2), None])
    for part in (mixed, mixed[["float"]], mixed[:0], pd.DataFrame()):
        written = part.to_csv(index=False, lineterminator="\r\n")
        assert table_bytes(part) == written.encode("utf-8-sig")


@needs_reference
def test_the_raw_go_no_go_export():
    flags = Columns(stimulus="corrAns", signal="space", response="trialResp.keys", yes="space")
    table = read_table(REFERENCE / "exports/psychopy2020_gonogo_None.csv", flags)
    assert outcomes(table.trials) == [20, 0, 0, 20]


@needs_reference
def test_the_raw_export_that_excel_saved():
    flags = Columns(
        stimulus="direction",
        signal="right",
        response="dots_keyboard_response.keys",
        yes="j",
        condition="cue",
        where=("main_blocks_loop.thisRepN!=",),
    )
    table = read_table(REFERENCE / "exports/psychopy3_prior_cue_excel_mangled.csv", flags)
    assert {cue: outcomes(trials) for cue, trials in table.trials.groupby("condition")} == {
        "left": [5, 3, 2, 29],
        "none": [34, 6, 8, 32],
        "right": [30, 2, 0, 7],
    }
    assert table.left_out["no answer"] == 2
