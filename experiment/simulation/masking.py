"""The threshold that a model listener is assumed to have for some sounds. It is only a sketch."""

from experiment.protocol.sounds import EAR_GAINS, Sounds

_IN_QUIET_DB, _E_OVER_N0_DB, _UNDER_BACKGROUND_DB = 10, 10, 15
# Round figures for the masking level difference at low frequencies.
_ANTIPHASE_RELEASE_DB, _ONE_EAR_RELEASE_DB = 12, 6


def assumed_threshold_db(sounds: Sounds) -> float:
    """E/N0 of 10 dB for a tone in white noise, and otherwise 15 dB under the background.

    It is lower where signal and masker differ between the ears, and 10 dB with no masker.
    """
    signal, masker = EAR_GAINS[sounds.ears], EAR_GAINS[sounds.masker_ears]
    has_clear_ear = any(own and not under for own, under in zip(signal, masker, strict=True))
    if sounds.masker == "absent" or has_clear_ear:
        return _IN_QUIET_DB
    masked_db = sounds.background_db - _UNDER_BACKGROUND_DB
    if (sounds.signal, sounds.background) == ("tone", "white"):
        masked_db = _E_OVER_N0_DB - sounds.e_over_n0_db(0)
    if signal == masker:
        return masked_db
    return masked_db - (_ANTIPHASE_RELEASE_DB if all(signal) else _ONE_EAR_RELEASE_DB)
