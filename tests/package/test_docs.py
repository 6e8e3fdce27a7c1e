"""The commands and code in the docs work as they stand."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path
from unittest import mock

import pytest
from typer.main import get_command

from experiment.session.record import COLUMNS, Manifest
from experiment.tasks import TASKS
from twigsnap.cli import app
from twigsnap.message_log import LOG_VARIABLE, read_messages

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def text_of(name):
    return PAGES[name].read_text("utf-8")


def code_in(name, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", text_of(name), re.DOTALL))


def pages_with(language):
    return [name for name in PAGES if code_in(name, language)]


@pytest.mark.slow
@pytest.mark.parametrize("name", pages_with("sh"))
def test_shell_blocks_run(tmp_path, name):
    # With no screen, no browser opens.
    env = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    env["PATH"] = f"{sysconfig.get_path('scripts')}:{env['PATH']}"
    env[LOG_VARIABLE] = str(log := tmp_path / "messages.jsonl")
    script = ["bash", "-ec", code_in(name, "sh")]
    done = subprocess.run(script, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {warning.kind for warning in read_messages(log).warnings} <= {"small_pilot"}


@pytest.mark.slow
@pytest.mark.parametrize("name", pages_with("python"))
def test_python_blocks_run(tmp_path, monkeypatch, capsys, name):
    shutil.copytree(ROOT / "data/example-simulated", tmp_path / "data/example-simulated")
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(TASKS):
        exec(code_in(name, "python"), {"__name__": "__main__"})
    assert capsys.readouterr().out


def test_the_manual_s_new_task_is_the_one_that_is_tested():
    assert (ROOT / "tests/same_different.py").read_text("utf-8") in text_of("extending.md")


@pytest.mark.parametrize("name", [*pages_with("console"), "checklist.md"])
def test_commands_that_need_a_booth_are_understood(name):
    inline = re.findall(r"`(twigsnap [a-z][^`]*)`", text_of(name))
    lines = inline if name == "checklist.md" else code_in(name, "console").splitlines()
    calls = [shlex.split(line, comments=True) for line in lines if line.startswith("twigsnap ")]
    assert calls or lines[0].startswith("python")
    for _, command, *arguments in calls:
        get_command(app).commands[command].make_context(command, arguments)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text_of(name)):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_page_and_command_is_in_the_readme_and_every_column_in_the_format():
    assert [name for name in list(PAGES)[1:] if f"(docs/{name})" not in text_of("README.md")] == []
    manual = "".join(map(text_of, PAGES))
    assert [name for name in get_command(app).commands if f"twigsnap {name}" not in manual] == []
    stored = (*COLUMNS, *Manifest.model_fields)
    assert [name for name in stored if f"`{name}`" not in text_of("data.md")] == []


def test_ci_runs_the_readme_s_test_command():
    assert "\npython3 bootstrap.py test" in text_of("README.md")
    assert (ROOT / ".ci/run").read_text().endswith(" python3 bootstrap.py test\n")
