"""A point or comma before three digits is read as the file shows it to be meant, or refused."""

from pathlib import Path

import pandas as pd
import pytest

from analysis.io.text_table import as_text_table, parse_text_table
from tests.studies import refused


def read(delimiter, cells, beside="x", **how):
    rows = [
        ("id", "value", "other"),
        *((f"p{number}", value, beside) for number, value in enumerate(cells.split())),
    ]
    text = "\n".join(delimiter.join(f'"{cell}"' for cell in row) for row in rows)
    table = parse_text_table(text.encode(), Path("t.csv"), expected=("id", "value"))
    return table.numbers("value", **how).tolist()


@pytest.mark.parametrize("may_be_large", [False, True])
@pytest.mark.parametrize("delimiter", [";", "\t", ","])
@pytest.mark.parametrize(
    ("cells", "beside", "values"),
    [
        ("0.532 1.250", "x", [0.532, 1.25]),
        ("0,532 1,250", "x", [0.532, 1.25]),
        ("0.532 1.250 980", "2,5", [0.532, 1.25, 980]),
        ("1.250 2.100", "0.5", [1.25, 2.1]),
        ("1.2500 980 2.100", "x", [1.25, 980, 2.1]),
        ("1.250 980", "2,5", [1250, 980]),
        ("1,250 980", "2.5", [1250, 980]),
        ("1.250 1.250.000", "x", [1250, 1_250_000]),
        ("1.250 2.100,50", "x", [1250, 2100.5]),
        ("1,250 2,100.50", "x", [1250, 2100.5]),
    ],
)
def test_the_column_or_the_file_shows_what_is_meant(delimiter, cells, beside, values, may_be_large):
    assert read(delimiter, cells, beside, may_be_large=may_be_large) == values


@pytest.mark.parametrize("delimiter", [";", "\t", ","])
@pytest.mark.parametrize(
    ("cells", "beside"),
    [
        ("1.250 980 2.100", "x"),
        ("1.250 980 2.100", "1.75"),
        ("1,250 980 2,100", "x"),
        ("1,250 980 2,100", "1,75"),
    ],
)
def test_thousands_beside_hundreds_are_refused_with_line_value_and_fix(delimiter, cells, beside):
    value = cells[:5]
    with refused("thousands_or_decimals", line=2, column="value", value=value) as caught:
        read(delimiter, cells, beside)
    assert all(mended in caught.value.message for mended in ("1250", f"{value}0"))


def test_with_no_evidence_a_level_has_decimals_and_an_income_is_in_doubt():
    assert read("\t", "55.469 60.120") == read(",", "55.469 60.120") == [55.469, 60.12]
    assert read(",", "100 1.125") == [100, 1.125]
    for delimiter, may_be_large in ((";", False), ("\t", True)):
        with refused("thousands_or_decimals"):
            read(delimiter, "1.250 2.100", may_be_large=may_be_large)


def test_a_stored_number_is_never_in_doubt():
    table = as_text_table(pd.DataFrame({"score": [1.125, 980], "visits": ["1,2", "1,3"]}))
    assert table.numbers("score", may_be_large=True).tolist() == [1.125, 980]
