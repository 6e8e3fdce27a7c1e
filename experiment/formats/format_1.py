"""The names that format 1 had. They never change: whatever is not here is an addition."""

_COLUMNS = """
participant session block trial phase task condition stimulus level_db level2_db offset_db key
response rating chosen_interval outcome points onset_s onset2_s rt_s early_presses underruns sitting
listener
"""
_SETTINGS = """
name design task rating_points feedback conditions conditions.name conditions.hit conditions.miss
conditions.false_alarm conditions.correct_rejection conditions.signal_probability sounds
sounds.signal sounds.noise sounds.background sounds.background_db sounds.seed loudness
loudness.noise loudness.noise.mean_db loudness.noise.sd_db loudness.signal loudness.signal.mean_db
loudness.signal.sd_db loudness.truncate_sd loudness.sampling detection detection.offsets_db
detection.fixed_db detection.example_db detection.staircase detection.staircase.trials
detection.staircase.min_db detection.staircase.max_db detection.staircase.settled_sd_db trials
trials.examples trials.practice trials.blocks_per_condition trials.warmup_per_block
trials.scored_per_block trials.two_interval trials.two_interval_warmup trials.two_interval_points
timing timing.wait_min_s timing.wait_max_s timing.listen_s timing.gap_s timing.answer_limit_s
timing.feedback_s keys keys.left keys.right safety safety.max_rms_db safety.max_peak_db
safety.require_calibration safety.calibration_warn_days checks checks.keys checks.listening
checks.headphones checks.quiz checks.level_db exclusions exclusions.min_d_prime
exclusions.max_one_key_blocks exclusions.fast_rt_s exclusions.max_fast_fraction
exclusions.max_timeout_fraction exclusions.max_audio_fault_fraction
exclusions.min_completed_fraction bonus bonus.per_point bonus.floor bonus.cap bonus.currency
bonus.announce equivalence_margin seed texts
"""
_TEXTS = """
font signal noise continue begin choose device story_title story bonus_title bonus_rule
resumed_title resumed volume_title volume examples_title examples_noise examples_signal replay
key_test_title key_test key_test_wrong listening_title listening_intro listening_count listening_ear
left_ear right_ear headphones_title headphones_intro headphones_question check_failed_title
check_failed check_swapped check_retry how_yes_no how_rating how_two_interval time_limit
question_yes_no question_rating question_two_interval first second rating_sure_signal
rating_very_likely_signal rating_likely_signal rating_maybe_signal rating_unsure rating_maybe_noise
rating_likely_noise rating_very_likely_noise rating_sure_noise conditions.practice.title
conditions.practice.story conditions.staircase.title conditions.staircase.story
conditions.two-interval.title conditions.two-interval.story conditions.jumpy.title
conditions.jumpy.story conditions.even-keeled.title conditions.even-keeled.story
conditions.hungry.title conditions.hungry.story conditions.common.title conditions.common.story
conditions.even.title conditions.even.story conditions.rare.title conditions.rare.story prior
advice_yes advice_no advice_even points_per_pair table_say table_was_signal table_was_noise
quiz_title quiz_points quiz_option quiz_lean quiz_neither quiz_wrong_title quiz_points_explained
listen progress warmup score right wrong unsure too_slow was_signal was_noise was_first was_second
break_title break break_points waiting_title waiting stop_title stop stop_keys halt_title halt
end_title end end_bonus close stories.two_sounds.story stories.two_sounds.examples_noise
stories.two_sounds.examples_signal stories.two_sounds.how_two_interval stories.detection.story
stories.detection.examples_noise stories.detection.examples_signal
stories.detection.how_two_interval stories.tone.signal stories.tone.noise stories.tone.story_title
stories.tone.story stories.tone.examples_noise stories.tone.examples_signal
stories.tone.how_two_interval stories.tone.question_yes_no stories.tone.question_rating
stories.tone.question_two_interval stories.tone.rating_sure_signal
stories.tone.rating_very_likely_signal stories.tone.rating_likely_signal
stories.tone.rating_maybe_signal stories.tone.rating_maybe_noise stories.tone.rating_likely_noise
stories.tone.rating_very_likely_noise stories.tone.rating_sure_noise stories.tone.table_was_signal
stories.tone.table_was_noise stories.tone.was_signal stories.tone.was_noise
"""

COLUMNS = tuple(_COLUMNS.split())
SETTINGS = frozenset(_SETTINGS.split())
TEXTS = frozenset(_TEXTS.split())

# Format 1's `stopped` events named a Python class.
_CAUSES = {
    "Stopped": "request",
    "KeyboardInterrupt": "request",
    "SoundError": "sound_device",
    "DiskError": "disk",
    "StaircaseError": "staircase",
}


def plain_cause(stored: str) -> str:
    """Return why a sitting stopped as today's code for it, whichever format stored it."""
    return stored if stored.islower() else _CAUSES.get(stored, "error")
