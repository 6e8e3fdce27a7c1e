"""Time the statistics beside scikit-learn, ordinal::clm and pROC, with input checks on.

Needs the `benchmark` extra, and R with ordinal and pROC (Debian: r-cran-ordinal, r-cran-proc).
Exits 1 if a target is missed.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from sklearn.metrics import roc_auc_score

from analysis import stats

NOISE = [166, 161, 138, 128, 63, 43]  # Wickens (2002), table 5.1.
SIGNAL = [47, 65, 66, 92, 136, 294]
RESAMPLES = 2000


def timed(work, repeats=7):
    seconds = []
    for _ in range(repeats):
        start = perf_counter()
        result = work()
        seconds.append(perf_counter() - start)
    return median(seconds), *np.atleast_1d(result)


def in_r(refits):
    arguments = [",".join(map(str, row)) for row in (NOISE, SIGNAL, [refits], [RESAMPLES])]
    command = ["Rscript", str(Path(__file__).with_suffix(".R")), *arguments]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    clm, proc = ([float(word) for word in line.split()] for line in output.splitlines())
    clm[0] *= RESAMPLES / refits
    return clm, proc


def our_work(rng):
    counts = [42, 38, 33], [6, 10, 15], [15, 10, 7], [33, 38, 41]
    signal = np.arange(288) % 2
    level = rng.normal(52 + 8 * signal, 4)
    yes = level + rng.normal(0, 3, 288) > 56
    condition = np.arange(288) % 3
    hits, alarms = (rng.binomial(48, p, (1000, 24, 3)) for p in (0.79, 0.21))
    return {
        "equal-variance fit and interval": lambda: stats.fit_roc(*counts).auc,
        "unequal-variance fit and intervals": (
            lambda: stats.fit_roc(*counts, equal_variance=False).auc
        ),
        "psychometric fit and cue test, 288 trials": (
            lambda: stats.fit_psychometric(level, yes, condition=condition, is_signal=signal).spread
        ),
        "24,000 equal-variance fits": (
            lambda: stats.batch.fit_roc(hits, 48 - hits, alarms, 48 - alarms).ok.all()
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="time all 2,000 clm refits, not 200")
    refits = RESAMPLES if parser.parse_args().full else 200
    if not shutil.which("Rscript"):
        sys.exit("Rscript was not found. Install r-cran-ordinal and r-cran-proc.")
    rng = np.random.default_rng(1)
    labels = rng.random(10**6) < 0.5
    scores = rng.normal(2.0 * labels)
    clm, proc = in_r(refits)

    def refitted():
        fit = stats.fit_rating_roc(NOISE, SIGNAL, equal_variance=False)
        return fit.bootstrap(RESAMPLES, seed=1).auc_ci

    def resampled():
        return stats.empirical_rating_roc(NOISE, SIGNAL).bootstrap(RESAMPLES, seed=1).auc_ci

    rows = [
        (
            "AUC of a million scores / scikit-learn",
            timed(lambda: stats.auc(scores[~labels], scores[labels])),
            timed(lambda: roc_auc_score(labels, scores)),
            5,
        ),
        ("2,000 unequal-variance refits / clm", timed(refitted), clm, 300),
        ("2,000-resample rating AUC / pROC", timed(resampled), proc, 100),
    ]
    print(f"{'work / rival':42}{'ours, ms':>9}{'rival, ms':>11}{'ratio':>7}{'target':>7}  results")
    for name, ours, rival, target in rows:
        print(
            f"{name:42}{ours[0] * 1e3:9.1f}{rival[0] * 1e3:11.0f}{rival[0] / ours[0]:7.1f}"
            f"{target:7}  {np.round(ours[1:], 4)} / {np.round(rival[1:], 4)}"
        )
    for name, work in our_work(rng).items():
        print(f"{name:42}{timed(work)[0] * 1e3:9.1f}")
    print("Python times are medians of 7 runs. R ran once, and its start-up is not counted.")
    if refits < RESAMPLES:
        print(f"The clm time is scaled up from {refits} refits; --full times all {RESAMPLES}.")
    return int(any(rival[0] / ours[0] < target for _, ours, rival, target in rows))


if __name__ == "__main__":
    sys.exit(main())
