"""How often the exclusion rules catch each kind of simulated listener, and by which name.

Run from the repository's root: python -m benchmarks.exclusions
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np

from analysis.importers.sessions.loading import load_session
from analysis.study.session_verdicts import judge
from experiment.protocol.cells import all_cells
from experiment.protocol.loading import load_materials
from experiment.protocol.presets import PRESETS
from experiment.rigs.simulated import Behaviour
from experiment.run.simulating import simulate_session
from experiment.simulation.listeners import Population
from tests.studies import enrolment_of


def verdicts(materials, behaviour, listeners):
    cells = all_cells(materials.protocol)
    for seed in range(listeners):
        listener = Population().draw(materials.protocol, np.random.default_rng([seed, 3]))
        enrolment = enrolment_of(materials.protocol, "sim", 1, seed, seed % len(cells))
        with tempfile.TemporaryDirectory() as data:
            folder = simulate_session(materials, Path(data), enrolment, listener, behaviour)
            yield " + ".join(fault.kind for fault in judge(load_session(folder)).faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=list(PRESETS))
    parser.add_argument("--attentive", type=int, default=200, help="listeners for each preset")
    parser.add_argument("--faulty", type=int, default=20, help="and of each other kind")
    args = parser.parse_args()
    print("| preset | listener | excluded | as |\n| --- | --- | --- | --- |")
    for name in args.presets:
        for behaviour in get_args(Behaviour):
            count = args.attentive if behaviour == "attentive" else args.faulty
            faults = Counter(filter(None, verdicts(load_materials(None, name), behaviour, count)))
            names = ", ".join(f"{kind} {times}" for kind, times in faults.most_common())
            print(f"| {name} | {behaviour} | {faults.total()} of {count} | {names} |", flush=True)


if __name__ == "__main__":
    main()
