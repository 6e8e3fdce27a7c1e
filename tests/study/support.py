"""Reading a study's findings and methods, and making small tables to analyse."""

import numpy as np
import pandas as pd

from analysis.methods.text import study_methods


def finding(study, name):
    """Return the whole finding with that ID, of which results.json has only a part."""
    results = study._results
    (match,) = (
        asked for asked in (*results.findings, *results.folded_findings) if asked.id == name
    )
    return match


def verdict(study, name):
    """Return a finding's verdict as results.json has it, with its caveat if it has one."""
    (code,) = (asked["verdict"] for asked in study.to_dict()["findings"] if asked["id"] == name)
    caveat = finding(study, name).caveat
    return (code, caveat) if caveat else code


def leading(study):
    """Return the IDs of the findings that head the report."""
    return [asked.id for asked in study._results.findings]


def methods_of(study):
    """Return the methods by heading, without the seconds that writing the figures takes."""
    return dict(study_methods(study._results))


def counts(*rows):
    """Return a table of counts. Rows of six start with the person and the condition."""
    columns = ["subject", "condition", "hit", "miss", "fa", "cr"]
    return pd.DataFrame(rows, columns=columns[-len(rows[0]) :])


def listeners(people, trials, seed=0, d_prime=1.5, pull=0.0, feedback=0.0, gain=0.0, visits=1):
    """Return simulated trials. Errors take a fifth longer, and `gain` adds to d' at each visit."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(people):
        true_d_prime = d_prime + rng.normal(0, 0.3)
        for visit in range(1, visits + 1):
            said = last = 0
            for trial, signal in enumerate(rng.integers(2, size=trials)):
                pulled = pull * (2 * said - 1) + feedback * (2 * last - 1)
                evidence = rng.normal((true_d_prime + gain * visit) * (signal - 0.5) + pulled)
                said, last = int(evidence > 0), signal
                rt = rng.lognormal(np.log(0.5 if said == signal else 0.6), 0.1)
                sure = 1 + min(2, int(abs(evidence) / 0.6))
                rows.append((f"p{person}", visit, trial, signal, said, rt, sure, true_d_prime))
    names = ["participant", "visit", "trial", "stimulus", "response", "time", "sure", "score"]
    return pd.DataFrame(rows, columns=names)
