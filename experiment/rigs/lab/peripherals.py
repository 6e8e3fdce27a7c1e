"""The serial buttons, the trigger box and the LSL stream, any of which can be lost and return."""

import json
import os
import platform
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import serial

from experiment.errors import TwigsnapError
from experiment.rigs.base import BYTE_PREFIX, Press, button_key
from experiment.rigs.lab.markers import Marker
from experiment.session.equipment import (
    LSL_NAME,
    LSL_RECORDER,
    LSL_TYPE,
    RESPONSE_BOX,
    TRIGGER_BOX,
    MarkerCodes,
)

Clock = Callable[[], float]
_WAIT_S, _WRITE_LIMIT_S = 0.05, 0.2
# A sleep can end late, so the last moments before a trigger are spent watching the clock.
_SPIN_S = 0.0005
# Opening a port raises DTR, which restarts an Arduino-type box. It is deaf for up to this long.
SETTLE_S = 3.0
# How long the test of an LSL stream waits at each step.
_FIND_S = 5


def port_names() -> list[str]:
    from serial.tools.list_ports import comports

    return sorted(port.device for port in comports())


class SerialLine:
    """A serial port that can be lost, and opened again.

    A thread always reads it. That times each byte, and notices a pulled plug.
    """

    def __init__(self, name: str, baud: int, device: str, clock: Clock) -> None:
        self.name, self._baud, self._device, self._clock = name, baud, device, clock
        self.received: queue.Queue[tuple[int, float]] = queue.Queue(maxsize=1000)
        self.is_lost = False
        self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def write(self, byte: int) -> None:
        try:
            self._port.write(bytes([byte]))
        except OSError:
            self.is_lost = True

    def reconnect(self) -> None:
        if self.is_lost:
            self._close()
            self._open()

    def _open(self) -> None:
        try:
            self._port = serial.Serial(
                self.name, self._baud, timeout=_WAIT_S, write_timeout=_WRITE_LIMIT_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            ports = ", ".join(port_names()) or "none"
            reason = os.strerror(number) if (number := getattr(error, "errno", 0)) else error
            raise TwigsnapError(
                "serial_port_unavailable",
                f"The {self._device} cannot be opened at {self.name} ({reason}). Plug it in, close "
                f"other programs that use it, or mend its port in rig.yaml. Ports found: {ports}.",
                device=self._device,
                port=self.name,
            ) from error
        self.is_lost, self._is_closing = False, False
        self.settled_s = self._clock() + SETTLE_S
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _close(self) -> None:
        self._is_closing = True
        self._reader.join(1)
        with suppress(OSError):
            self._port.close()

    def _read(self) -> None:
        try:
            while not self._is_closing:
                # Windows may let a read of an unplugged port time out, but not this.
                for byte in self._port.read(max(1, self._port.in_waiting)):
                    with suppress(queue.Full):
                        self.received.put_nowait((byte, self._clock()))
        except OSError:
            self.is_lost = True


class SerialButtons:
    """A response box that sends a byte for each press."""

    def __init__(self, line: SerialLine, button_bytes: Sequence[int]) -> None:
        self.line = line
        self._keys = {byte: button_key(place) for place, byte in enumerate(button_bytes)}

    def presses(self) -> list[Press]:
        """Return the bytes since the last call. Many boxes also send one on release."""
        received = [self.line.received.get() for _ in range(self.line.received.qsize())]
        return [
            Press(self._keys.get(byte, f"{BYTE_PREFIX}{byte}"), time_s) for byte, time_s in received
        ]


class TriggerBox:
    """A box that turns each byte into a trigger.

    It is written to from a thread of its own, so that neither drawing nor a stuck port delays the
    other.
    """

    def __init__(self, line: SerialLine, pulse_s: float, clock: Clock) -> None:
        self.line, self._pulse_s, self._clock = line, pulse_s, clock
        self._due: queue.Queue[tuple[int, float] | None] = queue.Queue()
        self._sender = threading.Thread(target=self._send, daemon=True)
        self._sender.start()
        self._zero()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._due.put(None)
        self._sender.join(1)

    def send(self, code: int, when_s: float) -> None:
        """Queue a code, to leave at that time."""
        self._due.put((code, when_s))

    def flush(self) -> None:
        """Wait until every queued code has left."""
        self._due.join()

    @property
    def is_lost(self) -> bool:
        return self.line.is_lost

    def reconnect(self) -> None:
        """Return once the box is ready for a code again."""
        if self.is_lost:
            self.line.reconnect()
            self._zero()
            self.flush()

    def _zero(self) -> None:
        """Send a zero. Some boxes rest with every line high, which would hide the first code."""
        self.send(0, self.line.settled_s)

    def _send(self) -> None:
        while due := self._due.get():
            code, when_s = due
            # Counted on a steady clock, since Linux may set the other one back.
            at_s = time.perf_counter() + when_s - self._clock()
            time.sleep(max(0, at_s - time.perf_counter() - _SPIN_S))
            while time.perf_counter() < at_s:
                pass
            self.line.write(code)
            if self._pulse_s and code:
                time.sleep(self._pulse_s)
                self.line.write(0)
            # An amplifier must sample the zero too, or two codes would run together.
            time.sleep(self._pulse_s)
            self._due.task_done()


class LslStream:
    """A Lab Streaming Layer outlet for markers."""

    def __init__(self, clock: Clock) -> None:
        try:
            import pylsl

            # With one source_id for this computer, a recorder finds a resumed session again.
            source = f"{LSL_NAME}-{platform.node()}"
            info = pylsl.StreamInfo(LSL_NAME, LSL_TYPE, 1, pylsl.IRREGULAR_RATE, "string", source)
            self._outlet = pylsl.StreamOutlet(info)
        except (ImportError, RuntimeError, OSError) as error:
            raise TwigsnapError(
                "lsl_unavailable",
                f"The LSL stream cannot be opened ({str(error).partition(chr(10))[0]}). Run "
                "bootstrap.py install, and let Python through the firewall; or turn lsl off.",
            ) from error
        self._clock, self._lsl_clock = clock, pylsl.local_clock
        self._had_recorder = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.has_recorder:
            # Closing drops whatever has yet to leave.
            time.sleep(0.3)
        del self._outlet

    @property
    def has_recorder(self) -> bool:
        has_one = bool(self._outlet.have_consumers())
        self._had_recorder |= has_one
        return has_one

    @property
    def is_lost(self) -> bool:
        """Whether a recorder was listening, and has gone."""
        return not self.has_recorder and self._had_recorder

    def reconnect(self) -> None:
        """Stop missing the recorder. Only it can reconnect, and a lab may stop it on purpose."""
        self._had_recorder = False

    def reaches_an_inlet(self) -> bool:
        """Find the stream as a recorder would, and return whether a marker can be read from it."""
        import pylsl

        for info in pylsl.resolve_byprop("uid", self._outlet.get_info().uid(), timeout=_FIND_S):
            with suppress(RuntimeError):
                inlet = pylsl.StreamInlet(info, recover=False)
                inlet.open_stream(_FIND_S)
                self.push({"event": "test", "trial": 0}, self._clock())
                return inlet.pull_sample(_FIND_S)[0] is not None
        return False

    def push(self, content: dict[str, Any], time_s: float) -> None:
        """Send a marker, with its time moved from Psychtoolbox's clock to LSL's."""
        # The two clocks drift apart, so they are compared afresh. The quickest try is the truest.
        tries = [(self._clock(), self._lsl_clock(), self._clock()) for _ in range(3)]
        before_s, lsl_s, after_s = min(tries, key=lambda times_s: times_s[2] - times_s[0])
        self._outlet.push_sample([json.dumps(content)], time_s + lsl_s - (before_s + after_s) / 2)


class Markers:
    """Sends markers to a trigger box, over LSL, or both.

    A trigger is of use only at its moment. An LSL marker can wait for its exact time.
    """

    def __init__(
        self, codes: MarkerCodes, lsl: LslStream | None, triggers: TriggerBox | None
    ) -> None:
        self._codes, self.lsl, self.triggers = codes, lsl, triggers

    def trigger(self, marker: Marker, time_s: float) -> None:
        """Send the marker's code to the trigger box, at that time."""
        if self.triggers and (code := getattr(self._codes, marker.code_name)):
            self.triggers.send(code, time_s)

    def stamp(self, marker: Marker, time_s: float) -> None:
        """Send the marker over LSL now, stamped with that time."""
        if self.lsl:
            self.lsl.push(marker.content | {"code": getattr(self._codes, marker.code_name)}, time_s)

    def mark(self, marker: Marker, time_s: float) -> None:
        """Send the marker by both ways."""
        self.trigger(marker, time_s)
        self.stamp(marker, time_s)


@dataclass(frozen=True)
class Peripherals:
    """The markers and the serial buttons together, and which of them have been lost."""

    markers: Markers = field(default_factory=lambda: Markers(MarkerCodes(), None, None))
    buttons: SerialButtons | None = None

    def presses(self) -> list[Press]:
        return self.buttons.presses() if self.buttons else []

    def lost(self) -> list[str]:
        return [name for name, link in self._links().items() if link.is_lost]

    def missing(self) -> list[str]:
        """Return the lost devices, and an LSL recorder that never came, once triggers have left."""
        lsl, triggers = self.markers.lsl, self.markers.triggers
        if triggers:
            triggers.flush()
        absent = [LSL_RECORDER] if lsl and not lsl.has_recorder else []
        return list(dict.fromkeys([*self.lost(), *absent]))

    def reconnect(self) -> None:
        # The trigger box first, which must see the loss of a port that it shares with the buttons.
        for link in reversed(self._links().values()):
            link.reconnect()

    def _links(self) -> dict[str, TriggerBox | SerialLine | LslStream]:
        links: dict[str, TriggerBox | SerialLine | LslStream | None] = {
            RESPONSE_BOX: self.buttons.line if self.buttons else None,
            TRIGGER_BOX: self.markers.triggers,
            LSL_RECORDER: self.markers.lsl,
        }
        return {name: link for name, link in links.items() if link}
