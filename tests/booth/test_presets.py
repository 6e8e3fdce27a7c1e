"""A short session of each of the other presets, with the recording checked against the log."""

import re

import numpy as np
import pytest

from experiment.protocol.texts import english_yaml, load_texts
from stimuli.snap import snap
from stimuli.tone import tone
from tests.booth.eye import Eye
from tests.booth.robot import assert_log_matches_recording, find_sounds, mash
from tests.booth.virtual import RATE_HZ, Booth, finish, wait_for

pytestmark = pytest.mark.xdist_group("booth")

ONE_CONDITION = [{"name": "even-keeled", "hit": 6, "correct_rejection": 6}]
TRANSLATION = {
    "story_title": "Ein Knacken im Gras: Übung, forêt, señal",
    "story": "草むらで小枝が折れる音がします。虎でしょうか、それともただの風でしょうか。"
    "手がかりは音の大きさだけです。\\nВы охотник в высокой траве. Είναι τίγρης; Tiếng hổ?"
    "\\nأنت صياد في العشب الطويل.\\nאתה צייד בעשב הגבוה.\\nआप ऊँची घास में शिकारी हैं।",
    "signal": "虎",
    "noise": "Степь",
    "question_yes_no": "호랑이인가요, 초원인가요?",
    "table_was_noise": "Es war bloß die Prärie im Frühjahrswind",
}


def assert_nothing_else_sounded(booth, rows, template, treble=True):
    """Each logged sound was heard in its own interval, and the other intervals were empty."""
    onsets_s = assert_log_matches_recording(booth, rows, template, treble=treble)
    logged_s = np.array(
        [
            float(row[onset])
            for row in rows
            for level, onset in (("level_db", "onset_s"), ("level2_db", "onset2_s"))
            if row[level]
        ]
    )
    # Half of the 0.45 s from one interval to the next.
    np.testing.assert_allclose(np.diff(onsets_s), np.diff(logged_s), atol=0.22)
    first_trial_s = onsets_s[0] - logged_s[0] + float(rows[0]["onset_s"])
    recording = booth.heard(round((first_trial_s - 0.3) * RATE_HZ))[:, 0]
    assert len(find_sounds(recording, template, 36, treble)[0]) == len(logged_s)


def test_detection_plays_a_snap_only_where_the_log_has_one(booth):
    staircase = {"trials": 10, "min_db": 48, "max_db": 66, "settled_sd_db": 20}
    booth.configure(
        "detection",
        conditions=ONE_CONDITION,
        trials={"scored_per_block": 6},
        sounds={"background_db": 35},
        # One key throughout puts the threshold near the top, so the levels lie below it.
        detection={"staircase": staircase, "offsets_db": [-9, -6]},
    )
    process = booth.twigsnap("run", "007")
    mash(booth, process, "f")
    finish(process)

    rows = booth.trials()
    assert [row["phase"] for row in rows] == ["staircase"] * 10 + ["main"] * 6
    assert [bool(row["level_db"]) for row in rows] == [row["stimulus"] == "signal" for row in rows]
    assert_nothing_else_sounded(booth, rows, snap(RATE_HZ, 1))
    (threshold,) = booth.events("threshold")
    played_db = [float(row["level_db"]) for row in rows[10:] if row["level_db"]]
    assert {round(level_db - threshold["level_db"]) for level_db in played_db} == {-9, -6}


def test_tone_with_an_early_press_and_a_timeout(booth):
    booth.configure(
        "tone",
        conditions=ONE_CONDITION,
        trials={"scored_per_block": 6},
        # Far above the preset's levels, at which no measurement could find every tone.
        detection={"fixed_db": [58, 62, 66]},
        sounds={"background_db": 45},
        timing={"wait_min_s": 1.2, "wait_max_s": 1.2, "answer_limit_s": 2},
    )
    process = booth.twigsnap("run", "007")
    eye = Eye(booth, process)
    eye.pass_warnings()
    eye.answer("space", title="A tone in the noise")
    eye.pass_volume_steps()
    eye.wait(title="Even-keeled")
    booth.call("xdotool", "key", "space", "sleep", "0.7", "key", "j")
    wait_for(booth.trials, "the first trial")
    mash(booth, process, "fj")
    finish(process)

    first, *rest = rows = booth.trials()
    assert (first["outcome"], first["early_presses"]) == ("timeout", "1")
    assert first["key"] == first["response"] == first["rt_s"] == ""
    assert all(int(row["early_presses"]) > 0 and float(row["rt_s"]) >= 0 for row in rest)
    assert_nothing_else_sounded(booth, rows, tone(RATE_HZ), treble=False)


def test_ratings_on_the_number_keys_and_the_keypad(booth):
    booth.configure("ratings")
    process = booth.twigsnap("run", "007", "--cell", "A-left")
    eye = Eye(booth, process)
    eye.pass_warnings()
    eye.answer("space", title="A crack in the grass")
    eye.pass_volume_steps()
    eye.answer("space", "rating-instruction", title="Even-keeled")
    for key in ("1", "3", "KP_Left", "6"):  # The keypad's 4.
        eye.answer(key, "rating", caption="Tiger or prairie, and how sure?")
    eye.answer("space", title="Thank you!")
    finish(process)

    rows = booth.trials()
    answers = [(row["key"], row["rating"], row["response"]) for row in rows]
    assert answers == [("1", "6", "yes"), ("3", "4", "yes"), ("4", "3", "no"), ("6", "1", "no")]
    assert_log_matches_recording(booth, rows)


def test_priors_in_translation_on_a_4k_screen(tmp_path):
    texts = english_yaml()
    for name, words in TRANSLATION.items():
        entry = re.search(rf"^{name}:.*\n(?:\n*  .*\n)*", texts, re.MULTILINE)[0]
        texts = texts.replace(f"\n{entry}", f'\n{name}: "{words}"\n')
    (tmp_path / "texts.yaml").write_text(texts, encoding="utf-8")
    with Booth(tmp_path, "3840x2160") as booth:
        booth.configure("priors", texts="texts.yaml")
        process = booth.twigsnap("run", "007", "--cell", "ABC-right")
        eye = Eye(booth, process, load_texts(tmp_path / "texts.yaml", "loudness"))
        eye.pass_warnings()
        eye.answer("space", "4k-translated-story", title=TRANSLATION["story_title"])
        eye.pass_volume_steps()
        eye.answer("space", "4k-translated-instruction", title="Often")
        eye.wait("4k-translated-trial", caption=TRANSLATION["question_yes_no"])
        mash(booth, process, "fj")
        finish(process)

        rows = booth.trials()
        signals = [row["condition"] for row in rows if row["stimulus"] == "signal"]
        assert signals == ["common"] * 3 + ["even"] * 2 + ["rare"]
        assert_log_matches_recording(booth, rows)
