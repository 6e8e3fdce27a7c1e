"""Simulated data, with what R, metadpy and statConfR make of them."""

import json
from pathlib import Path

import pandas as pd

_HERE = Path(__file__).parent
EXPECTED, FROM_R = (json.loads((_HERE / e).read_text()) for e in ("expected.json", "from_r.json"))


def mixed_balanced():
    """24 simulated listeners: group × visit × condition."""
    return pd.read_csv(_HERE / "mixed_balanced.csv")
