"""Settings files at the edges of YAML, and numbers at the edges of floating point."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import analyze
from experiment.errors import TwigsnapError
from experiment.protocol.loading import load_materials
from tests.studies import BRIEF, add, protocol_of, refused


def load(folder, text):
    (folder / "config.yaml").write_bytes(text.encode())
    return load_materials(folder / "config.yaml").protocol


@pytest.mark.parametrize(
    ("text", "kind", "facts"),
    [
        *((f"%YAML {v}\n---\nseed: 2", "yaml_version", {}) for v in ("1.3", "1.0", "2.0", "one")),
        ('name: "\\UFFFFFFFF"', "bad_escape", {}),
        ('name: "\\U00110000"', "bad_escape", {}),
        ('seed: 2\nname: "\\ud800"', "bad_escape", {"line": 2, "key": "name"}),
        ("seed: 2\nname: pasted\vtext", "control_character", {"line": 2}),
        ('conditions: [{name: "a\\x01", hit: 1, correct_rejection: 1}]', "bad_name", {}),
        (
            "conditions: [{name: a, hit: 1e-320, correct_rejection: 1}]",
            "too_near_zero",
            {"key": "conditions[1].hit"},
        ),
        (
            "conditions: [{name: a, hit: 0, miss: -1e-320, correct_rejection: 1}]",
            "too_near_zero",
            {"key": "conditions[1].miss"},
        ),
        ("loudness: {noise: {sd_db: 1e-200}}", "too_near_zero", {"key": "loudness.noise.sd_db"}),
        (
            "detection: {offsets_db: [0, 1e-320]}",
            "too_near_zero",
            {"key": "detection.offsets_db[2]"},
        ),
    ],
)
def test_the_cause_is_named(tmp_path, text, kind, facts):
    with refused(kind, **facts):
        load(tmp_path, text)


def test_what_a_script_writes_is_read(tmp_path):
    written = json.dumps({"name": "🐯", "detection": {"offsets_db": [0.1 + 0.2 - 0.3, 2]}})
    protocol = load(tmp_path, f"%YAML 1.2\n---\n{written}")
    assert (protocol.name, protocol.detection.offsets_db[0]) == ("🐯", 0.1 + 0.2 - 0.3)


@pytest.mark.parametrize(("hit", "correct_rejection"), [(1e-320, 1), (1e5, 1e-320)])
def test_a_stored_session_with_such_a_payoff_is_analysed(tmp_path, hit, correct_rejection):
    odd = {"name": "odd", "hit": hit, "correct_rejection": correct_rejection}
    even = {"name": "even", "hit": 1, "correct_rejection": 1}
    add(tmp_path / "data", "007", protocol_of(trials=BRIEF, conditions=[odd, even]))
    analyze(tmp_path / "data").write(tmp_path / "out")
    (person,) = json.loads((tmp_path / "out/results.json").read_text())["participants"]
    assert {condition["name"] for condition in person["conditions"]} == {"odd", "even"}


_PIECES = (
    *("%YAML 1.", "%TAG ! ", "---", "...", "name", "seed", "texts", "sounds", "signal", "<<", "\n"),
    *(": ", "- ", "? ", "  ", "[", "]", "{", "}", ",", '"', "'", "|", ">", "&a ", "*a", "!", "!!"),
    *("\\U", "\\x", "\\0", "d800", "0", "1", "3", "FFFF", "%", ".wav", "\x85", "\ufeff", "\x01"),
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join))
def test_no_file_gives_a_traceback(tmp_path_factory, text):
    with suppress(TwigsnapError):
        load(tmp_path_factory.getbasetemp(), text)
