"""Settings files at the edges of YAML, and numbers at the edges of floating point."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import analyze
from experiment.errors import TwigsnapError
from experiment.protocol.loading import load_materials
from tests.studies import BRIEF, add, protocol_of


def load(folder, text):
    (folder / "config.yaml").write_bytes(text.encode())
    return load_materials(folder / "config.yaml").protocol


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f"%YAML {v}\n---\nseed: 2", "Remove the line") for v in ("1.3", "1.0", "2.0", "one")),
        ('name: "\\UFFFFFFFF"', "Use single quotes"),
        ('name: "\\U00110000"', "Use single quotes"),
        ('seed: 2\nname: "\\ud800"', "line 2, name: a backslash"),
        ("seed: 2\nname: pasted\vtext", "line 2: there is an invisible control character (U+000B)"),
        ('conditions: [{name: "a\\x01", hit: 1, correct_rejection: 1}]', "must be one line"),
        ("conditions: [{name: a, hit: 1e-320, correct_rejection: 1}]", "hit: 1e-320 is too near"),
        ("conditions: [{name: a, hit: 0, miss: -1e-320, correct_rejection: 1}]", "too near zero"),
        ("loudness: {noise: {sd_db: 1e-200}}", "sd_db: 1e-200 is too near zero"),
        ("detection: {offsets_db: [0, 1e-320]}", "offsets_db[2]: 1e-320 is too near zero"),
    ],
)
def test_the_cause_is_named(tmp_path, text, message):
    with pytest.raises(TwigsnapError, match=re.escape(message)):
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
    assert {each["name"] for each in person["conditions"]} == {"odd", "even"}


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
