"""Time the hierarchical model beside glmer, and meta-d' beside metadpy, with input checks on.

Needs R with lme4 (Debian: r-cran-lme4), and a Python that can import metadpy. Exits 1 if a target
is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from timeit import repeat

import numpy as np
import pandas as pd
from scipy.special import ndtr

from analysis import fit_hierarchical, fit_meta_d, stats

IN_METADPY = """
import json, sys, time
import numpy as np
from metadpy.mle import metad
def fit(noise, signal):
    return metad(nR_S1=np.array(noise), nR_S2=np.array(signal), nRatings=4)["meta_d"].item()
people = json.loads(sys.argv[1])
fit(*people[0])
start = time.perf_counter()
estimates = [fit(*table) for table in people]
print(time.perf_counter() - start, np.mean(estimates))
"""


def timed(work):
    return median(repeat(work, number=1, repeat=7)), work()


def numbers_from(*command):
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [float(word) for word in output.splitlines()[-1].split()]


def hierarchical(people, rng):
    """Time both fits. twigsnap starts from the trials, and glmer from their counts."""
    person, condition, signal = np.indices((people, 3, 2, 48))[:3].reshape(3, -1)
    c = rng.normal(0, 0.25, (people, 1)) + rng.normal([0, -0.3, 0.3], 0.15, (people, 3))
    evidence = rng.normal(rng.normal(1.6, 0.4, people)[person] * (signal - 0.5))
    trials = pd.DataFrame({"participant": person, "condition": np.array([*"abc"])[condition]})
    trials = trials.assign(is_signal=signal == 1, said_yes=evidence > c[person, condition])
    answers = trials.assign(signal=signal - 0.5, yes=trials["said_yes"], no=~trials["said_yes"])
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts.csv"
        answers.groupby(["participant", "condition", "signal"])[["yes", "no"]].sum().to_csv(counts)
        rival = numbers_from("Rscript", Path(__file__).with_suffix(".R"), counts)
    return timed(lambda: fit_hierarchical(trials).coefficients["signal"]), rival


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metadpy", default=sys.executable, help="the Python that has metadpy")
    python, rng = parser.parse_args().metadpy, np.random.default_rng(1)
    rows = [(f"hierarchical, {n} people / glmer", *hierarchical(n, rng), 10) for n in (24, 100)]
    cuts = np.array([-np.inf, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, np.inf])
    counts = rng.multinomial(200, np.diff(ndtr(cuts - [[-0.8], [0.8]])), (20, 2))
    rival = numbers_from(python, "-W", "ignore", "-c", IN_METADPY, json.dumps(counts.tolist()))
    together = timed(lambda: stats.batch.fit_meta_d(*counts.swapaxes(0, 1)).meta_d_prime.mean())
    in_turn = timed(lambda: np.mean([fit_meta_d(*table).meta_d_prime for table in counts]))
    rows.append(("meta-d′, 20 people at once / metadpy", together, rival, 300))
    rows.append(("meta-d′, 20 people in turn / metadpy", in_turn, rival, 0))
    print(f"{'work / rival':40}{'ours, ms':>9}{'rival, ms':>11}{'ratio':>7}{'target':>7}  results")
    for name, ours, rival, target in rows:
        print(
            f"{name:40}{ours[0] * 1e3:9.1f}{rival[0] * 1e3:11.0f}{rival[0] / ours[0]:7.0f}"
            f"{target or '':7}  {ours[1]:.4f} / {rival[1]:.4f}"
        )
    return int(any(rival[0] / ours[0] < target for _, ours, rival, target in rows))


if __name__ == "__main__":
    sys.exit(main())
