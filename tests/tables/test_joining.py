"""What several files, or several people in one, must not turn into."""

import pandas as pd
import pytest

from analysis.importers.tables.flags import Columns
from analysis.importers.tables.reading import read_table, read_tables
from tests.studies import add, refused
from tests.tables.support import offered


def files(folder, *texts):
    for place, text in enumerate(texts):
        (folder / f"{place}.csv").write_text(text)
    return sorted(folder.glob("*.csv"))


def test_names_are_spelt_alike_across_files(tmp_path):
    paths = files(
        tmp_path,
        "subject,cond,hit,miss,fa,cr\nAnn,Lax,8,2,3,7\nAnn,0.3,6,4,1,9\n",
        "subject;cond;hit;miss;fa;cr\nann;lax;9;1;3;7\nann;0,3;5;5;1;9\n",
    )
    trials = read_tables(paths).trials
    assert (set(trials["participant"]), set(trials["condition"])) == ({"Ann"}, {"Lax", "0.3"})


def test_a_file_without_the_lowest_rating_keeps_the_scale(tmp_path):
    paths = files(tmp_path, "stim,rating\n0,0\n1,2\n", "stim,rating\n0,1\n1,2\n")
    assert read_tables(paths).trials["rating"].tolist() == [1, 3, 2, 3]


@pytest.mark.parametrize("code", [99, -9, 999])
def test_a_code_for_a_missing_rating_is_not_scored(code):
    table = pd.DataFrame({"stimulus": [0, 0, 0, 1, 1, 1, 0], "rating": [1, 2, 3, 4, 5, 6, code]})
    with refused("stray_step", value=code) as caught:
        read_table(table)
    assert offered(caught.value.message) == [{"where": f"rating!={code}"}]
    assert len(read_table(table, Columns(where=(f"rating!={code}",))).trials) == 6


def test_ratings_that_run_against_the_answers_are_refused():
    table = pd.DataFrame({"stim": [1, 1, 0, 0], "response": [1, 1, 0, 0], "rating": [1, 2, 3, 4]})
    with refused("scale_runs_downward"):
        read_table(table)


def test_an_id_column_is_asked_about_unless_it_only_numbers_the_trials():
    table = pd.DataFrame({"stimulus": [0, 1] * 8, "response": [0, 1, 1, 1] * 4})
    with refused("people_unnamed", columns=["ID"]):
        read_table(table.assign(ID=list("ab") * 8))
    assert read_table(table.assign(ID=range(16))).trials["participant"].nunique() == 1


def test_a_log_joined_to_itself_counts_once_and_a_clash_is_refused(tmp_path):
    one, other = (add(tmp_path / str(seed), "007", seed=seed).trials.read_text() for seed in (1, 2))
    twice, clash = files(tmp_path, one + one, one + other)
    assert len(read_table(twice).trials) == 3 * 48
    with refused("trial_given_twice"):
        read_table(clash)
