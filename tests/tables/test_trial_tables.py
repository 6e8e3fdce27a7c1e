"""Other people's trial tables: the right counts, or a message."""

import re
from collections import Counter

import openpyxl
import pandas as pd
import pytest

from analysis.importers.foreign import Columns, read_table, read_tables
from analysis.io import limits
from analysis.io.writing import table_bytes
from experiment.errors import TwigsnapError
from tests.reference import REFERENCE, needs_reference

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
    found = Counter(zip(trials["is_signal"], trials["said_yes"], strict=True))
    return [found[signal, yes] for signal in (True, False) for yes in (True, False)]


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
    with pytest.raises(TwigsnapError, match=r"Day 1, Day 1 Copy. Name one with --sheet"):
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
    with pytest.raises(TwigsnapError, match=r"--where prac\.thisN="):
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
    notes = " ".join(read("who,stim,resp\na,1,y\nb,1,n\nb,,n\n").notes)
    assert "one person" in notes
    assert "no noise trials" in notes


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("a,b\nx,y\nz,w\n", {}, "plainly the stimulus (--stimulus), or the answer"),
        ("a,b,c\nsignal,yes,hit\n", {}, "  a  'signal'\n  b  'yes'\n  c  'hit'"),
        ("stim,resp\n1,1\n2,2\n", {}, "has '1', '2'. Say which is the signal with --signal"),
        ("stim,resp\ntarget,y\nNone,n\n", {}, "has 'target', 'none'. Say which is the signal"),
        ("stim,resp\na,y\nb,n\n", {"signal": "c"}, "Say which is the signal"),
        ("stim,resp\n1,y\n0,n\n2,n\n", {}, "more than two values: '1', '0', '2'"),
        ("stim,resp\n1,f\n0,j\n", {}, "has 'f', 'j'. Say which means yes with --yes"),
        ("stim,resp\n1,f\n0,j\n", {"no": "k"}, "only a yes and a no"),
        ("stim,resp\n1,1\n0,0\n", {"signal": "0"}, "Say which means yes"),
        ("stim,resp\n1,j\n0,f\n0,k\n", {"yes": "j"}, "'j', 'f', 'k', but only a yes and a no"),
        ("stim,resp\n1,space\n0,\n", {"yes": "space"}, "If no key press means no, give --no"),
        ("stim,resp,answer\n1,1,1\n", {}, "could each be the response. Name one with --response"),
        ("stim,resp,Resp\n1,1,1\n", {"response": "RESP"}, "two columns called"),
        ("stim,resp\n1,1\n", {"condition": "rsep"}, "no column 'rsep' (--condition). Did you"),
        ("stim,resp\n1,1\n", {"where": ("stim=3",)}, "leaves no rows"),
        ("stim,resp\n1,1\n", {"where": ("stim>3",)}, "--where takes COLUMN=VALUE"),
        ("stim,resp,level\n1,1,60,5\n", {}, "line 2: there are more cells than column names"),
        ("stim;resp;level\n1;1;1,250\n", {}, "line 2, column level: '1,250' could be thousands"),
        ("stim,resp,level\n1,1,5\n0,0,#REF!\n", {}, "line 3, column level: '#REF!' is not a"),
        ('stim,resp,x\n1,1,"a\n0,0,b\n0,0,c\n', {}, "line 2: a quotation mark is left open"),
        ("stim,resp,rating\n1,y,1\n1,y,2\n0,n,1\n0,n,2\n", {}, "confidence in the answer"),
        ("stim,resp,n\n1,y,40\n1,n,10\n0,y,5\n0,n,45\n", {}, "a row may stand for many trials"),
        ("subject,stim,resp\na,1,1\n,0,0\n", {}, "line 3: subject is empty"),
        ("stim,resp\n", {}, "no rows"),
        ("", {}, "is empty"),
    ],
)
def test_what_is_ambiguous_gets_a_message(read, caplog, text, flags, message):
    with pytest.raises(TwigsnapError, match=re.escape(message)):
        read(text, **flags)
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0", "not a readable workbook.*no password"),
        (b"PK\x03\x04x", "not a readable"),
        (b"\x89P\0", "not a"),
    ],
)
def test_files_that_are_not_tables(tmp_path, content, message):
    (tmp_path / "t.xlsx").write_bytes(content)
    with pytest.raises(TwigsnapError, match=message):
        read_table(tmp_path / "t.xlsx")


def test_the_size_limits(tmp_path, read, monkeypatch):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(100_000_001)
    with pytest.raises(TwigsnapError, match="over 100 MB"):
        read_table(tmp_path / "large.csv")
    monkeypatch.setattr(limits, "MAX_CELLS", 29)
    with pytest.raises(TwigsnapError, match="over 29 cells"):
        read(CLEAN)


def test_several_files(tmp_path):
    ann, bob, copy = (tmp_path / f"{name}.csv" for name in ("ann", "bob", "copy"))
    for path, answer in ((ann, 1), (bob, 0), (copy, 0)):
        path.write_text(f"stim,resp\n1,{answer}\n")
    assert read_tables([ann, bob, ann]).trials["participant"].tolist() == ["ann", "bob"]
    with pytest.raises(TwigsnapError, match="is a copy of"):
        read_tables([bob, copy])


def test_written_names_never_run_as_formulas(tmp_path):
    names = ["=1+1", " @A1", "+x", "-x", 'Zoë, "Z"']
    (tmp_path / "out.csv").write_bytes(table_bytes(pd.DataFrame({"=name": names, "c": -0.5})))
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf'=name,c\r\n'=1+1,-0.5")
    back = pd.read_csv(tmp_path / "out.csv")["'=name"].tolist()
    assert back == ["'=1+1", "' @A1", "'+x", "'-x", 'Zoë, "Z"']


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
