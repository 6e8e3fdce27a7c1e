"""A booth's volume, markers and response box, as they are set and as a session records them."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from experiment.errors import TwigsnapError
from experiment.protocol.fields import AnyCase, Number, Section

MUTED_DB = -10_000.0
"""Below any sum of a card's controls."""
# A slider cannot always be put back exactly, and a meter is no more exact than this.
_TOLERANCE_DB = 0.5
RESPONSE_BOX, TRIGGER_BOX, LSL_RECORDER = "response box", "trigger box", "LSL recorder"
BETWEEN_DEVICES = " and "
"""In the log's `device_fault`, where several were away."""
LSL_NAME, LSL_TYPE = "twigsnap", "Markers"

_Byte = Annotated[int, Field(ge=0, le=255)]
_Port = Annotated[str, Field(min_length=1, max_length=200)]
_Baud = Annotated[int, Field(ge=50, le=4_000_000)]


class Volume(Section):
    """The system's volume, as a calibration and a session record it."""

    percent: int
    """Where the system's slider stood."""
    left_db: Number
    """The gain of all the system's controls together, in the left ear."""
    right_db: Number
    """The same in the right ear."""

    @property
    def is_muted(self) -> bool:
        return max(self.left_db, self.right_db) <= MUTED_DB

    def above_db(self, other: "Volume") -> float:
        """Return how far this is above `other`, in the ear where they differ most."""
        return max(self.left_db - other.left_db, self.right_db - other.right_db, key=abs)

    def matches(self, other: "Volume") -> bool:
        return abs(self.above_db(other)) <= _TOLERANCE_DB

    @property
    def how_to_restore(self) -> str:
        return (
            f"Set it back to {self.percent}%, and put back any balance, and any volume for "
            "Python in the system's mixer."
        )


class MarkerCodes(Section):
    block: _Byte = 1
    """A block's first trial begins, or its first after a resume."""
    interrupted: _Byte = 2
    """A trial was broken off, and will be played again."""
    onset_noise: _Byte = 20
    """The onset of the noise, or of the silence in its place."""
    onset_signal: _Byte = 21
    """The onset of the signal."""
    onset2_noise: _Byte = 22
    """The onset of the noise in a second interval."""
    onset2_signal: _Byte = 23
    """The onset of the signal in a second interval."""
    response_no: _Byte = 30
    """The answer no, or the second interval."""
    response_yes: _Byte = 31
    """The answer yes, or the first interval."""
    response_unsure: _Byte = 32
    """The middle of an odd rating scale."""
    timeout: _Byte = 33
    """No answer came in time."""
    follow_up: _Byte = 34
    """The answer to a further question, such as confidence."""
    feedback_wrong: _Byte = 40
    """Feedback on a wrong answer."""
    feedback_right: _Byte = 41
    """Feedback on a right answer."""
    feedback_neither: _Byte = 42
    """Feedback on a timeout or an undecided answer."""

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        names: dict[int, str] = {}
        for name, code in self:
            if code and names.setdefault(code, name) != name:
                raise TwigsnapError(
                    "same_marker_code",
                    f"{names[code]} and {name} are both {code}. Give each its own",
                )
        return self


class MarkerSettings(Section):
    lsl: bool = False
    """Whether to send markers over Lab Streaming Layer."""
    port: _Port | None = None
    """The serial port of a trigger box, such as COM3."""
    baud: _Baud = 115_200
    """Its speed, from the box's manual."""
    pulse_s: Annotated[Number, Field(ge=0, le=0.05)] = 0.01
    """A zero follows each code after this long. With 0, none does."""
    codes: MarkerCodes = MarkerCodes()
    """The byte for each event. 0 sends none."""

    @property
    def is_used(self) -> bool:
        return self.lsl or self.port is not None


class BoxSettings(Section):
    keys: tuple[Annotated[str, AnyCase], ...] = ()
    """For a box that acts as a keyboard: each button's key, from left to right, as in [f1, f2]."""
    port: _Port | None = None
    """For a serial box: its port, such as COM4."""
    baud: _Baud = 115_200
    """Its speed, from the box's manual."""
    bytes: tuple[_Byte, ...] = ()
    """The byte that each button sends, from left to right. The character 1 is the byte 49."""

    @property
    def buttons(self) -> int:
        return len(self.keys or self.bytes)

    @model_validator(mode="after")
    def _is_one_box(self) -> Self:
        if self.keys and (self.port or self.bytes):
            raise TwigsnapError(
                "two_kinds_of_box",
                "give keys for a keyboard-like box, or port and bytes, but not both",
            )
        if bool(self.port) != bool(self.bytes):
            raise TwigsnapError(
                "serial_box_incomplete",
                "a serial box needs both its port and its bytes, as in [49, 50]",
            )
        if self.buttons == 1 or self.buttons > 12:
            raise TwigsnapError(
                "wrong_button_count", "list from 2 to 12 buttons, with a comma between them"
            )
        if len({*self.keys, *self.bytes}) < self.buttons:
            raise TwigsnapError("same_button", "two buttons send the same. List each button once")
        if "escape" in self.keys:
            raise TwigsnapError(
                "escape_as_button", "escape stops a session, so no button may send it"
            )
        return self


class LabEquipment(Section):
    markers: MarkerSettings = MarkerSettings()
    """Markers for an amplifier or an eye tracker."""
    response_box: BoxSettings = BoxSettings()
    """Buttons that take the place of the keyboard."""

    @property
    def is_used(self) -> bool:
        return self.markers.is_used or bool(self.response_box.buttons)

    @model_validator(mode="after")
    def _shared_port_has_one_speed(self) -> Self:
        markers, box = self.markers, self.response_box
        if box.port and box.port == markers.port and box.baud != markers.baud:
            raise TwigsnapError(
                "two_bauds", f"markers and response_box share {box.port}, so give them one baud"
            )
        return self
