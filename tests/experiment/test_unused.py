"""A setting is called unused exactly when changing it leaves the session as it was."""

import pytest

from experiment.protocol.presets import PRESETS, preset
from experiment.protocol.unused import unused_setting_warnings
from tests.experiment.support import essence, new_session, short, sit
from tests.studies import kinds, twigsnap

NO_PAIRS = {"trials": {"two_interval": 0, "two_interval_warmup": 4}}
FIXED = {"design": "detection", "detection": {"fixed_db": [38, 40]}}
STAIRCASE = {"design": "detection", "sounds": {"background_db": 50}}
DEAF = {"checks": {"listening": False, "headphones": False}}


def with_setting(settings, key, value):
    section, _, rest = key.partition(".")
    inner = with_setting(settings.get(section, {}), rest, value) if rest else value
    return settings | {section: inner}


def experience(data, protocol):
    folder = new_session(data, protocol)
    rig = sit(folder)
    return rig.pages, rig.views, [shown for _, *shown in rig.feedback], essence(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "key", "value", "cause"),
    [
        ({}, "rating_points", 5, "task is yes_no"),
        ({"task": "rating"}, "rating_points", 5, None),
        ({}, "detection.fixed_db", [38], "design is loudness"),
        ({}, "detection.example_db", 45, "design is loudness"),
        (FIXED, "detection.example_db", 45, None),
        (FIXED, "loudness.signal", {"mean_db": 58}, "design is detection"),
        ({}, "loudness.signal", {"mean_db": 58}, None),
        (FIXED, "sounds.noise", "tone", "design is detection"),
        (FIXED, "detection.offsets_db", [1], "detection.fixed_db is set"),
        (FIXED, "detection.staircase", {"max_db": 30}, "detection.fixed_db is set"),
        (STAIRCASE, "detection.offsets_db", [1], None),
        (NO_PAIRS, "trials.two_interval_warmup", 9, "trials.two_interval is 0"),
        (NO_PAIRS, "trials.two_interval_points", 9, "trials.two_interval is 0"),
        (NO_PAIRS | STAIRCASE, "trials.two_interval_points", 9, "trials.two_interval is 0"),
        ({}, "trials.two_interval_points", 9, None),
        (NO_PAIRS, "timing.gap_s", 1, "trials.two_interval is 0"),
        (NO_PAIRS | STAIRCASE, "timing.gap_s", 1, None),
        (NO_PAIRS | {"task": "two_interval"}, "timing.gap_s", 1, None),
        (NO_PAIRS | DEAF | {"task": "rating"}, "keys.left", "a", "task is rating"),
        (NO_PAIRS | {"task": "rating"}, "keys.left", "a", None),
        (DEAF | {"task": "rating"}, "keys.left", "a", None),
        (DEAF, "checks.level_db", 50, "checks.listening and checks.headphones are false"),
        ({"checks": {"listening": False}}, "checks.level_db", 50, None),
    ],
)
def test_a_change_either_matters_or_is_warned_of(tmp_path, settings, key, value, cause):
    before, after = short(**settings), short(**with_setting(settings, key, value))
    assert unused_setting_warnings(before) == []
    warned = [warning.facts for warning in unused_setting_warnings(after)]
    assert warned == ([{"settings": [key], "cause": cause}] if cause else [])
    is_same = experience(tmp_path / "before", before) == experience(tmp_path / "after", after)
    assert is_same == bool(cause)


def test_setting_both_two_interval_counts_to_zero_is_no_mistake():
    protocol = short(trials={"two_interval": 0, "two_interval_warmup": 0})
    assert unused_setting_warnings(protocol) == []


@pytest.mark.parametrize("name", PRESETS)
def test_no_preset_warns(name):
    assert unused_setting_warnings(preset(name)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["simulate --participants 1", "sounds", "power --studies 100 --participants 4"]
)
def test_commands_warn_and_go_on(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("detection: {fixed_db: [38], example_db: 45}\n")
    code, _, err = twigsnap(*command.split())
    assert code == 0
    assert kinds(err.warnings) == ["unused_setting"]
    assert "config.yaml: detection.fixed_db, detection.example_db" in err
