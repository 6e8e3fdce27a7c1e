"""Small files in the shapes of public ones, through the command. Their values are invented."""

import re

import pytest

from analysis import analyze
from tests.reference import REFERENCE, needs_reference
from tests.studies import twigsnap
from tests.tables.support import (
    FILES,
    analysed,
    areas,
    asked_for,
    counts,
    filled_in,
    printed_command,
    refusal,
)

WORDS = "sure new,probably new,maybe new,maybe old,probably old,sure old"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("runs-as-people", [], [[20, 10, 8, 22], [23, 7, 6, 24]]),
        ("counts-with-totals.csv", [], [[24, 6, 3, 27], [30, 0, 6, 24]]),
        ("space-separated.txt", [], [[17, 3, 2, 18]]),
        ("matlab.mat", [], [[15, 5, 6, 14]]),
        ("r-data.rda", [], [[15, 5, 6, 14]]),
        ("rating-overlaps-answer.csv", [], [[3, 1, 1, 3]]),
        (
            "many-stimulus-values.csv",
            ["--signal", "X", "--noise", "*", "--yes", "1", "--no", ""],
            [[15, 5, 4, 16]],
        ),
    ],
)
def test_counts(tmp_path, name, flags, expected):
    assert counts(analysed(FILES / name, tmp_path, *flags)) == expected


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("confidence-ignored.csv", {"confidence": "Confidence"}, [0.7756, 0.8261]),
        ("wide-ratings.csv", {}, [0.9050, 0.8516]),
        ("word-ratings.csv", {"scale": WORDS.split(",")}, [0.9450]),
    ],
)
def test_areas(name, flags, expected):
    assert areas(analyze(FILES / name, **flags).to_dict()) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "values", "measure", "expected"),
    [
        (
            "confidence-with-accuracy.csv",
            ["--signal", "45"],
            ["correct", "rating"],
            areas,
            [0.8689, 0.8611],
        ),
        ("tally-with-other-name.csv", [], ["study1"], counts, [[31, 9, 7, 33]]),
        ("many-stimulus-values.csv", ["--no="], ["X", "*"], counts, [[15, 5, 4, 16]]),
        ("word-ratings.csv", [], [WORDS], areas, [0.9450]),
        (
            "unrecognised-person-column.csv",
            [],
            ["isold", "1", "sayold", "1"],
            counts,
            [[19, 1, 13, 7], [18, 2, 4, 16], [10, 10, 1, 19]],
        ),
        (
            "guess-swaps-roles.csv",
            ["--noise", "-*"],
            ["stimCol", "respCol", "1"],
            counts,
            [[62, 15, 25, 58], [63, 20, 21, 56], [45, 26, 26, 63]],
        ),
    ],
)
def test_the_printed_command_runs_only_once_it_is_filled_in(
    tmp_path, name, flags, values, measure, expected
):
    message = refusal(FILES / name, tmp_path, *flags)
    assert twigsnap(*printed_command(message))[0] == 2
    assert measure(filled_in(message, *values)) == expected


def test_a_refusal_shows_each_column_s_values(tmp_path):
    message = refusal(FILES / "guess-swaps-roles.csv", tmp_path)
    assert re.search(r"stimCol +'-4', '-1', '1', '4'\n +respCol +'-1', '1'\s", message)
    assert message.error.facts["column_values"]["respCol"] == "'-1', '1'"
    assert "Col" not in " ".join(printed_command(message)[2:])


def test_one_trial_each_needs_pooling():
    path, flags = FILES / "one-trial-each.csv", {"stimulus": "lineup", "rating": "confidence"}
    assert asked_for(path, **flags) == ("pool_people",)
    assert areas(analyze(path, **flags, pool_people=True).to_dict()) == [0.7575]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("wide-counts.csv", "columns_unknown"), ("eprime-log.txt", "needs_converting")],
)
def test_what_no_flag_would_read_gets_another_remedy(tmp_path, name, kind):
    assert refusal(FILES / name, tmp_path).error.kind == kind


@pytest.mark.parametrize(
    "text", ["1,1\n0,1\n", "s1,old,yes\ns1,new,yes\ns1,old,no\n", "1 0\n0 0\n"]
)
def test_a_file_with_no_header_is_told_to_add_one(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    message = refusal(tmp_path / "t.csv", tmp_path)
    assert (message.error.kind, message.error.actions) == ("no_header", [])


def test_unused_columns_are_named_in_the_terminal_and_the_report(tmp_path):
    _, printed, _ = twigsnap("analyze", FILES / "confidence-ignored.csv", "--out", tmp_path)
    assert "'Confidence', 'RT_dec'" in printed
    assert "--confidence Confidence" in printed
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<bdi>Confidence</bdi>, <bdi>RT_dec</bdi>" in page


def test_scores_get_a_group_roc_that_is_not_called_low(tmp_path):
    analysed(FILES / "scores-only.csv", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Group ROC" in page
    assert "read low" not in page


@needs_reference
def test_a_raw_psychopy_file_is_read_once_its_columns_are_named(tmp_path):
    message = refusal(REFERENCE / "exports/psychopy2020_gonogo_None.csv", tmp_path)
    assert counts(filled_in(message, "corrAns", "space", "trialResp.keys", "space")) == [
        [20, 0, 0, 20]
    ]
