"""A serial port that can be lost and opened again, and the two kinds of box on one."""

import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

import serial

from experiment.errors import TwigsnapError
from experiment.rigs.base import BYTE_PREFIX, Press, button_key

Clock = Callable[[], float]
_WAIT_S, _WRITE_LIMIT_S = 0.05, 0.2
# A sleep can end late, so the last moments before a trigger are spent watching the clock.
_SPIN_S = 0.0005
# Opening a port raises DTR, which restarts an Arduino-type box. It is deaf for up to this long.
SETTLE_S = 3.0


def port_names() -> list[str]:
    from serial.tools.list_ports import comports

    return sorted(each.device for each in comports())


class SerialLine:
    """A thread always reads it. That times each byte, and notices a pulled plug."""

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
            found = ", ".join(port_names()) or "none"
            reason = os.strerror(number) if (number := getattr(error, "errno", 0)) else error
            raise TwigsnapError(
                "port_unavailable",
                f"The {self._device} cannot be opened at {self.name} ({reason}). Plug it in, close "
                f"other programs that use it, or mend its port in rig.yaml. Ports found: {found}.",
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
    def __init__(self, line: SerialLine, button_bytes: Sequence[int]) -> None:
        self.line = line
        self._keys = {byte: button_key(place) for place, byte in enumerate(button_bytes)}

    def presses(self) -> list[Press]:
        """Many boxes send another byte on release, which no screen takes."""
        received = [self.line.received.get() for _ in range(self.line.received.qsize())]
        return [
            Press(self._keys.get(byte, f"{BYTE_PREFIX}{byte}"), time_s) for byte, time_s in received
        ]


class TriggerBox:
    """Sends from a thread of its own, so that neither drawing nor a stuck port delays the other."""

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
        self._due.put((code, when_s))

    def flush(self) -> None:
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
        """Some boxes rest with every line high, which would hide the first code's edge."""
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
