"""Simulated tables with known counts, and the commands that a refusal prints."""

import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from tests.studies import twigsnap

FILES = Path(__file__).with_name("files")


def simulated(people=3, trials=60, d_prime=1.5, criterion=0.0, noise_sd=0.4, seed=0):
    """Equal-variance listeners. Their rating and confidence see the evidence through more noise."""
    rng = np.random.default_rng(seed)
    is_signal = np.concatenate([rng.permutation(trials) % 2 for _ in range(people)])
    evidence = rng.normal((is_signal - 0.5) * d_prime) - criterion
    judged = evidence + rng.normal(0, noise_sd, len(evidence))
    return pd.DataFrame(
        {
            "participant": np.repeat(np.arange(11, 11 + people), trials),
            "stimulus": is_signal,
            "response": (evidence > 0).astype(int),
            "correct": ((evidence > 0) == is_signal).astype(int),
            "rating": np.digitize(judged, [-1.2, -0.6, 0, 0.6, 1.2]) + 1,
            "confidence": np.digitize(judged * np.sign(evidence), [0.5, 1, 1.5]) + 1,
        }
    )


def outcomes_of(table):
    """Counted here, apart from the product: each person's hits, misses, FAs and CRs."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    return [
        [int(((own["stimulus"] == s) & (own["response"] == r)).sum()) for s, r in cells]
        for _, own in table.groupby("participant")
    ]


def counts(results):
    keys = ("hits", "misses", "false_alarms", "correct_rejections")
    return [[e[key] for key in keys] for own in results["participants"] for e in own["conditions"]]


def areas(results):
    return [round(each["roc"]["auc_empirical"], 4) for each in results["participants"]]


def analysed(path, out, *flags):
    code, printed, message = twigsnap("analyze", path, "--out", out, "--json", *flags)
    assert code == 0, message
    return json.loads(printed)


def refusal(path, out, *flags):
    code, printed, message = twigsnap("analyze", path, "--out", out, "--json", *flags)
    assert (code, printed) == (2, "")
    return message


def followed(message, remedy=0):
    """Runs a command as the message prints it."""
    command = re.findall(r"^  twigsnap (.*)$", message, re.MULTILINE)[remedy]
    words = [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]
    code, printed, message = twigsnap(*words)
    assert code == 0, message
    return json.loads(printed)
