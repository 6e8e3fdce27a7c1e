"""The texts that only some studies show. A translation needs them only if its study does."""

from experiment.protocol.english import english_values
from experiment.protocol.forms import GROUP_ITEM
from experiment.protocol.model import Protocol
from experiment.protocol.texts import BROWSER_PREFIX
from experiment.tasks import TASKS

_CONSENT = """
consent_question consent_yes consent_no consent_again declined_title declined
"""
_FORMS = """
form_title form_arrows form_type form_skip form_optional form_needed form_number form_min form_max
"""
BOX_TEXTS = """
box_continue box_begin box_choose box_replay box_key_test box_form_choose box_form_arrows
box_form_type box_check_retry box_close
"""


def optional_texts(protocol: Protocol) -> dict[str, bool]:
    """Each one's name, and whether this protocol can show it."""
    sounds = [each.sounds for each in protocol.variants]
    maskers = {each.masker for each in sounds} if protocol.design == "detection" else set()
    features = {
        # These depend on the booth, and not on the protocol.
        f"{BOX_TEXTS} paused_title paused focus unfocused": False,
        _CONSENT: bool(protocol.consent),
        "consent_title": bool(protocol.consent)
        or any(e.name == GROUP_ITEM for e in protocol.intake),
        _FORMS: bool(protocol.items),
        "form_choose": bool(protocol.consent or protocol.items),
        "story_gated examples_noise_gated": "gated" in maskers,
        "story_absent examples_noise_absent": "absent" in maskers,
        "examples_signal_faint": bool(maskers - {"steady"}),
        "sounds_change": any(each.stimuli != protocol.stimuli for each in protocol.variants),
        "ear_left": any(each.ears == "left" for each in sounds),
        "ear_right": any(each.ears == "right" for each in sounds),
    }
    return (
        {name: False for name in english_values() if name.startswith(BROWSER_PREFIX)}
        | {name: False for task in TASKS.values() for name in task.texts}
        | {name: True for task in protocol.tasks for name in task.texts}
        | {name: is_shown for names, is_shown in features.items() for name in names.split()}
    )
