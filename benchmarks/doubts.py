"""How often a simulated table is stopped, or warned of, when it is misread and when it is not.

Run from the repository's root: python -m benchmarks.doubts
"""

import argparse
from collections import Counter

import numpy as np

from analysis.importers.flags import FlagsNeededError
from analysis.importers.foreign import read_table
from tests.tables.support import simulated


def tables(seed):
    """Each kind of table from one study. The telling columns have names that say nothing."""
    rng = np.random.default_rng([seed, 1])
    people, trials = rng.integers(3, 9), rng.choice([40, 80, 160])
    drawn = (rng.uniform(0.5, 2.5), rng.uniform(-0.6, 0.6), rng.uniform(0, 1))
    study = simulated(people, trials, *drawn, seed=seed)
    base = study[["participant", "stimulus"]]
    answers = base.assign(response=study["response"])
    others = {"v1": rng.integers(0, 2, len(study)), "v2": rng.integers(300, 900, len(study))}
    yield (
        "misread",
        "confidence as a rating, beside accuracy",
        base.assign(v1=study["correct"], rating=study["confidence"]),
    )
    yield (
        "misread",
        "the same, with accuracy called correct",
        base.assign(correct=study["correct"], rating=study["confidence"]),
    )
    yield (
        "misread",
        "confidence as a rating, beside the answer",
        answers.assign(rating=study["confidence"]),
    )
    yield "misread", "a tally", answers.groupby(list(answers)).size().reset_index(name="v1")
    yield "misread", "several people", answers.rename(columns={"participant": "v1"})
    yield "valid", "a rating that overlaps the answer", answers.assign(rating=study["rating"])
    yield (
        "valid",
        "a rating beside accuracy",
        base.assign(correct=study["correct"], rating=study["rating"], **others),
    )
    yield "valid", "one listener's answers", answers.assign(**others).iloc[:trials, 1:]


def verdict(table):
    try:
        return "warned" if read_table(table).warnings else "read"
    except FlagsNeededError:
        return "stopped"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500)
    studies, found = parser.parse_args().studies, {}
    for seed in range(studies):
        for truth, kind, table in tables(seed):
            found.setdefault((truth, kind), Counter())[verdict(table)] += 1
    print("| table | it is | stopped | warned | neither |\n| --- | --- | --- | --- | --- |")
    for (truth, kind), own in found.items():
        shares = " | ".join(f"{own[e] / studies:.1%}" for e in ("stopped", "warned", "read"))
        print(f"| {kind} | {truth} | {shares} |")


if __name__ == "__main__":
    main()
