"""One person's criterion shift, judged against how much c varies between their own blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from analysis import stats
from analysis.stats.indices import outcome_codes
from analysis.stats.inputs import Floats
from analysis.study.counts import condition_places


@dataclass(frozen=True)
class BlockTest:
    f: float
    df1: int
    df2: int
    p: float


def block_test(trials: pd.DataFrame, conditions: Sequence[str]) -> BlockTest | None:
    """None unless some condition has two blocks. In a table, a session will do for a block."""
    condition = condition_places(trials, conditions)
    kept = (condition >= 0) & trials["said_yes"].notna().to_numpy()
    names = ("participant_row", "session", "block")
    keys = [condition, *(trials[name].to_numpy(int, na_value=0) for name in names)]
    blocks, block = np.unique(np.array(keys).T[kept], axis=0, return_inverse=True)
    said_yes = trials["said_yes"].to_numpy(bool, na_value=False)
    cells = 4 * block.ravel() + outcome_codes(trials["is_signal"].to_numpy(), said_yes)[kept]
    counts = np.bincount(cells, trials["count"].to_numpy()[kept], 4 * len(blocks)).reshape(-1, 4).T
    usable = stats.batch.rates(*counts).ok
    of_block = np.unique(blocks[usable, 0], return_inverse=True)[1]
    if not 1 < len(set(of_block)) < len(of_block):
        return None
    f, df1, df2, p = block_anova(counts[:, usable].astype(float), of_block)
    return BlockTest(float(f), df1, df2, float(p)) if np.isfinite(f) else None


@np.errstate(all="ignore")  # Blocks that are all alike leave nothing to test by.
def block_anova(counts: Floats, condition: NDArray[np.intp]) -> tuple[Floats, int, int, Floats]:
    """F, its df and p, from [outcome, ..., block]: the one-way ANOVA of each block's c.

    A wandering criterion widens this error, which a binomial one would not allow for. A block with
    n signals and m noises weighs n m / (n + m).
    """
    signals, noises = counts[:2].sum(0), counts[2:].sum(0)
    c, weights = stats.batch.rates(*counts).c, signals * noises / (signals + noises)
    members = np.eye(condition.max() + 1)[condition]
    means = ((weights * c) @ members / (weights @ members))[..., condition]
    overall = np.average(c, -1, weights, keepdims=True)
    effect, error = ((weights * each**2).sum(-1) for each in (means - overall, c - means))
    df1, df2 = members.shape[1] - 1, len(condition) - members.shape[1]
    f = np.where(error > 1e-20, effect / error * df2 / max(df1, 1), np.nan)
    return f, df1, df2, fdtrc(df1, df2, f)
