"""Level error, onset jitter, underruns and memory of a real session in the virtual booth.

Run from the repository's root, on Linux: python -m benchmarks.booth [--trials 2000] [--busy]
Levels and onsets are measured in the sound server's recording, and set against the log.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from experiment.protocol.sections import Timing
from stimuli.snap import snap
from tests.booth.desk import OpenDesk, at_desk
from tests.booth.robot import find_sounds, mash
from tests.booth.virtual import RATE_HZ, Booth, finish
from tests.booth.wires import Recorder, SerialBox
from tests.browser import chromium

LEVEL_TARGET_DB, JITTER_TARGET_MS = 0.05, 0.1
# The null sink's clock runs some hundreds of ppm off the system's, and wanders.
DETREND_TRIALS = 20
VOLUME_STEPS = 5


def resident_mb(pid: int) -> float:
    """Return the memory of a process and its children, one of which holds the sound device."""
    status = Path(f"/proc/{pid}/status").read_text()
    own_kb = sum(map(int, re.findall(r"VmRSS:\s+(\d+)", status)))
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return own_kb / 1024 + sum(resident_mb(int(child)) for child in children)


def watch_from_desk(booth: Booth) -> Any:
    page = booth.enter_context(at_desk(booth.enter_context(chromium())))
    page.goto(OpenDesk(booth).address)
    page.locator("#watch").wait_for()
    return page


def sit(booth: Booth, trials: int, timing: dict, desk: bool) -> dict[int, float]:
    """Sit a session, and return the memory in use after each tenth of the trials."""
    booth.configure(
        conditions=[{"name": "even-keeled", "hit": 6, "correct_rejection": 6}],
        trials={"scored_per_block": trials},
        # The wind plays, but faintly: at its usual level it would blur the measurement.
        sounds={"background_db": 0},
        timing=timing,
    )
    process, memory_mb = booth.twigsnap("run", "007"), {}
    page = watch_from_desk(booth) if desk else None
    log = booth.session() / "trials.csv"
    for tenth in range(1, 11):
        done = trials * tenth // 10
        mash(
            booth,
            process,
            "fj",
            until=lambda done=done: log.exists() and log.read_bytes().count(b"\n") > done,
            limit_s=120 + 3 * trials,
        )
        memory_mb[done] = resident_mb(process.pid)
    if page:
        page.get_by_text(f"All {trials} trials are done").or_(page.locator("#verdict")).wait_for()
    mash(booth, process, "fj")
    finish(process)
    return memory_mb


def heard_snaps(booth: Booth) -> tuple[np.ndarray, np.ndarray]:
    """Return the onset and level of each snap in the recording, searched a minute at a time."""
    template, minute, pieces = snap(RATE_HZ, 1), 60 * RATE_HZ, []
    for start in range(0, booth.samples_heard, minute):
        first = max(0, start - RATE_HZ)
        sound = booth.heard(first, start + minute + RATE_HZ)[:, 0]
        if len(sound) > len(template):
            onsets_s, levels_db = find_sounds(sound, template, above_db=30)
            samples = first + np.round(onsets_s * RATE_HZ)
            inside = (samples >= start) & (samples < start + minute)
            pieces.append((samples[inside] / RATE_HZ, levels_db[inside]))
    onsets_s, levels_db = map(np.concatenate, zip(*pieces, strict=True))
    return onsets_s, levels_db


def detrended_ms(logged_s: np.ndarray, heard_s: np.ndarray) -> np.ndarray:
    residuals = []
    for run in np.array_split(np.arange(len(logged_s)), max(1, len(logged_s) // DETREND_TRIALS)):
        line = np.polynomial.Polynomial.fit(logged_s[run], heard_s[run], 1)
        residuals.append((heard_s[run] - line(logged_s[run])) * np.sqrt(len(run) / (len(run) - 2)))
    return 1000 * np.concatenate(residuals)


def dated_s(heard_s: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
    """Move times to the system's clock, by when the promptest quarter of the tape's pieces came."""
    recorded_s = arrivals[:, 1] / RATE_HZ
    lags_s = arrivals[:, 0] - recorded_s
    spans = np.searchsorted(recorded_s, np.add.outer(heard_s, [-3, 3]))
    return heard_s + np.array([np.quantile(lags_s[start:end], 0.25) for start, end in spans])


def against_clock_ms(logged_s: np.ndarray, heard_s: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
    """Return the errors on the keys' own clock, less their median, with no trend taken out.

    A log that only counted samples would have no jitter, however far it strayed from that clock.
    """
    errors_s = logged_s - dated_s(heard_s, arrivals)
    return 1000 * (errors_s - np.median(errors_s))


def matched(logged_s: np.ndarray, heard_s: np.ndarray) -> np.ndarray:
    """Return, for each trial, the heard snap nearest to where the one before it predicts."""
    places = [VOLUME_STEPS]
    for interval_s in np.diff(logged_s):
        places.append(int(np.argmin(np.abs(heard_s - heard_s[places[-1]] - interval_s))))
    return np.array(places)


def report(
    memory_mb: dict[int, float],
    rows: list[dict],
    heard_s: np.ndarray,
    heard_db: np.ndarray,
    arrivals: np.ndarray,
) -> None:
    logged_s, logged_db, underruns = (
        np.array([float(row[name]) for row in rows])
        for name in ("onset_s", "level_db", "underruns")
    )
    print(f"{len(rows)} trials logged, {len(heard_s) - VOLUME_STEPS} snaps heard")
    places = matched(logged_s, heard_s)
    heard_s, error_db = heard_s[places], np.abs(heard_db[places] - logged_db)
    print(f"underruns: {underruns.sum():.0f}, on {np.count_nonzero(underruns)} trials")
    print(
        f"level error: median {np.median(error_db):.4f} dB, largest {error_db.max():.4f} dB, "
        f"{np.sum(error_db > LEVEL_TARGET_DB)} trials over the target of {LEVEL_TARGET_DB} dB"
    )
    residual_ms = detrended_ms(logged_s, heard_s)
    print(
        f"onset jitter, after a linear detrend of each {DETREND_TRIALS} trials: SD "
        f"{residual_ms.std():.3f} ms (target {JITTER_TARGET_MS}), median size "
        f"{np.median(np.abs(residual_ms)):.3f} ms, largest {np.abs(residual_ms).max():.3f} ms"
    )
    error_ms = against_clock_ms(logged_s, heard_s, arrivals)
    print(
        f"onsets against the system's clock: SD {error_ms.std():.3f} ms, median size "
        f"{np.median(np.abs(error_ms)):.3f} ms, largest {np.abs(error_ms).max():.3f} ms"
    )
    drift = np.median(np.diff(heard_s) / np.diff(logged_s)) - 1
    print(f"drift of the sink's clock: {1e6 * drift:.0f} ppm")
    print("memory in MB, by trial:", ", ".join(f"{n}: {mb:.1f}" for n, mb in memory_mb.items()))


def report_markers(
    rows: list[dict], heard_s: np.ndarray, arrivals: np.ndarray, box: SerialBox, recorder: Recorder
) -> None:
    logged_s = np.array([float(row["onset_s"]) for row in rows])
    heard_s = heard_s[matched(logged_s, heard_s)]
    stamps_s = np.array([marker["wall_s"] for marker in recorder.markers("onset")])
    bytes_s = np.array([time_s for byte, time_s in box.received() if byte in (20, 21)])
    print(f"onset markers: {len(stamps_s)} over LSL, {len(bytes_s)} as bytes")
    for name, times_s in {"LSL": stamps_s - stamps_s[0], "serial": bytes_s - bytes_s[0]}.items():
        errors_ms = {
            "the recording, detrended": detrended_ms(times_s, heard_s),
            "the recording, on the system's clock": against_clock_ms(times_s, heard_s, arrivals),
            "the log": 1000 * (times_s - logged_s - np.median(times_s - logged_s)),
        }
        for what, ms in errors_ms.items():
            print(f"{name} against {what}: SD {ms.std():.3f} ms, largest {abs(ms).max():.3f}")
    print(f"bytes arrive {1000 * np.median(bytes_s - stamps_s):.3f} ms after the stamp (median)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--busy", action="store_true", help="keep one core busy throughout")
    parser.add_argument("--paced", action="store_true", help="use the default protocol's timing")
    parser.add_argument("--desk", action="store_true", help="watch from the desk, in Chromium")
    parser.add_argument("--markers", action="store_true", help="send LSL and serial markers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Booth(folder) as booth:
        if options.busy:
            booth.start(sys.executable, "-c", "while True: pass")
        if options.markers:
            box, recorder = SerialBox(booth, "trigger"), Recorder(booth)
            booth.equip(markers={"lsl": True, "port": box.port})
        timing = Timing().model_dump() if options.paced else {}
        memory_mb = sit(booth, options.trials, timing, options.desk)
        rows, arrivals = booth.trials(), np.array(booth.arrivals)
        heard_s, heard_db = heard_snaps(booth)
        report(memory_mb, rows, heard_s, heard_db, arrivals)
        if options.markers:
            report_markers(rows, heard_s, arrivals, box, recorder)


if __name__ == "__main__":
    main()
