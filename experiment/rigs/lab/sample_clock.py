"""When each sample is heard, and where the sound had gaps, from the count of samples played.

A driver stamps each buffer with the time at which it will be heard, and single stamps are poor.
PulseAudio's share an error for 1.5 s at a time, of milliseconds on a busy computer. WASAPI's can be
off by half a buffer. The count of samples is exact, so many stamps are fitted against it instead.
"""

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

# Long enough for most stamps to be good, and short enough for a sound card's drift to be a line.
_MEMORY_S = 60.0
_MIN_SLOPE_S, _NEAR_S, _SLIP_S = 5.0, 8.0, 0.001
# In readings, of which there are about 100 a second.
_RECENT, _EARLIER, _SETTLED, _BLOCK = 6, 200, 40, 50
_MARGIN_S, _UNSETTLED_MARGIN_S, _LATE_S = 0.002, 0.015, 0.005


class _Reading(NamedTuple):
    played_s: float
    stamp_lag_s: float
    """The driver's stamp less `played_s`: constant, but for drift, while no gap comes."""
    arrival_lag_s: float
    """The same for the time at which the buffer was seen. Load can only make it later."""
    stretch: int
    """The number of gaps before it."""


class SampleClock:
    """Fits the driver's stamps to the samples played, and counts the `gaps` in them."""

    def __init__(self) -> None:
        self.gaps = 0
        self._readings: deque[_Reading] = deque()
        self._reported = 0

    def observe(self, played_s: float, stamp_s: float, now_s: float, reported_gaps: int) -> None:
        """Note that `played_s` of sound is handed over, and will have been heard by `stamp_s`.

        `reported_gaps` is the driver's own count. It misses some, and on WASAPI is always 0.
        """
        readings = self._readings
        if played_s <= (readings[-1].played_s if readings else 0):
            return
        # The driver counts every period of a gap, so a rise of any size is one gap.
        if reported_gaps > self._reported:
            self.gaps += 1
        self._reported = reported_gaps
        readings.append(_Reading(played_s, stamp_s - played_s, now_s - played_s, self.gaps))
        while readings[0].played_s < played_s - _MEMORY_S:
            readings.popleft()
        if self._has_stepped():
            self.gaps += 1
            for back in range(-_RECENT, 0):
                readings[back] = readings[back]._replace(stretch=self.gaps)

    def heard_at_s(self, played_s: float) -> float:
        """Return the time of this point in the stream, on a line through the last minute's stamps.

        Means over half seconds remove the scatter, and medians of those remove the held errors. A
        gap moves the line, so its height comes from the point's own stretch alone.
        """
        played, lags, _, stretches = np.array(self._readings).T
        labels, counts = np.unique(stretches, return_counts=True)
        longest = stretches == labels[counts.argmax()]
        slope = _slope(_block_means(played[longest]), _block_means(lags[longest]))
        in_stretch = stretches == stretches[min(np.searchsorted(played, played_s), len(played) - 1)]
        since_s = _block_means(played[in_stretch] - played_s)
        heights_s = _block_means(lags[in_stretch]) - slope * since_s
        is_near = np.abs(since_s) <= np.abs(since_s).min() + _NEAR_S
        height_s, near_s = np.median(heights_s), np.median(heights_s[is_near])
        # A gap too brief to be counted would otherwise bias the next half minute.
        return played_s + float(near_s if abs(near_s - height_s) > _SLIP_S else height_s)

    def _has_stepped(self) -> bool:
        """Return whether the latest readings follow a gap.

        A gap shifts both lags for good. Bad stamps or a busy moment shift only one.
        """
        latest = islice(reversed(self._readings), _RECENT + _EARLIER)
        stretch = [reading for reading in latest if reading.stretch == self.gaps]
        recent, earlier = stretch[:_RECENT], stretch[_RECENT:]
        if len(earlier) < _RECENT:
            return False
        arrival_shift_s = min(reading.arrival_lag_s for reading in recent) - min(
            reading.arrival_lag_s for reading in earlier
        )
        if abs(arrival_shift_s) < _LATE_S:
            return False
        margin_s = _MARGIN_S if len(earlier) >= _SETTLED else _UNSETTLED_MARGIN_S
        low_s, high_s = np.quantile([reading.stamp_lag_s for reading in earlier], [0.1, 0.9])
        if arrival_shift_s > 0:
            return all(reading.stamp_lag_s > high_s + margin_s for reading in recent)
        # Samples were skipped, or the system's clock was set back.
        return all(reading.stamp_lag_s < low_s - margin_s for reading in recent)


def _block_means(values: np.ndarray) -> np.ndarray:
    blocks = np.array_split(values, max(1, len(values) // _BLOCK))
    return np.array([block.mean() for block in blocks])


def _slope(played_s: np.ndarray, lags_s: np.ndarray) -> float:
    """Return the clocks' drift: the median slope over pairs a quarter of the span apart.

    One step then spoils under half of the pairs.
    """
    apart = len(played_s) // 4
    if not apart or played_s[-1] - played_s[0] < _MIN_SLOPE_S:
        return 0.0
    rises_s, spans_s = (series[apart:] - series[:-apart] for series in (lags_s, played_s))
    return float(np.median(rises_s / spans_s))
