"""bootstrap.py chooses a Python, says what it lacks, and destroys nothing of the user's."""

import ast
import json
import os
import shutil
import subprocess
import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest

import bootstrap
from tools import environment as environment_module
from tools import pythons
from tools.environment import Environment
from tools.pythons import Python, best, examine, launcher_paths
from tools.support import Ability, Build, remedy

ROOT = Path(__file__).parents[2]
THIS = examine(sys.executable)
REAL_PROGRAM = os.path.realpath(sys.executable)
DEBIAN = (2, 36)


def python(version, modules=("venv", "pip")):
    build = Build(version, "Linux", "x64", DEBIAN)
    return Python(f"python{version}", Path(version), Path(version), frozenset(modules), build)


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def pose_as(path, version, prefix):
    """Write a program that answers the probe as another version of Python would."""
    facts = json.loads(subprocess.check_output([sys.executable, pythons.PROBE]))
    facts |= {"version": version, "path": str(path), "prefix": str(prefix), "base_prefix": "/"}
    return script(path, f"echo '{json.dumps(facts)}'")


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


@pytest.fixture
def pip_calls(tmp_path, monkeypatch):
    """Run bootstrap.py on tmp_path, for real but for pip, whose commands are collected."""
    calls, call = [], environment_module.call

    def call_all_but_pip(*command, cwd):
        if command[2] == "venv":
            call(*command, cwd=cwd)
        else:
            calls.append([str(part) for part in command])

    monkeypatch.setattr(bootstrap, "ROOT", tmp_path)
    monkeypatch.setattr(environment_module, "call", call_all_but_pip)
    return calls


def has_only(monkeypatch, *installed):
    monkeypatch.setattr(pythons, "installed", lambda: iter(installed))


@pytest.mark.parametrize(
    ("build", "ability", "advice"),
    [
        (Build("3.11", "Windows", "x64"), Ability.EVERYTHING, None),
        (Build("3.12", "Windows", "x64"), Ability.ANALYSIS, "winget install"),
        (Build("3.11", "Windows", "32-bit"), Ability.NOTHING, "--architecture x64"),
        (Build("3.11", "Windows", "arm64"), Ability.NOTHING, "--architecture x64"),
        (Build("3.13", "Windows", "arm64"), Ability.ANALYSIS, "--architecture x64"),
        (Build("3.15", "Windows", "x64"), Ability.NOTHING, "winget install"),
        (Build("3.12", "macOS", "arm64", (13, 0)), Ability.EVERYTHING, None),
        (Build("3.9", "macOS", "arm64", (15, 1)), Ability.NOTHING, "universal2 installer"),
        (Build("3.11", "macOS", "x64", (13, 7)), Ability.NOTHING, "macOS 14.\nTo analyse"),
        (Build("3.13", "macOS", "arm64", (12, 7)), Ability.ANALYSIS, "this Mac to macOS 13"),
        (Build("3.12", "Linux", "x64", DEBIAN), Ability.EVERYTHING, None),
        (Build("3.13", "Linux", "x64", DEBIAN), Ability.ANALYSIS, "uv python install 3.11"),
        (Build("3.11", "Linux", "x64", (2, 31)), Ability.NOTHING, "glibc 2.34"),
        (Build("3.11", "Linux", "arm64", DEBIAN), Ability.ANALYSIS, "Intel or AMD"),
        (Build("3.11", "Linux", "32-bit", DEBIAN), Ability.NOTHING, "64-bit"),
        (Build("3.11", "Linux", "x64", DEBIAN, "PyPy"), Ability.NOTHING, "install Python 3.11"),
    ],
    ids=str,
)
def test_what_each_python_can_do_and_how_to_get_the_rest(build, ability, advice):
    assert build.ability == ability
    assert advice is None or advice in remedy(build)


def test_the_first_python_that_can_do_most_is_taken():
    bare = python("3.11", modules=["venv"])
    candidates = iter([python("3.13"), bare, python("3.12"), python("3.11")])
    assert best(candidates) == python("3.12")
    assert list(candidates) == [python("3.11")]
    assert best([python("3.8"), python("3.14"), python("3.13")]) == python("3.14")
    assert best([python("3.13"), bare]) == bare
    assert best([python("3.8", modules=[]), python("3.15")]).build.version == "3.8"


def test_both_launchers_listings_are_read():
    new, old = r"C:\Program Files\Python313\python.exe", r"D:\Zoë\Python311-32\python.exe"
    listing = f"Installed Pythons\r\n -V:3.13 *        {new}\r\n -3.11-32       {old} *\r\n"
    assert launcher_paths(listing) == [new, old]


@pytest.mark.parametrize("place", ["second/python3.11", ".pyenv/versions/3.11.9/bin/python3.11"])
def test_a_real_python_is_found_behind_stubs(tmp_path, monkeypatch, place):
    script(tmp_path / "first/python3.11", "echo Python was not found; exit 49")
    script(tmp_path / "first/python3.12", "echo Hello")
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).symlink_to(REAL_PROGRAM)
    newer = pose_as(tmp_path / "python", "3.13", tmp_path)
    monkeypatch.setattr(sys, "executable", str(newer))
    monkeypatch.setenv("PATH", f"{tmp_path}/first:{tmp_path}/second")
    monkeypatch.setenv("HOME", str(tmp_path))
    at_home = [(home, within) for home, within in pythons.OTHER_PLACES if home == "$HOME"]
    monkeypatch.setattr(pythons, "OTHER_PLACES", at_home)
    assert [python.path for python in pythons.installed()] == [str(newer), str(tmp_path / place)]
    assert best(pythons.installed()).path == str(tmp_path / place)


def test_it_parses_on_old_pythons():
    names = ["environment", "probe", "pythons", "support"]
    for path in [
        ROOT / "bootstrap.py",
        ROOT / "twigsnap/launcher.py",
        *(ROOT / f"tools/{name}.py" for name in names),
    ]:
        ast.parse(path.read_text("utf-8"), feature_version=(3, 7))


@pytest.mark.parametrize("version", ["3.7", "3.8"])
def test_a_real_old_python_names_a_better_one(tmp_path, monkeypatch, version):
    monkeypatch.setattr(pythons, "VERSIONS", [version])
    old = next((python for python in pythons.installed() if python.build.version == version), None)
    if old is None:
        pytest.skip(f"This computer has no Python {version}.")
    shutil.copy(ROOT / "bootstrap.py", tmp_path)
    for package in ("tools", "twigsnap"):
        shutil.copytree(ROOT / package, tmp_path / package)
    command = [old.path, tmp_path / "bootstrap.py", "demo", "--python", old.path]
    env = os.environ | {"PATH": str(Path(sys.executable).parent)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"twigsnap does not install on Python {version} for Linux")
    assert "can do more. To use it, run this command again without --python." in done.stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(
    ("installed", "task", "message"),
    [
        (python("3.10"), "demo", r"(?s)does not install on Python 3\.10.*uv python install 3\.11"),
        (python("3.13"), "test", r"(?s)The tests need PsychoPy.*uv python install 3\.11"),
        (python("3.11", modules=["venv"]), "install", r"sudo apt install python3\.11-venv"),
    ],
)
def test_a_refusal_comes_before_anything_is_made(
    tmp_path, monkeypatch, pip_calls, installed, task, message
):
    has_only(monkeypatch, installed)
    with pytest.raises(SystemExit, match=message):
        bootstrap.run(task, None)
    assert (pip_calls, list(tmp_path.iterdir())) == ([], [])


def test_what_will_work_is_said_before_the_download_and_after(monkeypatch, pip_calls, capsys):
    has_only(monkeypatch, replace(python("3.13"), path=REAL_PROGRAM))
    bootstrap.run("install", None)
    before, after = capsys.readouterr().out.split("Installing.")
    for said in (before, after):
        assert "It cannot run participants" in said
        assert "uv python install 3.11" in said


@pytest.mark.parametrize("modules", [("venv", "pip"), ("venv", "ensurepip")])
def test_every_install_is_pinned_and_compiles_nothing(environment, monkeypatch, pip_calls, modules):
    has_only(monkeypatch, replace(THIS, modules=frozenset(modules)))
    bootstrap.run("install", None)
    first = [THIS.path, "-m", "pip"] if "pip" in modules else [f"{environment.folder}/bin/python"]
    assert pip_calls[0][: len(first)] == first
    installs = [call for call in pip_calls if "install" in call]
    assert installs[-1][-2:] == ["--editable", "."]
    for call in installs:
        assert {"--constraint=constraints.txt", "--only-binary=:all:"} <= set(call)


def test_it_leaves_a_launcher_and_spares_a_user_s_file_of_that_name(
    tmp_path, environment, monkeypatch, pip_calls
):
    has_only(monkeypatch, THIS)
    (tmp_path / "desk.sh").write_text("mine")
    bootstrap.run("install", None)
    assert (tmp_path / "desk.sh").read_text() == "mine"
    (python_inside := environment.program("python")).unlink()
    python_inside.symlink_to(shutil.which("echo"))
    started = subprocess.check_output([tmp_path / "twigsnap-desk.sh"], text=True)
    assert started == f"-P -m twigsnap desk {tmp_path}/studies\n"


def test_a_working_environment_is_kept_whoever_made_it(environment, monkeypatch, pip_calls):
    venv.create(environment.folder, symlinks=True)
    (environment.folder / "notes.txt").touch()
    has_only(monkeypatch, THIS)
    bootstrap.run("install", None)
    assert (environment.folder / "notes.txt").exists()
    assert "ensurepip" in pip_calls[0] or "--python" in pip_calls[0]


@pytest.mark.parametrize("mishap", ["interrupted", "moved", "python removed", "analysis only"])
def test_our_own_environment_is_made_afresh(tmp_path, monkeypatch, pip_calls, mishap):
    has_only(monkeypatch, THIS)
    environment = Environment(tmp_path)
    if mishap == "interrupted":
        with monkeypatch.context() as patch:
            patch.setattr(Environment, "add_pip", lambda *_: sys.exit("No network."))
            with pytest.raises(SystemExit, match="No network"):
                environment.create(THIS)
    elif mishap == "moved":
        (tmp_path / "earlier").mkdir()
        Environment(tmp_path / "earlier").create(THIS)
        (tmp_path / "earlier/.venv").rename(environment.folder)
    else:
        environment.create(THIS)
        environment.program("python").unlink()
        if mishap == "analysis only":
            pose_as(environment.program("python"), "3.13", environment.folder)
    (environment.folder / "stale").touch()
    bootstrap.run("install", None)
    assert not (environment.folder / "stale").exists()
    assert environment.python().build == THIS.build


@pytest.mark.parametrize("kind", ["folder", "file", "link", "no pyvenv.cfg"])
def test_anything_else_in_the_way_is_left_alone(tmp_path, monkeypatch, pip_calls, kind):
    has_only(monkeypatch, THIS)
    folder = tmp_path / ".venv"
    if kind == "link":
        (tmp_path / "elsewhere").mkdir()
        folder.symlink_to(tmp_path / "elsewhere")
    elif kind == "folder":
        folder.mkdir()
    elif kind == "no pyvenv.cfg":
        venv.create(folder, symlinks=True)
        (folder / "pyvenv.cfg").unlink()
    precious = folder if kind == "file" else folder / "notes.txt"
    precious.write_text("mine")
    with pytest.raises(SystemExit, match="Rename or delete it"):
        bootstrap.run("install", None)
    assert (precious.read_text(), pip_calls) == ("mine", [])


def test_a_user_s_analysis_environment_is_used_and_a_better_python_named(
    environment, monkeypatch, pip_calls, capsys
):
    has_only(monkeypatch, THIS)
    inside = pose_as(environment.program("python"), "3.13", environment.folder)
    bootstrap.run("install", None)
    assert pip_calls[-1][0] == str(inside)
    assert f"{THIS} can do more. To use it, rename or delete" in capsys.readouterr().out


def test_an_environment_is_not_deleted_from_under_the_running_python(environment, monkeypatch):
    monkeypatch.setattr(Environment, "add_pip", lambda *_: None)
    environment.create(THIS)
    monkeypatch.setattr(sys, "prefix", str(environment.folder))
    with pytest.raises(SystemExit, match="new terminal"):
        environment.create(THIS)
    assert environment.python()


def test_a_named_program_that_is_no_python_is_refused(pip_calls):
    with pytest.raises(SystemExit, match="nowhere does not run as Python 3"):
        bootstrap.run("install", "nowhere")
