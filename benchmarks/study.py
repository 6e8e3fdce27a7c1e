"""Time, memory and report size of `twigsnap analyze`, side by side with release 2 on two cores.

Run from the repository's root, on Linux, with git and Chromium on PATH: python -m benchmarks.study
Both releases analyse the same simulated sessions, in turns. Times include start-up, and memory is
the peak of all the command's processes together.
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

RELEASE_2 = "639dcc4"
THIS_TREE = Path(__file__).resolve().parents[1]
ONE_RUN_FROM = 500  # People.


def twigsnap(source, folder, *arguments, cores=2):
    """Run the command from a source tree, and return its seconds and its peak memory in MB."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started_s, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "twigsnap", *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": str(source)},
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    while process.poll() is None:
        peak = max(peak, memory_of(process))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"twigsnap {arguments} failed")
    return time.perf_counter() - started_s, peak / 1e6


def memory_of(process):
    try:
        family = (process, *process.children(recursive=True))
        return sum(member.memory_info().rss for member in family)
    except psutil.NoSuchProcess:
        return 0


def opening_s(browser, report):
    with visit(browser, report) as page:
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return page.evaluate("performance.now()") / 1000


def unpack_release_2(folder):
    source = folder / "release-2"
    source.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE_2], cwd=THIS_TREE)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    return source


def compare(sources, folder, people, repeats):
    """Print a row for each release, and one with this tree's figures as shares of release 2's."""
    data = f"data-{people}"
    if not (folder / data).exists():
        # The older release writes the sessions, since both can read those.
        twigsnap(sources["release 2"], folder, "simulate", "--participants", people, "--data", data)
    runs = {name: [] for name in sources}
    for _ in range(repeats if people < ONE_RUN_FROM else 1):
        for name, source in sources.items():
            runs[name].append(
                twigsnap(source, folder, "analyze", data, "--out", f"{name} {people}")
            )
    figures = {}
    with chromium() as browser:
        for name in sources:
            seconds, peaks_mb = zip(*runs[name], strict=True)
            report = folder / f"{name} {people}" / "report.html"
            opens_s = median(opening_s(browser, report) for _ in range(repeats))
            figures[name] = median(seconds), max(peaks_mb), report.stat().st_size / 1e6, opens_s
    for name, (seconds, peak_mb, report_mb, opens_s) in figures.items():
        cells = f"{seconds:.1f} s | {peak_mb:,.0f} MB | {report_mb:.1f} MB | {opens_s:.2f} s"
        print(f"| {people:,} | {name} | {cells} |")
    shares = np.divide(figures["this tree"], figures["release 2"])
    print(f"| {people:,} | share | {' | '.join(f'{share:.2f}' for share in shares)} |", flush=True)


def on_one_core(folder, people):
    """Show that the other processes change no number."""
    seconds, _ = twigsnap(THIS_TREE, folder, "analyze", f"data-{people}", "--out", "alone", cores=1)
    results = {
        (folder / out / "results.json").read_bytes() for out in ("alone", f"this tree {people}")
    }
    numbers = "the same" if len(results) == 1 else "OTHER"
    print(f"{people:,} people on one core: {seconds:.1f} s, with {numbers} numbers")


def slider(folder, repeats):
    """Show what a long rating scale costs, beside a short one."""
    signal = np.arange(1000) % 2
    places = np.clip(np.random.default_rng(1).normal(0.35 + 0.3 * signal, 0.2), 0, 1)
    for steps in (6, 101):
        table = pd.DataFrame({"stimulus": signal, "rating": (places * (steps - 1)).round()})
        table.to_csv(folder / "slider.csv", index=False)
        command = "analyze", "slider.csv", "--out", f"slider {steps}"
        seconds = median(twigsnap(THIS_TREE, folder, *command)[0] for _ in range(repeats))
        print(f"1,000 ratings on {steps} steps: {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[120, 1000], help="in people")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the sessions here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        sources = {"release 2": unpack_release_2(folder), "this tree": THIS_TREE}
        for source in sources.values():  # Or the first run of each would pay for compiling.
            packages = [source / name for name in ("analysis", "experiment", "stimuli", "twigsnap")]
            subprocess.run([sys.executable, "-m", "compileall", "-q", *packages], check=True)
        print("| people | code | folder to report | peak memory | report | opens in |")
        print("| --- | --- | --- | --- | --- | --- |")
        for people in sorted(options.sizes):
            compare(sources, folder, people, options.repeats)
        print()
        on_one_core(folder, min(options.sizes))
        slider(folder, options.repeats)


if __name__ == "__main__":
    main()
