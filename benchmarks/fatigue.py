"""How often fatigue alone makes the report reject the area theorem, by where the pairs come.

Listeners are taken through whole sessions and analysed. Studies are then drawn from that pool,
since whole studies by the thousand would take days.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

import numpy as np

from analysis import analyze, stats
from experiment.protocol.loading import Materials
from experiment.protocol.model import Protocol
from experiment.protocol.presets import preset
from experiment.run.simulating import simulate_study
from experiment.simulation.habits import Habits

PEOPLE, STUDIES = 24, 2000
COUNTERBALANCED = Protocol(trials={"two_interval_order": "counterbalanced"})
CASES = {
    "default, no fatigue": (preset("default"), 0),
    "default": (preset("default"), 0.2),
    "area-theorem": (preset("area-theorem"), 0.2),
    "counterbalanced": (COUNTERBALANCED, 0.2),
}


def measure(name, listeners):
    protocol, fatigue = CASES[name]
    with tempfile.TemporaryDirectory() as data:
        habits = Habits(fatigue=fatigue)
        list(simulate_study(Materials.of(protocol), Path(data), listeners, habits=habits))
        table = analyze(data).to_frame().query("in_sample")
    pairs = table[["equal_variance_auc", "two_interval_accuracy"]].dropna().to_numpy()
    rng, margin = np.random.default_rng(0), protocol.equivalence_margin
    verdicts = [
        stats.equivalence(*rng.choice(pairs, PEOPLE).T, margin).verdict for _ in range(STUDIES)
    ]
    gaps = pairs[:, 0] - pairs[:, 1]
    shares = (f"{verdicts.count(verdict) / STUDIES:.1%}" for verdict in ("different", "equivalent"))
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return f"| {name} | {gaps.mean():+.4f} ({error:.4f}) | {' | '.join(shares)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=480, help="in each pool")
    print("| protocol | AUC minus accuracy (SE) | no | yes |\n| --- | --- | --- | --- |")
    with ProcessPoolExecutor(2) as pool:
        for row in pool.map(measure, CASES, repeat(parser.parse_args().listeners)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
