"""Time and memory of `twigsnap analyze`, from a folder of simulated sessions to an open report.

Run from the repository's root, on Linux, with git and Chromium on PATH: python -m benchmarks.study
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil

from tests.browser import chromium, visit

RELEASE_1, REPEATS = "2a96f47", 3


def twigsnap(folder, *arguments, source=None, cores=None):
    """Seconds, start-up included, and the peak memory in MB of the process with its helpers."""
    started_s, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "twigsnap", *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        env=os.environ | ({"PYTHONPATH": str(source)} if source else {}),
        preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
    )
    while process.poll() is None:
        peak = max(peak, memory_of(process))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"twigsnap {arguments} failed")
    return time.perf_counter() - started_s, peak / 1e6


def memory_of(process):
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def opening_s(browser, report):
    with visit(browser, report) as page:
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return page.evaluate("performance.now()") / 1000


def sizes(folder, counts):
    print(f"{'people':>6}{'analyze, s':>12}{'peak, MB':>10}{'report, MB':>12}{'opens in, s':>13}")
    for before, people in zip((0, *counts), counts, strict=False):
        twigsnap(folder, "simulate", "--participants", people - before)
        runs = [twigsnap(folder, "analyze", "data") for _ in range(REPEATS if people < 500 else 1)]
        seconds, peak_mb = zip(*runs, strict=True)
        report = folder / "results" / "report.html"
        with chromium() as browser:
            opens_s = median(opening_s(browser, report) for _ in range(REPEATS))
        print(
            f"{people:6}{median(seconds):12.1f}{max(peak_mb):10.0f}"
            f"{report.stat().st_size / 1e6:12.1f}{opens_s:13.2f}",
            flush=True,
        )


def beside_release_1(folder):
    old = folder / "release"
    old.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE_1], stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x", "-C", old], input=archive.stdout, check=True)
    twigsnap(folder, "simulate", "--participants", 120, "--data", "old", source=old)
    ways = {"then": {"source": old}, "now": {}, "alone": {"cores": [min(os.sched_getaffinity(0))]}}
    runs = [
        [twigsnap(folder, "analyze", "old", "--out", out, **how)[0] for out, how in ways.items()]
        for _ in range(REPEATS)
    ]
    then_s, now_s, alone_s = np.median(runs, 0)
    is_same = len({(folder / out / "results.json").read_bytes() for out in ("now", "alone")}) == 1
    print(f"120 people: release 1 {then_s:.1f} s, now {now_s:.1f} s, ratio {then_s / now_s:.2f}")
    print(f"On one core: {alone_s:.1f} s, with {'the same' if is_same else 'OTHER'} numbers")


def slider(folder):
    signal = np.arange(1000) % 2
    places = np.clip(np.random.default_rng(1).normal(0.35 + 0.3 * signal, 0.2), 0, 1)
    for steps in (6, 101):
        table = pd.DataFrame({"stimulus": signal, "rating": (places * (steps - 1)).round()})
        table.to_csv(folder / "slider.csv", index=False)
        runs = [
            twigsnap(folder, "analyze", "slider.csv", "--out", steps)[0] for _ in range(REPEATS)
        ]
        print(f"1,000 ratings on {steps} steps: {median(runs):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[24, 240, 1000])
    counts = sorted(parser.parse_args().sizes)
    with tempfile.TemporaryDirectory() as folder:
        slider(Path(folder))
        beside_release_1(Path(folder))
        sizes(Path(folder), counts)


if __name__ == "__main__":
    main()
