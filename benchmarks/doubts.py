"""How often a simulated table is stopped, when it is misread and when it is not.

Run from the repository's root: python -m benchmarks.doubts
"""

import argparse

import numpy as np

from analysis.importers.tables.flags import FlagsNeededError
from analysis.importers.tables.reading import read_table
from tests.tables.support import simulated, with_bias


def tables(seed):
    """Yield each kind of table from one study. The telling columns have names that say nothing."""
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
    size = people, trials, drawn[0]
    for name in ("prior", "v1"):
        for kind, blocked, priors, criteria in (
            ("blocks of 30% and 70% signals", True, (0.3, 0.7), (0.4, -0.4)),
            ("a cue of 30% or 70% on each trial", False, (0.3, 0.7), (0.4, -0.4)),
            ("blocks whose payoffs move c to ±0.4", True, (0.5, 0.5), (0.4, -0.4)),
            ("a cue that changes nothing", False, (0.5, 0.5), (0, 0)),
        ):
            table = with_bias(*size, priors, criteria, blocked, seed).rename(columns={"v1": name})
            yield "misread" if any(criteria) else "valid", f"{kind}, called {name}", table
    yield (
        "valid",
        "answers beside confidence and accuracy",
        answers.assign(v1=study["confidence"], v2=study["correct"]),
    )


def is_stopped(table):
    try:
        read_table(table)
    except FlagsNeededError:
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500)
    studies, stops = parser.parse_args().studies, {}
    for seed in range(studies):
        for truth, kind, table in tables(seed):
            stops.setdefault((truth, kind), []).append(is_stopped(table))
    print("| table | it is | stopped |\n| --- | --- | --- |")
    for (truth, kind), stopped in stops.items():
        print(f"| {kind} | {truth} | {np.mean(stopped):.1%} |")


if __name__ == "__main__":
    main()
