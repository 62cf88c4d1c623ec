"""What `fair = true` buys and costs on ELLIPSE, out of fold, over five seeds.

python benchmarks/fair.py [ngram|embed ...]
"""

import sys
import tempfile
import zlib

import numpy as np
import pandas as pd
from common import corpus, row

import evenhand

SETTINGS = {
    "by": ["gender", "race_ethnicity"],
    "column": {"text": "full_text", "human": "Overall"},
    "reliability": 0.74,
    "scorers": {kind: {"fair": True, "counterfactual": False} for kind in ("ngram", "embed")},
}


def unspaced(text: str) -> str:
    """A synthetic script without spaces: two Chinese characters stand for each word."""
    codes = (zlib.crc32(word.encode()) for word in text.lower().split())
    return "".join(chr(0x4E00 + code % 3000) + chr(0x4E00 + code // 3000 % 3000) for code in codes)


if __name__ == "__main__":
    essays, rng = pd.read_csv(corpus("ELLIPSE_Final_github_test.csv")), np.random.default_rng(0)
    shuffled = essays.assign(**{by: rng.permutation(essays[by]) for by in SETTINGS["by"]})
    for scorer in sys.argv[1:] or ["ngram", "embed"]:
        corpora = {"ELLIPSE": essays, "its groups shuffled": shuffled}
        if scorer == "ngram":
            corpora["without spaces"] = essays.assign(full_text=essays.full_text.map(unspaced))
        for name, data in corpora.items():
            with tempfile.TemporaryDirectory() as cache:
                given = SETTINGS | {"scorer": scorer, "cache_dir": cache}
                runs = [evenhand.evaluate(data, seed=n, **given) for n in range(5)]
            found = pd.concat(run.table("trade_offs") for run in runs).fillna({"bound": np.inf})
            for bound, own in found.groupby("bound"):
                shift, qwk = own.worst_shift.abs().mean(), own.qwk.mean()
                row(scorer, name, bound, f"{shift:.3f}", f"{qwk:.3f}")
