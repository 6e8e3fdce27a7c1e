"""The pins install without a compiler wherever twigsnap says that it installs."""

import re

import pytest

from tools import pins
from tools.pins import CONSTRAINTS, TARGETS, PinError, check
from tools.support import WHEELS_ONLY

pytestmark = pytest.mark.slow
BUILDS = {f"{build.system} {build.processor} {version}": build for build, version in TARGETS}


def check_on(target, constraints=CONSTRAINTS):
    check(BUILDS[target], target.split()[-1], constraints)


def pins_with(tmp_path, name, replacement):
    text, count = re.subn(rf"(^{name}==.*\n)+", replacement, CONSTRAINTS.read_text(), flags=re.M)
    assert count == 1
    (tmp_path / "constraints.txt").write_text(text)
    return tmp_path / "constraints.txt"


# Renewing checks every target. These are the ones that labs have.
@pytest.mark.parametrize(
    "target",
    [
        "Windows x64 3.11.9",
        "macOS arm64 3.11.9",
        "macOS x64 3.11.9",
        "Linux x64 3.11.2",
        "Linux x64 3.12.3",
        "Linux x64 3.13",
        "Windows x64 3.12.3",
        "Windows x64 3.13",
        "macOS arm64 3.13",
        "macOS x64 3.13",
    ],
)
def test_every_package_is_pinned_and_needs_no_compiler(target):
    check_on(target)


@pytest.mark.parametrize(
    ("target", "name", "pin"),
    [
        ("Windows x64 3.11.9", "pyglet", "pyglet==1.5.27\n"),
        ("Linux x64 3.11.2", "soupsieve", "soupsieve==4.1.6\n"),
        ("macOS arm64 3.11.9", "opencv-python", "opencv-python==5.1.0.95\n"),
        ("Windows x64 3.13", "colorama", "colorama==0.4.6 ; sys_platform == 'linux'\n"),
    ],
)
def test_a_pin_that_suits_only_one_linux_computer_is_caught(tmp_path, target, name, pin):
    with pytest.raises(PinError, match=name):
        check_on(target, pins_with(tmp_path, name, pin))


def test_a_dependency_that_comes_only_as_source_is_refused_unless_it_is_listed(monkeypatch):
    monkeypatch.setattr(pins, "NO_COMPILING", [WHEELS_ONLY])
    with pytest.raises(PinError, match="esprima"):
        check_on("Windows x64 3.11.9")


def test_renewing_keeps_the_pins_and_writes_nothing_if_they_fail(tmp_path, monkeypatch):
    current = CONSTRAINTS.read_text()
    copy = pins_with(tmp_path, "pyglet", "pyglet==1.5.27\n")
    frozen = copy.read_text()
    monkeypatch.setattr(pins, "CONSTRAINTS", copy)
    # Windows has no pywinhook wheel for 3.12, so PsychoPy cannot be promised there.
    monkeypatch.setattr(pins, "TARGETS", [(BUILDS["Windows x64 3.11.9"], "3.12.3")])
    with pytest.raises(PinError, match="PsychoPy"):
        pins.renew([])
    assert copy.read_text() == frozen
    monkeypatch.setattr(pins, "TARGETS", [])
    pins.renew([])
    assert copy.read_text() == current


def test_the_pins_name_no_place_and_no_marker_that_crashes_pip():
    assert not re.search(r"[/\\]|platform_release", CONSTRAINTS.read_text())
