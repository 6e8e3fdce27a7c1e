"""Simulated tables with known counts, and the commands that a refusal prints."""

import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import analyze
from analysis.importers.tables.flags import FlagsNeededError, needed_flags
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


def with_bias(
    people=3, trials=160, d_prime=1.1, priors=(0.3, 0.7), criteria=(0.5, -0.5), blocked=True, seed=0
):
    """Simulated listeners, whose share of signals and criterion go with the column v1."""
    rng, count = np.random.default_rng(seed), people * trials
    half = np.arange(count) % trials * 2 // trials if blocked else rng.integers(0, 2, count)
    is_signal = rng.random(count) < np.take(priors, half)
    evidence = rng.normal((is_signal - 0.5) * d_prime) - np.take(criteria, half)
    return pd.DataFrame(
        {
            "participant": np.repeat(np.arange(11, 11 + people), trials),
            "stimulus": is_signal.astype(int),
            "response": (evidence > 0).astype(int),
            "v1": np.take(["x", "z"], half),
        }
    )


def outcomes_of(table):
    """Return each person's hits, misses, FAs and CRs, counted apart from the product."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    return [
        [
            int(((trials["stimulus"] == stimulus) & (trials["response"] == response)).sum())
            for stimulus, response in cells
        ]
        for _, trials in table.groupby("participant")
    ]


def counts(results):
    keys = ("hits", "misses", "false_alarms", "correct_rejections")
    return [
        [condition[key] for key in keys]
        for person in results["participants"]
        for condition in person["conditions"]
    ]


def areas(results):
    return [round(person["roc"]["auc_empirical"], 4) for person in results["participants"]]


def analysed(path, out, *flags):
    code, printed, message = twigsnap("analyze", path, "--out", out, "--json", *flags)
    assert code == 0, message
    return json.loads(printed)


def refusal(path, out, *flags):
    code, printed, message = twigsnap("analyze", path, "--out", out, "--json", *flags)
    assert (code, printed) == (2, "")
    return message


def printed_command(message):
    (command,) = re.findall(r"^  twigsnap (.*)$", message, re.MULTILINE)
    return [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]


def filled_in(message, *values):
    """Run the printed command, with these values for its placeholders in order."""
    words = printed_command(message)
    blanks = [at for at, word in enumerate(words) if re.fullmatch(r"[A-Z]+_[A-Z_!=]+", word)]
    for at, value in zip(blanks, values, strict=True):
        words[at] = value
    code, printed, message = twigsnap(*words)
    assert code == 0, message
    return json.loads(printed)


def offered(message):
    """Return the complete changes of flags that a message offers."""
    details = (way.details for way in message.remedies if way.action == "give_flags")
    return [way["changes"] for way in details if way["changes"] and not way["flags"]]


def asked_for(source, **flags):
    """Return the flags that the refusal of a table asks for."""
    with pytest.raises(FlagsNeededError) as raised:
        analyze(source, **flags)
    return needed_flags(raised.value.message)
