"""Our own trials.csv, after a spreadsheet has opened and saved it."""

import io
import pickle
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from analysis.importers.sessions.loading import load_session
from analysis.importers.sources import find_sources
from analysis.importers.tables.reading import read_table
from experiment.session.layout import SessionFolder
from experiment.session.reader import read_own_log
from experiment.session.record import TrialRecord
from experiment.tasks import TASKS
from experiment.tasks.d_prime_rule import TWO_INTERVAL, YES_NO
from experiment.tasks.yes_no import YesNoTask
from experiment.workers import no_progress
from tests.experiment.support import new_session, short, sit
from tests.studies import refused
from tests.study.test_d_prime_rules import Cubed

pytestmark = pytest.mark.xdist_group("own_logs")
CONDITIONS = [
    {"name": name, "hit": 2.5, "miss": -1, "correct_rejection": 2} for name in ("größer", "0.50")
]
MEASURES = ("level_db", "level2_db", "points", "onset_s", "onset2_s", "rt_s")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = new_session(tmp_path_factory.mktemp("data"), short(conditions=CONDITIONS))
    sit(folder, behaviour="absent")
    return folder


@pytest.fixture
def resaved(original, tmp_path):
    def load(edit, encoding="utf-8"):
        copy = SessionFolder(shutil.copytree(original.path, tmp_path / "copy"))
        copy.trials.write_bytes(edit(copy.trials.read_text("utf-8")).encode(encoding))
        return load_session(copy)

    return load


def sheet(text):
    """As a spreadsheet holds it: 007 is 7, and 0.50 is 0.5."""
    return pd.read_csv(io.StringIO(text.replace(",0.50,", ",0.5,")))


def european(text):
    return sheet(text).to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")


@pytest.mark.parametrize(
    ("edit", "encoding"),
    [
        (european, "cp1252"),
        (lambda text: sheet(text).to_csv(index=False, sep="\t"), "utf-16"),
        (lambda text: sheet(text).sort_values("level_db").to_csv(na_rep="NA"), "utf-8-sig"),
        (lambda text: sheet(text).iloc[:, ::-1].assign(note="ok").to_csv(index=False), "utf-8"),
        (lambda text: f"Checked\n\n{text.upper()},,,\n", "utf-8"),
        (lambda text: text + text, "utf-8"),
    ],
)
def test_a_resaved_log_reads_the_same(original, resaved, edit, encoding):
    session, before = resaved(edit, encoding), load_session(original)
    assert "timeout" in {record.outcome for record in before.records}
    assert session.records == before.records
    assert session.points == sum(record.points for record in before.records)


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_a_rounded_log_is_read_as_it_stands(original, resaved, decimals):
    def rounded(text):
        return sheet(text).round(dict.fromkeys(MEASURES, decimals)).to_csv()

    session, before = resaved(rounded), load_session(original)
    assert session.trials["level_db"].equals(before.trials["level_db"].round(decimals))
    assert session.points == before.points


def test_a_log_as_written_gives_the_records_that_resuming_reads(original):
    session = load_session(original)
    assert list(session.records) == read_own_log(original)
    assert pickle.loads(pickle.dumps(session)) == session
    records = read_own_log(original)
    assert (session.records[-1], session.records[2:5]) == (records[-1], tuple(records[2:5]))
    assert list(reversed(session.records)) == records[::-1]


def test_a_session_may_be_held_without_its_schedule_and_loses_nothing_else(original):
    sources = find_sources([original.path])
    (whole,), (light,) = (sources.load_sessions(no_progress, map, keep) for keep in (True, False))
    assert whole.manifest.schedule
    assert light == replace(whole, manifest=whole.manifest.model_copy(update={"schedule": None}))


def test_a_row_has_no_rule_that_checking_by_column_would_miss():
    rules = TrialRecord.__pydantic_decorators__
    assert (rules.field_validators, rules.model_validators) == ({}, {})


@pytest.mark.parametrize("cell", ["1_000", "inf", "1e999"])
def test_a_number_that_only_python_would_read_is_refused(original, resaved, cell):
    def edit(text):
        header, row, rest = text.split("\n", 2)
        cells = row.split(",")
        cells[header.split(",").index("level_db")] = cell
        return "\n".join([header, ",".join(cells), rest])

    with refused("not_a_number", line=2, column="level_db"):
        resaved(edit)


def test_a_cell_that_is_not_allowed_is_refused_with_its_line(resaved):
    def edit(text):
        lines = text.split("\n")
        lines[4] = re.sub(",(signal|noise),", ",tiger,", lines[4])
        lines[6] = lines[6].replace(",1,", ",1.5,", 1)  # An earlier column, on a later line.
        return "\n".join(lines)

    with refused("damaged_row", line=5, column="stimulus"):
        resaved(edit)


def changed(column, change):
    return lambda text: sheet(text).assign(**{column: lambda log: change(log[column])}).to_csv()


@pytest.mark.parametrize(
    ("edit", "cause", "facts"),
    [
        (changed("stimulus", lambda cells: sorted(cells)), "wrong_outcome", {}),
        (changed("participant", lambda cells: cells + 1), "foreign_row", {}),
        (
            changed("level_db", lambda cells: cells.shift()),
            "cell_empty",
            {"trial": 1, "column": "level_db"},
        ),
        (changed("rt_s", lambda cells: None), "cell_empty", {"column": "rt_s"}),
        # Where the point parts thousands, a spreadsheet reads 55.469 as 55469.
        (changed("level_db", lambda cells: cells * 1000), "lost_decimal_point", {}),
        (lambda text: re.sub(r",1\.(\d{3})(\d{3}),", r",1.\1.\2,", text), "lost_decimal_point", {}),
        (
            lambda text: sheet(text).drop(columns="rt_s").to_csv(),
            "lost_column",
            {"columns": ["rt_s"]},
        ),
        (changed("trial", lambda cells: cells.clip(upper=9)), "trial_given_twice", {"trial": 9}),
        (lambda text: sheet(text).drop([3, 4]).to_csv(), "row_missing", {"trial": 4}),
    ],
)
def test_a_damaged_log_is_refused(resaved, edit, cause, facts):
    with refused("damaged_session", cause=cause, **facts):
        resaved(edit)


def test_our_trial_table_with_a_task_that_is_not_known_is_refused():
    rows = {"is_signal": [True, False], "said_yes": True, "in_sample": True}
    table = pd.DataFrame(rows).assign(participant="a", condition="all", task="oddity")
    with refused("unknown_task", tasks=["oddity"]):
        read_table(table)
    assert len(read_table(table.assign(task="yes_no")).trials) == 2


def test_our_trial_table_gives_each_task_its_rule_and_leaves_out_the_closing_pairs():
    rows = {"task": ["yes_no", "two_interval", "two_interval"], "condition": ["a", "b", None]}
    table = pd.DataFrame(rows).merge(pd.DataFrame({"is_signal": [True, False]}), how="cross")
    data = read_table(table.assign(participant="p", said_yes=True, in_sample=True))
    rules = {name: row.rule_of(name) for row in data.participants for name in row.conditions}
    assert rules == {"a": YES_NO, "b": TWO_INTERVAL}
    assert data.trials["intervals"].tolist() == [1, 1, 2, 2]


def test_a_lone_log_is_never_read_by_another_rule_than_its_task_has(original, monkeypatch):
    log = sheet(original.trials.read_text("utf-8")).replace({"task": {"yes_no": "cubed"}})
    with refused("unknown_task", tasks=["cubed"]):
        read_table(log)

    class CubedTask(YesNoTask):
        name, d_prime_rule = "cubed", Cubed()

    monkeypatch.setitem(TASKS, "cubed", CubedTask())
    with refused("no_trials"):
        read_table(log)


def test_a_log_without_its_folder_gives_only_the_scored_single_trials(original):
    records = load_session(original).records
    scored = [r for r in records if (r.phase, r.task) == ("main", "yes_no") and r.response]
    trials = read_table(original.trials).trials
    assert trials["level"].tolist() == [record.level_db for record in scored]
