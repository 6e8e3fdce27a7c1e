"""config.yaml and texts.yaml, as people type them."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from experiment.booth.settings import load_booth
from experiment.errors import TwigsnapError
from experiment.protocol.commented import commented_yaml
from experiment.protocol.english import english_yaml
from experiment.protocol.loading import Materials, load_materials, protocol_hash
from experiment.protocol.model import Protocol
from experiment.protocol.presets import PRESETS, preset
from experiment.protocol.texts import load_texts
from experiment.sound.safety import require_safe
from experiment.sound.sound_set import SoundSet
from twigsnap.cli import app

ROOT = Path(__file__).parents[2]
ENGLISH = english_yaml()
CONDITION = "conditions:\n  - {name: a, hit: 2, correct_rejection: 2}\n"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(text, encoding="utf-8"):
    Path("config.yaml").write_bytes(text.encode(encoding))
    return load_materials().protocol


def translated(text, story="loudness"):
    Path("texts.yaml").write_text(text, encoding="utf-8")
    return load_texts(Path("texts.yaml"), story)


def with_text(name, text):
    return re.sub(rf"^{name}:.*", lambda _: text, ENGLISH, flags=re.MULTILINE)


def test_the_root_config_is_the_shipped_default():
    assert (ROOT / "config.yaml").read_text("utf-8") == commented_yaml(preset("default"))


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_survives_init(name):
    command = ["init", "my study", "--preset", name]
    assert CliRunner().invoke(app, command).exit_code == 0
    read, shipped = load_materials(Path("my study/config.yaml")), Materials.of(preset(name))
    assert read.protocol.model_copy(update={"texts": None}) == shipped.protocol
    assert protocol_hash(read.protocol, {}) == protocol_hash(shipped.protocol, {})
    assert read.texts == shipped.texts
    assert "left alone" in str(CliRunner().invoke(app, command).exception)


def test_awkward_values_survive_writing():
    protocol = Protocol(name='no: #1 "ü"', seed=12345678901234567, bonus={"per_point": 1e-5})
    assert loaded(commented_yaml(protocol)) == protocol


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feedbak: off", "line 1, feedbak: there is no such key. Did you mean 'feedback'?"),
        ("trials:\n  practise: 4", "line 2, trials.practise: there is no such key. Did you mean"),
        ("practice: 4", "line 1, practice: this key belongs under trials"),
        ("task: ratings", "task: should be 'yes_no', 'rating' or 'confidence', not 'ratings'. Did"),
        ("sounds:\n  background_db: 35 dB", "line 2, sounds.background_db: should be a plain num"),
        ("sounds:\n  background_db: 35,5", "a point for decimals, not '35,5'"),
        ("sounds:\n  background_db: nan", "sounds.background_db: should be a finite number"),
        ("sounds:\n  signal: snaps", "line 2, sounds.signal: should be snap, tone, or a file"),
        ("sounds:\n  signal: twig.wav", "sounds.signal: there is no file twig.wav"),
        ("safety:\n  max_rms_db: 90", "safety.max_rms_db: should be less than or equal to 75"),
        ("checks:\n  quiz: nope", "checks.quiz: should be true or false"),
        ("trials:\n  practice: 4.5", "trials.practice: should be a whole number"),
        ("trials:\n  practice:", "trials.practice: has no value"),
        ("trials:\n  practice:4", "line 1, trials: should hold indented"),
        ("seed: 1\nseed: 2", "line 1, seed: given again on line 2"),
        ("trials:\n\tpractice: 4", "line 2: found character '\\t'"),
        ("keys:\n  left: space", "keys.left: 'space' is not a usable key"),
        ("keys:\n  left: J", "keys: left and right must be different"),
        ("detection:\n  fixed_db: 40", "detection.fixed_db: should be a list"),
        ("detection:\n  fixed_db: [38,5]", "detection.fixed_db: write decimals with a point"),
        ("detection:\n  fixed_db: [38,5, 40]", "detection.fixed_db: write decimals with a point"),
        ("loudness:\n  signal: {mean_db: 50}", "loudness: signal.mean_db must be above"),
        ("conditions:\n  - {name: a, hit: 2}", "line 2, conditions[1].correct_rejection: this key"),
        (CONDITION.replace("}", ", miss: 5}"), "Write a loss with a minus sign"),
        (CONDITION.replace("}", ", signal_probability: 75}"), "should be less than 1"),
        (CONDITION.replace("}", ", signal_probability: 0.001}"), "only one kind of trial"),
        (CONDITION.replace("a,", "Practice,"), "'Practice' is already in use"),
        (CONDITION.replace("a,", "=A1,"), "starts with a letter"),
        ("", "holds no `key: value` lines"),
        pytest.param("#" * 200_001, "is over 200 kB", id="large"),
        ("a: &a [*a]", "too many values"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_problem(text, message):
    with pytest.raises(TwigsnapError, match=rf"^config\.yaml.*{re.escape(message)}"):
        loaded(text)


@pytest.mark.parametrize(
    ("edit", "encoding"),
    [
        (str, "utf-8-sig"),
        (str, "utf-16"),
        (lambda text: text.replace("\n", "  \r\n"), "utf-8"),
        (lambda text: text.replace(": ", ":\xa0").replace("  ", "\xa0\xa0"), "utf-8"),
        (lambda text: text.replace(" off\n", " OFF\n").replace("wind", "Wind"), "utf-8"),
        (lambda text: text.replace("-2, 0, 2", "−2,0,2"), "utf-8"),
    ],
)
def test_other_ways_of_typing_and_saving(edit, encoding):
    text = (
        "name: 007\nfeedback: off\nsounds:\n  background: wind\n  seed: 3\n"
        "checks:\n  quiz: no\ndetection:\n  offsets_db: [-2, 0, 2]\n"
    )
    meant = Protocol(name="007", feedback="off", sounds={"seed": 3}, checks={"quiz": False})
    assert loaded(edit(text), encoding) == meant


def test_another_encoding_is_refused_with_the_remedy():
    with pytest.raises(TwigsnapError, match="Save it as UTF-8"):
        loaded("name: Größe", "cp1252")


def test_choosing_the_protocol():
    assert load_materials().protocol == preset("default")
    with pytest.raises(TwigsnapError, match="Did you mean 'ratings'"):
        load_materials(None, "rating")
    with pytest.raises(TwigsnapError, match="not both"):
        load_materials(Path("config.yaml"), "quick")


def test_a_calibration_s_date_is_never_guessed():
    Path("rig.yaml").write_text("calibration:\n  date: 01/02/2025")
    with pytest.raises(TwigsnapError, match=r"line 2, calibration\.date: .*year-month-day"):
        load_booth()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('score: "Punkte: {pionts}"', "score: {pionts} is not a placeholder of this text. Did you"),
        ("score: Punkte", "score: the placeholder {points} is missing"),
        ("score: Punkte {points} }", "score: has a brace"),
        ("score: {points}", "should be a piece of text. Put it in quotes"),
        ("score: Punkte: {points}", "put quotes round text"),
        ("scor: Punkte {points}", "scor: there is no such text. Did you mean 'score'?"),
        ("", "score: this text is missing"),
    ],
)
def test_a_mistake_in_a_translation(line, message):
    with pytest.raises(TwigsnapError, match=rf"^texts\.yaml.*{re.escape(message)}"):
        translated(with_text("score", line))


def test_a_translation_keeps_its_script_and_spaces():
    texts = translated(with_text("score", 'score: "{points}\xa0点: {points}"'))
    assert texts("score", points="{x}") == "{x}\xa0点: {x}"


def test_only_the_study_s_own_story_is_needed():
    without_stories = ENGLISH[: ENGLISH.index("  two_sounds:")]
    assert translated(without_stories)["signal"] == "Tiger"
    assert translated(ENGLISH, "tone")["signal"] == "Tone"
    with pytest.raises(TwigsnapError, match=r"stories\.tone\.signal: this text is missing"):
        translated(without_stories, "tone")


def test_the_documented_protocols_load_and_are_safe():
    Path("sounds").mkdir()
    hiss = np.random.default_rng(1).normal(0, 0.1, 24_000)
    soundfile.write("sounds/twig.wav", hiss[:400], 8000)
    soundfile.write("sounds/meadow.flac", hiss, 8000)
    page = (ROOT / "docs/protocol.md").read_text("utf-8")
    betas = []
    for example in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL):
        protocol = loaded(example)
        require_safe(SoundSet(protocol, load_materials().recording_paths), example)
        betas += [each.optimal_beta for each in protocol.conditions]
    assert betas[:5] == pytest.approx([1 / 5, 5, 1 / 6, 1, 6])
