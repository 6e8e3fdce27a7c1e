"""The promised names, and the commands that no other test runs."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image
from typer.main import get_command

import analysis
from experiment.booth.opener import DeviceFlags
from experiment.booth.preflight import Preflight
from experiment.protocol.loading import load_materials
from tests.studies import twigsnap
from twigsnap.cli import app

PROTOCOL = "--config --preset"
LISTENERS = "--internal-noise --shift --lapse-rate --threshold --variation"
TABLE = "stimulus signal response yes no condition participant level rating where sheet"
RELEASED_FLAGS = {
    "demo": "--out",
    "theory": "--out",
    "init": "--preset",
    "sounds": f"--out {PROTOCOL}",
    "power": f"--participants --trials --studies --seed --out --pilot {PROTOCOL} {LISTENERS}",
    "simulate": f"--participants --seed --data {PROTOCOL} {LISTENERS}",
    "calibrate": "--device --headphones --meter",
    "check": f"--data --device {PROTOCOL}",
    "run": f"--session --pilot --resume --windowed --device --cell --seed --data {PROTOCOL}",
    "status": f"--data --csv {PROTOCOL}",
    "analyze": f"--out --json --pool --{TABLE.replace(' ', ' --')}",
    "export": "--format --out",
}
RELEASED_ARGUMENTS = {
    "analyze": f"source pool {TABLE}",
    "auc": "noise signal",
    "fit_roc": "hits misses false_alarms correct_rejections equal_variance",
    "fit_rating_roc": "noise signal equal_variance",
}


def test_released_flags_and_arguments_remain():
    commands = get_command(app).commands
    for name, flags in RELEASED_FLAGS.items():
        assert set(flags.split()) <= {
            flag for option in commands[name].params for flag in option.opts
        }
    for name, arguments in RELEASED_ARGUMENTS.items():
        parameters = list(inspect.signature(getattr(analysis, name)).parameters)
        assert parameters[: len(arguments.split())] == arguments.split()


def test_an_unsupported_python_is_named_and_leaves_no_session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert twigsnap("status")[0] == 0  # Libraries must be imported under the true version.
    import experiment.booth.live
    import experiment.booth.real_session  # noqa: F401

    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 13, 0, "final", 0))
        code, _, message = twigsnap("run", "007")
    assert (code, message.count("\n")) == (2, 1)
    assert (message.error.kind, "3.11" in message) == ("python_too_new", True)
    assert list(tmp_path.iterdir()) == []


def test_sounds_writes_each_at_its_level_and_a_picture(tmp_path):
    assert twigsnap("sounds", "--preset", "default", "--out", tmp_path)[0] == 0
    for name, level_db in (("noise", 52), ("signal", 60), ("background", 35)):
        wave, _ = soundfile.read(tmp_path / f"twigsnap-{name}.wav")
        assert 100 + 10 * np.log10(np.mean(wave**2)) == pytest.approx(level_db, abs=0.01)
    assert np.asarray(Image.open(tmp_path / "twigsnap-sounds.png")).std() > 10


def test_check_without_a_booth_names_each_failure_and_still_gives_the_ethics_facts(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    (tmp_path / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    (tmp_path / "data").write_text("not a folder")
    code, printed, _ = twigsnap("check")
    failed = [line[8:21].strip() for line in printed.splitlines() if line.startswith("FAILURE")]
    assert (code, failed) == (2, ["device", "display", "data folder"])
    # 144 hits and 144 correct rejections average 6 points, as do 72 pairs; 0.002 a point.
    assert "0.00 to 4.32 EUR" in printed
    assert "72.0 dB (nominal: not calibrated)" in printed


def test_check_passes_an_older_translation_and_names_the_texts_that_it_lacks(tmp_path):
    texts = Path(__file__).parents[1] / "stored" / "format-1" / "texts.yaml"
    (tmp_path / "texts.yaml").write_bytes(texts.read_bytes())
    (config := tmp_path / "config.yaml").write_text("texts: texts.yaml")
    protocol = next(Preflight(config, None, tmp_path, DeviceFlags()).results())
    assert protocol.grade == "pass"
    assert re.search(r"texts\.yaml .*audio_faults_keys", protocol.message)
    assert load_materials(config).warnings == []  # So run shows no screen for them.


@pytest.mark.slow
def test_output_sent_to_a_file_keeps_its_minus_signs_in_any_code_page(tmp_path):
    (tmp_path / "大.csv").write_text("hits,misses,false_alarms,correct_rejections\n40,60,60,40\n")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "twigsnap", "analyze", "大.csv"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=env).decode()
    assert "d′" in printed
    assert "−0.5" in printed
    failed = subprocess.run([*command[:-1], "小.csv"], cwd=tmp_path, env=env, capture_output=True)
    assert "小.csv" in failed.stderr.decode()
