"""Level, onset and RT error of a classroom session, sat by ear in a browser in the virtual booth.

Run from the repository's root, on Linux: python -m benchmarks.browser_booth [--browser firefox]
"""

import argparse
import ctypes
import tempfile
import time

import numpy as np

from benchmarks.booth import dated_s, detrended_ms, heard_snaps, matched
from tests.booth.browsers import open_in_booth
from tests.booth.robot import WINDOW, ListeningRobot, level_db
from tests.booth.virtual import RATE_HZ, Booth
from tests.classroom.lesson import Classroom, configure


class Finger:
    """Presses through X's own test extension, and notes when. A new process would take too long."""

    def __init__(self, display: str) -> None:
        self._x, self._test = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x.XOpenDisplay(display.encode()))
        self._rng, self.answers_s = np.random.default_rng(0), []

    def press(self, key: str) -> None:
        code = self._x.XKeysymToKeycode(self._display, self._x.XStringToKeysym(key.encode())) & 255
        if key != "space":
            # So that answers fall anywhere within the sound's blocks and the screen's frames.
            time.sleep(self._rng.uniform(0.1, 0.4))
            self.answers_s.append(time.time())
        for is_down in (1, 0):
            self._test.XTestFakeKeyEvent(self._display, code, is_down, 0)
        self._x.XFlush(self._display)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", choices=["chromium", "firefox"], default="chromium")
    parser.add_argument("--trials", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Booth(folder) as booth:
        flags = configure(
            booth.folder,
            conditions=[{"name": "even-keeled", "hit": 6, "correct_rejection": 6}],
            trials={"scored_per_block": args.trials},
            sounds={"background_db": 0},
            timing={"wait_min_s": 0.4, "wait_max_s": 0.6, "feedback_s": 0.3},
        )
        classroom = booth.enter_context(Classroom(folder, *flags))
        process = open_in_booth(booth, args.browser, classroom.students)
        finger, robot = Finger(booth.env["DISPLAY"]), ListeningRobot(booth, patience_s=1.5)
        booth.press = finger.press

        def rows() -> list[dict]:
            return [row for name in classroom.names for row in classroom.trials(name)]

        robot.sit(process, lambda: len(rows()) == args.trials, 120 + 4 * args.trials)
        time.sleep(3)
        heard_s, _ = heard_snaps(booth)
        # By energy: the browser resamples, so a snap does not match its template exactly.
        starts = np.round(heard_s * RATE_HZ).astype(int) - 60
        heard_db = np.array([level_db(booth.heard(at, at + WINDOW)[:, 0]) for at in starts])
        report(rows(), heard_s, heard_db, np.array(booth.arrivals), np.array(finger.answers_s))


def report(
    rows: list[dict],
    heard_s: np.ndarray,
    heard_db: np.ndarray,
    arrivals: np.ndarray,
    pressed_s: np.ndarray,
) -> None:
    logged_s, logged_db, rt_s = (
        np.array([float(row[name]) for row in rows]) for name in ("onset_s", "level_db", "rt_s")
    )
    places = matched(logged_s, heard_s)
    heard_s, error_db = heard_s[places], heard_db[places] - logged_db
    spread_db = np.abs(error_db - np.median(error_db))
    print(
        f"{len(rows)} trials. Level: all off by {np.median(error_db):.3f} dB; about that, median "
        f"{np.median(spread_db):.4f} dB, largest {spread_db.max():.4f}, "
        f"{np.sum(spread_db > 0.1)} over 0.1"
    )
    jitter_ms = detrended_ms(logged_s, heard_s)
    print(f"Onset: SD {jitter_ms.std():.3f} ms, largest {np.abs(jitter_ms).max():.3f} ms")
    error_ms = 1000 * (rt_s - _true_rts_s(dated_s(heard_s, arrivals), pressed_s))
    print(
        f"RT, logged less true: mean {error_ms.mean():.1f} ms, SD {error_ms.std():.1f}, from "
        f"{error_ms.min():.1f} to {error_ms.max():.1f}"
    )


def _true_rts_s(onsets_s: np.ndarray, pressed_s: np.ndarray) -> np.ndarray:
    return np.asarray(pressed_s[np.searchsorted(pressed_s, onsets_s)] - onsets_s)


if __name__ == "__main__":
    main()
