"""The steps of a calibration, which the terminal and the desk drive one reading at a time."""

import threading
from collections.abc import Callable
from contextlib import suppress

from experiment.booth.calibration import STEPS_DB, meter_noise, withdraw_calibration
from experiment.booth.gain import alias_warning, bluetooth_warning
from experiment.booth.opener import DeviceFlags, Opener
from experiment.booth.settings import booth_to_calibrate, save_calibration
from experiment.errors import Message, TwigsnapError
from experiment.session.record import Calibration


class MeterRun:
    """A calibration under way, which holds the sound device until it is saved or closed.

    Whenever it is silent, `play` starts the noise. While it plays, `take` gives it the meter's
    reading. Set `headphones` and `meter` before the last reading.
    """

    def __init__(
        self,
        device: str | None,
        each_ear: bool,
        choose_device: Callable[[list[str]], str | None] = lambda _: None,
        patience_s: float | None = None,
    ) -> None:
        """With `patience_s` it closes after so long without a step, as if a page was abandoned."""
        booth_to_calibrate()  # Mistyped equipment is refused before any noise plays.
        self.headphones = self.meter = ""
        self.ears = ("left", "right") if each_ear else ("both",)
        self.readings_db: list[float] = []
        self.is_open, self.is_playing = True, False
        self._patience_s = patience_s
        self._timer: threading.Timer | None = None
        self._opener = Opener(DeviceFlags(device))
        try:
            self._speaker = self._opener.open_speaker(choose_device)
        except BaseException:
            self.close()
            raise
        self.device = self._speaker.device
        self._restart_timer()

    @property
    def warnings(self) -> list[Message]:
        """Return any reasons not to calibrate this device."""
        name, output = self.device.name, self.device.output
        return list(filter(None, (bluetooth_warning(name), alias_warning(name, output))))

    @property
    def readings_needed(self) -> int:
        return len(STEPS_DB) * len(self.ears)

    @property
    def ear(self) -> str:
        """Return the earpiece of the next reading: left, right or both."""
        return self.ears[len(self.readings_db) // len(STEPS_DB)]

    @property
    def step_db(self) -> float:
        """Return the level of the next reading's noise, relative to that earpiece's first."""
        return STEPS_DB[len(self.readings_db) % len(STEPS_DB)]

    def play(self) -> None:
        """Loop the noise for the next reading."""
        self._restart_timer()
        if not self.readings_db:
            # The volume is about to move, so the last calibration stops counting.
            withdraw_calibration(self.device)
        self._speaker.loop(meter_noise(self.device.rate_hz, self.step_db, self.ear))
        self.is_playing = True

    def take(self, reading_db: float) -> Calibration | None:
        """Take a reading, and play the next step. After the last, save and return the calibration.

        Between the earpieces it falls silent.
        """
        self._speaker.require_running()
        self._speaker.hold_volume()  # It is turned for the first reading, and never after.
        self.readings_db.append(reading_db)
        steps = len(STEPS_DB)
        if len(self.readings_db) % steps:
            self.play()
            return None
        self._speaker.loop(None)
        self.is_playing = False
        if len(self.readings_db) < self.readings_needed:
            return None
        self.close()
        first_db, right_db = self.readings_db[:steps], self.readings_db[steps:]
        volume = self._speaker.held_volume
        return save_calibration(
            self.device, first_db, self.headphones, self.meter, right_db, volume=volume
        )

    def close(self) -> None:
        """End any noise, and free the device."""
        self.is_open = self.is_playing = False
        self._restart_timer()
        with suppress(TwigsnapError):
            self._opener.close()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.is_open and self._patience_s is not None:
            self._timer = threading.Timer(self._patience_s, self.close)
            self._timer.daemon = True
            self._timer.start()
