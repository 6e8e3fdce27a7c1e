"""A calibration taken one reading at a time, for a page that cannot wait at a prompt."""

import threading
from contextlib import suppress

from experiment.booth import settings
from experiment.booth.calibration import STEPS_DB, meter_noise
from experiment.booth.calibration_log import withdraw_calibration
from experiment.booth.opener import DeviceFlags, Opener
from experiment.errors import TwigsnapError
from experiment.session.record import Calibration

PATIENCE_S = 300


class MeterRun:
    """The noise ends by itself if the page is abandoned."""

    def __init__(self, device: str | None, headphones: str, meter: str, each_ear: bool) -> None:
        settings.booth_to_calibrate()
        self._named = headphones, meter
        self.ears = ("left", "right") if each_ear else ("both",)
        self.readings_db: list[float] = []
        self.is_open, self.is_playing = True, False
        self._opener = Opener(DeviceFlags(device))
        self._timer = threading.Timer(PATIENCE_S, self.close)
        try:
            self._speaker = self._opener.open_speaker(lambda _: None)
        except TwigsnapError:
            self.close()
            raise
        self.device = self._speaker.device
        self._wait_afresh()

    @property
    def ear(self) -> str:
        return self.ears[len(self.readings_db) // len(STEPS_DB)]

    @property
    def step_db(self) -> float:
        return STEPS_DB[len(self.readings_db) % len(STEPS_DB)]

    def play(self) -> None:
        """The volume is about to move, so the last calibration stops counting."""
        self._wait_afresh()
        if not self.readings_db:
            withdraw_calibration(self.device)
        self._speaker.loop(meter_noise(self.device.rate_hz, self.step_db, self.ear))
        self.is_playing = True

    def take(self, reading_db: float) -> Calibration | None:
        """After the last reading, the calibration is saved. Between the ears it falls silent."""
        self._speaker.require_running()
        self._speaker.hold_volume()
        self.readings_db.append(reading_db)
        steps = len(STEPS_DB)
        if len(self.readings_db) % steps:
            self.play()
            return None
        self._speaker.loop(None)
        self.is_playing = False
        if len(self.readings_db) < steps * len(self.ears):
            return None
        self.close()
        first_db, right_db = self.readings_db[:steps], self.readings_db[steps:]
        return settings.save_calibration(
            self.device, first_db, *self._named, right_db, volume=self._speaker.held_volume
        )

    def close(self) -> None:
        self.is_open = self.is_playing = False
        self._timer.cancel()
        with suppress(TwigsnapError):
            self._opener.close()

    def _wait_afresh(self) -> None:
        self._timer.cancel()
        self._timer = threading.Timer(PATIENCE_S, self.close)
        self._timer.daemon = True
        self._timer.start()
