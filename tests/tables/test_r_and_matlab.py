"""R and MATLAB files that hold more than one clean table."""

import numpy as np
import pytest
from scipy.io import savemat

from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table
from analysis.importers.tables.vocabulary import likely_names
from analysis.io.text_table import read_text_table
from tests.studies import refused
from tests.tables.support import FILES

SAVED = FILES / "saved"
ANN = {"stimulus": [1, 0, 1], "response": [1, 0, 0]}
BOB = {"stimulus": [0, 1], "response": [1, 1]}
BOTH = {"stimulus": "1 0 1 0 1", "response": "1 0 0 1 1"}


def cells(path, sheet=None, **flags):
    return read_text_table(path, expected=likely_names(Columns(**flags)), sheet=sheet)


def columns(table):
    """Return each column as one text, with _ for an empty cell."""
    return {name: " ".join(cell or "_" for cell in values) for name, values in table.frame.items()}


def struct_array(*structs):
    return np.array(
        [tuple(struct.values()) for struct in structs], [(key, object) for key in structs[0]]
    )


def cell_array(*values):
    array = np.empty(len(values), object)
    for at, value in enumerate(values):
        array[at] = value
    return array


def each_trial(vectors, **more):
    rows = zip(*vectors.values(), strict=True)
    return struct_array(*(dict(zip(vectors, row, strict=True)) | more for row in rows))


@pytest.fixture
def mat(tmp_path):
    def saved(variables, sheet=None, **flags):
        savemat(tmp_path / "t.mat", variables)
        return cells(tmp_path / "t.mat", sheet, **flags)

    return saved


@pytest.mark.parametrize(
    ("name", "flags", "meant"),
    [
        ("r-matrix-column.rda", {"sheet": "plain"}, [[41, 9, 19, 31], [26, 24, 5, 45]]),
        (
            "r-matrix-column.rda",
            {"sheet": "people"},
            [[20, 5, 6, 19], [18, 7, 4, 21]],
        ),
        ("saved/matrix.rds", {"condition": "row name"}, [[8, 2, 1, 9], [15, 5, 4, 16]]),
        ("mat-with-summaries.mat", {}, [[14, 3, 5, 18], [13, 5, 5, 17], [18, 7, 4, 11]]),
        ("trials.csv.gz", {}, [[26, 14, 10, 30]]),
    ],
)
def test_the_counts_are_those_of_the_file(name, flags, meant):
    trials = read_table(FILES / name, Columns(**flags)).trials
    keys = ["participant", "condition", "is_signal", "said_yes"]
    counts = trials.groupby(keys)["count"].sum().sort_index(ascending=[True, True, False, False])
    assert counts.to_numpy().reshape(-1, 4).tolist() == meant


def test_an_r_frame_s_columns_are_split_as_by_write_csv():
    table = cells(SAVED / "objects.rda", "odd")
    assert columns(table) == {
        **{"row name": "ann bob", "id": "b _", "y.1": "1 _", "y.2": "3 4", "keys": "f _"},
        **{"words.a": "p q", "words.b": "_ Zoë", "inner.u": "True _", "inner.v": "0.5 _"},
    }
    assert table.unused == ("paths", "cube")


def test_an_r_table_keeps_the_title_of_its_rows():
    table = cells(SAVED / "objects.rda", "tally")
    assert columns(table) == {"rating": "1 2", "noise": "2 1", "signal": "0 2"}


def test_an_r_frame_is_read_before_the_matrices_beside_it():
    table = cells(SAVED / "summaries.rda")
    assert (len(table.frame), table.unused) == (7, ("named", "bare"))


@pytest.mark.parametrize(
    ("name", "meant"),
    [("objects.rda", ["odd", "listed", "named", "tally"]), ("structs.mat", ["trials", "settings"])],
)
def test_the_tables_to_choose_from(name, meant):
    with refused("sheet_needed", names=meant):
        cells(SAVED / name, "\0")


@pytest.mark.parametrize(
    ("name", "sheet", "kind", "facts"),
    [
        ("bare.rds", None, "no_header", {"table": "bare"}),
        ("objects.rda", "bare", "no_header", {"table": "bare"}),
        ("objects.rda", "listed", "unreadable_variable", {"variable": "response"}),
        ("string.mat", None, "unreadable_variable", {"variable": "who", "type": "string"}),
        (
            "categorical.mat",
            None,
            "unreadable_variable",
            {"variable": "cue", "type": "categorical"},
        ),
        ("table.mat", None, "unreadable_variable", {"variable": "results", "type": "table"}),
        ("hdf5.mat", None, "needs_converting", {}),
    ],
)
def test_what_must_be_saved_again(name, sheet, kind, facts):
    with refused(kind, **facts):
        cells(SAVED / name, sheet)


def test_a_matlab_date_is_unused_unless_a_flag_names_it():
    assert cells(SAVED / "datetime.mat").unused == ("when",)
    with refused("unreadable_variable", variable="when", type="datetime"):
        cells(SAVED / "datetime.mat", condition="when")


def test_summaries_and_waveforms_beside_the_trials_are_unused(mat):
    trials = {"isOld": [1, 0] * 4, "key": [1, 1, 0, 0] * 2}
    others = {
        **dict.fromkeys(("wave", "time", "ramp"), np.arange(500)),
        **dict.fromkeys(("hits", "misses", "level"), (3, 1)),
        "confusions": np.eye(2),
        "setup": {"black": [0, 0, 0], "white": [1, 1, 1]},
    }
    table = mat(trials | others | {"dprime": 1.5}, stimulus="isOld", response="key")
    assert list(table.frame) == ["isOld", "key", "dprime"]
    assert (len(table.frame), table.unused) == (8, tuple(others))


@pytest.mark.parametrize(
    ("variables", "shapes"),
    [
        ({"data": np.ones((3, 2))}, {"data": [3, 2]}),
        ({"stimulus": np.eye(2), "subject": [1, 2], "dprime": [1, 2]}, {"stimulus": [2, 2]}),
        (ANN | {"stim": [1] * 9, "resp": [1] * 9}, {"response": [3], "stim": [9]}),
        (ANN | {"condition": [1, 1, 2, 2]}, {"condition": [4]}),
        ({"stimulus": [1] * 8, "response": [1] * 8, "subject": [1, 2]}, {"subject": [2]}),
        ({"s01": ANN, "s02": BOB, "s03": ANN | {"response": [1, 0]}}, {"response": [2]}),
        ({"subject": struct_array(ANN, ANN | {"response": [1, 0]})}, {"response": [2]}),
    ],
)
def test_matlab_trials_that_are_in_doubt(mat, variables, shapes):
    with refused("unclear_vectors") as caught:
        mat(variables)
    assert shapes.items() <= caught.value.message.facts["shapes"].items()


def test_two_likely_structs_are_the_user_s_to_choose_from(mat):
    with refused("sheet_needed", names=["first", "second"]):
        mat({"first": ANN, "second": {"stim": [1, 0], "resp": [1, 0]}})


@pytest.mark.parametrize(
    ("variables", "added"),
    [
        ({"subject": struct_array(ANN, BOB)}, {"participant": "1 1 1 2 2"}),
        ({"subj": cell_array([], ANN, BOB)}, {"participant": "2 2 2 3 3"}),
        ({"subj": cell_array(each_trial(ANN), each_trial(BOB))}, {"participant": "1 1 1 2 2"}),
        ({"data": struct_array(ANN, BOB)}, {"struct": "1 1 1 2 2"}),
        ({"s01": struct_array(ANN, BOB)}, {"struct": "1 1 1 2 2"}),
        ({"s01": each_trial(ANN), "s02": each_trial(BOB)}, {"participant": "s01 s01 s01 s02 s02"}),
        ({"s1": ANN, "s2": BOB}, {"struct": "s1 s1 s1 s2 s2"}),
        ({"people": {"a": ANN, "b": BOB}}, {"participant": "a a a b b"}),
        ({"subject": {"a": ANN, "b": BOB}}, {"struct": "a a a b b"}),
        (
            {"all": {"s01": {"trials": ANN}, "s02": {"trials": each_trial(BOB)}}},
            {"participant": "s01 s01 s01 s02 s02"},
        ),
        ({"d": struct_array(ANN | {"subject": 7}, BOB | {"subject": 9})}, {"subject": "7 7 7 9 9"}),
        (
            {"d": struct_array(ANN | {"subject": 7}, BOB | {"subject": 7})},
            {"subject": "7 7 7 7 7", "struct": "1 1 1 2 2"},
        ),
        (
            {"d": struct_array({"id": "a", "t": each_trial(ANN)}, {"id": "b", "t": BOB})},
            {"id": "a a a b b", "participant": "a a a b b"},
        ),
        (
            {"block": struct_array(ANN | {"id": 1}, BOB | {"id": 2})},
            {"id": "1 1 1 2 2", "struct": "1 1 1 2 2"},
        ),
        (
            {"subjects": cell_array({"lax": ANN, "strict": BOB}, [])},
            {"struct": "lax lax lax strict strict", "participant": "1 1 1 1 1"},
        ),
    ],
)
def test_each_struct_s_rows_are_told_apart(mat, variables, added):
    assert columns(mat(variables)) == BOTH | added


def test_one_person_s_struct_can_be_chosen(mat):
    table = mat({"all": {"s0": {"trials": ANN}, "s1": {"trials": BOB}}}, "all.s1.trials")
    assert columns(table) == {"stimulus": "0 1", "response": "1 1"}


def test_a_trial_s_struct_may_hold_vectors(mat):
    table = mat({"trials": each_trial(ANN, x=np.arange(9), y=np.arange(9))})
    assert table.frame["response"].tolist() == ["1", "0", "0"]
