"""Saves MATLAB's strings, categories, dates and tables, which Octave lacks. It needs mat-io."""

import numpy as np
import pandas as pd
from matio import save_to_mat

TRIALS = {"stimulus": np.array([1.0, 0, 1, 0]), "response": np.array([1.0, 0, 0, 1])}
WHO = np.array(["a", "a", "b", "b"], np.dtypes.StringDType())
WHEN = np.array(["2020-01-01"], "datetime64[ms]")
SETTINGS = {"black": np.zeros(3), "white": np.ones(3)}
FILES = {
    "string": {"d": {**TRIALS, "who": WHO}},
    "categorical": {**TRIALS, "cue": pd.Categorical(WHO.tolist()), "when": WHEN},
    "table": {"results": pd.DataFrame(TRIALS), "settings": SETTINGS},
    "datetime": {**TRIALS, "when": WHEN},
}
for name, variables in FILES.items():
    save_to_mat(f"{name}.mat", variables, version="v7")
save_to_mat("hdf5.mat", TRIALS, version="v7.3")
