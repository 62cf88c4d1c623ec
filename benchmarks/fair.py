"""What `fair = true` buys and costs for `ngram` on ELLIPSE, out of fold, over five seeds."""

import tempfile

import numpy as np
import pandas as pd
from common import corpus, row

import evenhand

SETTINGS = {
    "by": ["gender", "race_ethnicity"],
    "column": {"text": "full_text", "human": "Overall"},
    "reliability": 0.74,
    "scorer": "ngram",
    "scorers": {"ngram": {"fair": True, "counterfactual": False}},
}

if __name__ == "__main__":
    essays, rng = pd.read_csv(corpus("ELLIPSE_Final_github_test.csv")), np.random.default_rng(0)
    shuffled = essays.assign(**{by: rng.permutation(essays[by]) for by in SETTINGS["by"]})
    with tempfile.TemporaryDirectory() as cache:
        for name, data in {"ELLIPSE": essays, "its groups shuffled": shuffled}.items():
            runs = (evenhand.evaluate(data, seed=n, cache_dir=cache, **SETTINGS) for n in range(5))
            found = pd.concat(run.table("trade_offs") for run in runs).fillna({"bound": np.inf})
            for bound, own in found.groupby("bound"):
                row(name, bound, f"{own.worst_shift.abs().mean():.3f}", f"{own.qwk.mean():.3f}")
