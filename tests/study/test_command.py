"""`twigsnap analyze` and `twigsnap demo`, and the folder that they write."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from analysis import analyze
from tests.studies import BRIEF, add, protocol_of, twigsnap


def test_json_is_all_that_is_printed_and_has_the_promised_keys(tmp_path):
    add(tmp_path / "data", "007")
    code, printed, _ = twigsnap("analyze", tmp_path / "data", "--out", tmp_path / "out", "--json")
    assert (code, printed) == (0, (tmp_path / "out" / "results.json").read_text())
    results = json.loads(printed)
    assert results == analyze(tmp_path / "data").to_dict()
    (person,) = results["participants"]
    assert (results["format"], person["id"]) == (1, "007")
    counts = {"hits", "misses", "false_alarms", "correct_rejections"}
    assert {"name", "d_prime", "c", *counts} <= person["conditions"][0].keys()
    for model in ("equal_variance", "unequal_variance"):
        assert {"status", "mu", "sigma", "auc", "auc_ci", "g2", "df"} <= person["roc"][model].keys()
    assert {"accuracy", "accuracy_ci", "n"} <= person["two_interval"].keys()
    assert str(tmp_path) not in printed
    table = pd.read_csv(tmp_path / "out" / "conditions.csv", dtype={"id": str})
    assert table[["id", "hits"]].to_numpy().tolist() == [
        ["007", row["hits"]] for row in person["conditions"]
    ]
    assert (tmp_path / "out" / "figures" / "roc.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_analysis_never_imports_psychopy(tmp_path):
    add(tmp_path / "data", "007")
    command = [sys.executable, "-X", "importtime", "-m", "twigsnap", "analyze", "data"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert " analysis.report.page\n" in done.stderr
    assert "psychopy" not in done.stderr
    assert "psychtoolbox" not in done.stderr
    assert "Fitted AUC (95% CI)" in done.stdout


@pytest.mark.slow
def test_a_terminal_without_unicode_changes_no_file(tmp_path):
    table = "condition,hit,miss,fa,cr\nZoë,8,2,3,7\n虎,6,4,1,9\n"
    (tmp_path / "counts.csv").write_text(table, "utf-8")
    env = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "twigsnap", "analyze", "counts.csv"]
    assert b"AUC" in subprocess.check_output(command, cwd=tmp_path, env=env)
    for name in ("report.html", "conditions.csv", "figures/roc.svg"):
        assert "虎" in (tmp_path / "results" / name).read_text("utf-8")


def test_results_replace_earlier_results_and_nothing_else(tmp_path):
    out = tmp_path / "out"
    add(tmp_path / "tone", "a", protocol_of("tone", trials=BRIEF))
    (tmp_path / "counts.csv").write_text("hit,miss,fa,cr\n8,2,3,7\n")
    assert twigsnap("analyze", tmp_path / "tone", "--out", out)[0] == 0
    assert (out / "levels.csv").exists()
    (out / "figures" / "mine.svg").write_text("mine")
    assert twigsnap("analyze", tmp_path / "counts.csv", "--out", out)[0] == 0
    assert not (out / "levels.csv").exists()
    assert "Stimuli" not in (out / "methods.txt").read_text("utf-8")
    assert (out / "figures" / "mine.svg").read_text() == "mine"
    (tmp_path / "participants.csv").write_text("ages")
    code, _, message = twigsnap("analyze", tmp_path / "counts.csv", "--out", tmp_path)
    assert (code, (tmp_path / "participants.csv").read_text()) == (2, "ages")
    assert message.error.kind == "files_in_the_way"
    assert list(message.error.facts["files"]) == ["participants.csv"]


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["nowhere"], "no_such_file"),
        (["empty"], "no_data"),
        (["data", "table.csv"], "tables_beside_sessions"),
        (["data", "--where", "a=b"], "flag_not_for_sessions"),
        (["data", "--out", "table.csv"], "output_is_file"),
    ],
)
def test_a_mistake_gets_one_message(tmp_path, monkeypatch, arguments, kind):
    monkeypatch.chdir(tmp_path)
    add(tmp_path / "data", "007", protocol_of("quick"))
    (tmp_path / "empty").mkdir()
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    code, printed, message = twigsnap("analyze", *arguments)
    assert (code, printed, message.count("\n")) == (2, "", 1)
    assert message.error.kind == kind
