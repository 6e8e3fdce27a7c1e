"""Which calibration holds, for which study and at which volume."""

import datetime
import struct

import pytest

from experiment.booth.calibration import log_folder, withdraw_calibration
from experiment.booth.gain import calibrated_gain, calibration_for, nominal_gain
from experiment.booth.live import FOLDER_VARIABLE, Broadcast
from experiment.booth.real_session import warnings_page
from experiment.booth.settings import BoothSettings, load_booth, save_calibration
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.sections import Safety
from experiment.rigs.lab.mixers import OutputGoneError, named_like, volume_of
from experiment.rigs.lab.mixers.core_audio import CoreAudioMixer
from experiment.session.equipment import MUTED_DB
from experiment.session.record import Calibration, Device
from tests.studies import kinds, refused

MATERIALS = Materials.of(Protocol())


@pytest.fixture(autouse=True)
def in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def device(name="USB DAC", output=None):
    return Device(name=name, host_api="ALSA", rate_hz=48_000, output=output)


def at(left_db, right_db=None, is_muted=False):
    return volume_of(50, left_db, left_db if right_db is None else right_db, is_muted)


def made(days_old=0, name="USB DAC", **more):
    date = datetime.date.today() - datetime.timedelta(days_old)
    return Calibration(device=name, full_scale_db=103, date=date, headphones="no", meter="", **more)


def calibrate(which, full_scale_db):
    readings_db = [full_scale_db - below for below in (30, 40, 50)]
    save_calibration(which, readings_db, "no", "b", volume=at(-20))


def scales_db(booth=None):
    return [calibration.full_scale_db for calibration in (booth or BoothSettings()).calibrations()]


@pytest.mark.parametrize(
    ("standing", "warned"),
    [
        ([made()], []),
        ([made(80)], []),
        ([made(name="Speakers"), made()], []),
        ([made(100)], ["calibration_old"]),
        ([made(-30)], ["calibration_in_future"]),
    ],
)
def test_a_devices_own_calibration_is_used(standing, warned):
    used, warnings = calibration_for(standing, "USB DAC", Safety())
    assert (used, kinds(warnings)) == (standing[-1], warned)


@pytest.mark.parametrize(
    ("standing", "device", "output", "cause", "actions"),
    [
        ([], "USB DAC", None, "never", ["calibrate"]),
        ([made(name="Speakers")], "USB DAC", None, "other_device", ["calibrate"]),
        ([made(output="usb")], "pulse", "usb", "other_device", ["choose_device", "calibrate"]),
        ([made(name="pulse", output="phones")], "pulse", "speaker", "other_output", ["calibrate"]),
        ([made(name="default", output="phones")], "default", None, "other_output", ["calibrate"]),
    ],
)
def test_no_other_calibration_is_used(standing, device, output, cause, actions):
    used, (warning,) = calibration_for(standing, device, Safety(), output)
    assert (used, warning.kind, warning.facts["cause"]) == (None, "uncalibrated", cause)
    assert (warning.actions, f"'{device}'" in warning.problem) == (actions, True)
    with refused("calibration_required", cause=cause):
        calibration_for(standing, device, Safety(require_calibration=True), output)


@pytest.mark.parametrize(
    ("name", "measured", "now", "warned"),
    [
        ("pulse", "usb (phones)", "usb (phones)", []),
        ("pulse", None, "usb (phones)", ["device_is_alias"]),
        ("Microsoft Sound Mapper - Output", None, None, ["device_is_alias"]),
    ],
)
def test_a_calibration_of_an_alias_is_doubted_unless_it_names_its_output(
    name, measured, now, warned
):
    used, warnings = calibration_for([made(name=name, output=measured)], name, Safety(), now)
    assert (used is not None, kinds(warnings)) == (True, warned)


# Windows cuts device names at 31 characters, often after a space.
@pytest.mark.parametrize("name", ["HDA: ALC #1 (hw:0,0)", 'Hörer "B" \\ 2', "null", "Phones (USB "])
def test_a_saved_calibration_serves_its_device_in_a_study_with_no_rig_yaml(name):
    calibrate(device(name), 103.25)
    used, warnings = calibration_for(BoothSettings().calibrations(), name, Safety())
    assert (used.full_scale_db, used.headphones, used.volume) == (103.25, "no", at(-20))
    assert warnings == ()
    assert BoothSettings().usual_calibration() == used
    assert BoothSettings(device=name.upper()).usual_calibration() == used


def test_each_output_keeps_its_latest_calibration_until_another_is_begun():
    old_study = BoothSettings(calibration=made(output="phones"))
    calibrate(device("pulse", "speakers"), 90)
    assert scales_db(old_study) == [90, 103]
    calibrate(device("pulse", "phones"), 106)
    assert scales_db(old_study) == scales_db() == [106, 90]
    withdraw_calibration(device("default", "phones"))
    assert scales_db(old_study) == scales_db() == [90]


def test_an_edited_calibration_is_refused_and_never_passed_over():
    calibrate(device(), 100)
    calibrate(device(), 106)
    latest = max(log_folder().glob("*.yaml"))
    latest.write_text(latest.read_text().replace("full_scale_db: 106", "full_scale_db: 86"))
    with refused("damaged_calibration", cause="calibration_edited", file=str(latest)):
        scales_db()


@pytest.mark.parametrize("calibration", ["", "calibration: {full_scale_db: loud}"])
def test_calibrating_keeps_the_chosen_screen(tmp_path, calibration):
    (tmp_path / "rig.yaml").write_text(f"screen: 2\n{calibration}")
    calibrate(device(), 100)
    assert load_booth() == BoothSettings(screen=2, device="USB DAC")


@pytest.mark.parametrize(
    ("now", "facts"),
    [
        (at(0), {"above_db": 20}),
        (at(-20.6), {"above_db": pytest.approx(-0.6)}),
        (at(-20, -26), {"above_db": -6}),
        (at(-20, is_muted=True), {"is_muted": True}),
        (at(-20, float("-inf")), {"above_db": MUTED_DB + 20, "is_muted": False}),
    ],
)
def test_a_calibration_is_refused_at_any_other_volume(now, facts):
    standing = [made(volume=at(-20))]
    gain = calibrated_gain(MATERIALS, device(), at(-20.4), standing)
    assert (gain.sounds.full_scale_db, gain.volume, gain.warnings) == (103, at(-20), ())
    with refused("volume_moved", **facts):
        calibrated_gain(MATERIALS, device(), now, standing)


def test_a_calibration_with_no_volume_is_held_to_the_one_that_the_sitting_finds():
    gain = calibrated_gain(MATERIALS, device(), at(-7), [made()])
    assert (gain.volume, kinds(gain.warnings)) == (at(-7), ["calibration_lacks_volume"])


@pytest.mark.parametrize(
    ("now", "calibrated_at", "scales"),
    [
        (at(-20), None, (100, 100)),
        (at(-20), at(-20), (100, 100)),
        (at(-20), at(0), (100, 100)),
        (at(-5, -8), at(-5, -8), (115, 112)),
        (at(-25), at(-25), (95, 95)),
        (at(-25), None, None),  # Someone found it too loud.
        (at(-25), at(0), None),
        (at(-50), at(-50), None),  # It would clip.
    ],
)
def test_a_nominal_session_makes_up_only_for_a_calibrations_volume(now, calibrated_at, scales):
    standing = [made(volume=calibrated_at)] if calibrated_at else []
    if scales is None:
        with refused("volume_moved", above_db=now.left_db + 20):
            nominal_gain(MATERIALS, device(), now, standing, at(-20))
    else:
        gain = nominal_gain(MATERIALS, device(), now, standing, at(-20))
        assert (gain.sounds.ear_scales_db, gain.calibration, gain.volume) == (scales, None, now)


def test_a_devices_name_is_found_even_with_its_accents_garbled():
    names = ["Kopfhörer (Realtek)", "Lautsprecher (Realtek)"]
    assert named_like("KopfhÃ¶rer (Realtek)", names) == named_like(names[0], names) == [0]
    with pytest.raises(LookupError):
        named_like("Kopfhörer (USB)", names)


def test_a_macs_properties_give_its_volume_its_socket_and_its_loss():
    """These are made-up values in the layout of AudioHardware.h. No Mac has given them."""
    known = {
        (1, b"dev#", 0): struct.pack("II", 40, 41),
        **{
            (number, b"name", 0): b"Built-in\0" for number in (40, 41)
        },  # The first is a microphone.
        (41, b"stm#", 0): struct.pack("I", 42),
        (41, b"livn", 0): struct.pack("I", 1),
        (41, b"ssrc", 0): struct.pack("I", 0x6864706E),
        (41, b"volm", 1): struct.pack("f", 0.25),
        (41, b"vold", 1): struct.pack("f", -30),
        (41, b"vold", 2): struct.pack("f", -33),
        (41, b"mute", 0): struct.pack("I", 0),
    }
    mixer = CoreAudioMixer("Built-in", lambda who, what, _, at: known.get((who, what, at), b""))
    assert mixer.read() == ("hdpn", volume_of(25, -30, -33, False))
    known[41, b"livn", 0] = struct.pack("I", 0)
    with pytest.raises(OutputGoneError):
        mixer.read()


@pytest.mark.parametrize("is_from_desk", [False, True])
def test_the_warning_screen_says_what_to_do_unless_a_desk_does(tmp_path, monkeypatch, is_from_desk):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if is_from_desk:
        monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    _, (old,) = calibration_for([made(100)], "USB DAC", Safety())
    with Broadcast(tmp_path) as broadcast:
        body = warnings_page([old], broadcast.controls).body
    assert old.problem in body
    assert (old.remedies[0].at_terminal in body) != is_from_desk
