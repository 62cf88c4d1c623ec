"""How often the study claims an effect of the mix, on six synthetic items of the demo's size.

    python benchmarks/claims.py [RUNS]

In "alike" the groups write in the same way, but differ in number and in mean score. In "apart"
they share no scoring keywords.
"""

import io
import sys
import tempfile
from contextlib import redirect_stderr

import numpy as np
import pandas as pd
from common import row

import evenhand

SHARES = {"male": [0.16, 0.30, 0.36, 0.18], "female": [0.06, 0.19, 0.41, 0.34]}


def responses(seed: int, apart: bool, sizes: tuple[int, int] = (380, 650)) -> pd.DataFrame:
    """Answers of made-up words, two of which tell the score, or at times a neighbouring one."""
    rng, rows = np.random.default_rng(seed), []
    words = [
        "".join(letters) for letters in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (700, 6))
    ]
    for item in range(6):
        keywords, filler = np.reshape(rng.permutation(words[:400])[:64], (2, 4, 8)), words[400:]
        for code, (gender, size) in enumerate(zip(SHARES, sizes, strict=True)):
            for student, human in enumerate(rng.choice(4, size, p=SHARES[gender])):
                reads = np.clip(human + rng.choice([-1, 0, 1], p=[0.08, 0.84, 0.08]), 0, 3)
                text = [*rng.choice(keywords[code * apart, reads], 2)]
                text += [filler[at] for at in rng.integers(len(filler), size=4)]
                rows.append((f"{gender}{student}", f"item {item}", gender, " ".join(text), human))
    return pd.DataFrame(rows, columns=["id", "item", "gender", "text", "human"])


def claims_an_effect(data: pd.DataFrame, seed: int, seeds: int = 5) -> bool:
    """Run the study, without the sweep's inner points, on which no claim rests."""
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        design = {"seeds": seeds, "shares": []}
        given = {"scorer": "ngram", "study": True, "seed": seed, "cache_dir": folder}
        (study,) = evenhand.evaluate(data, experiment=design, **given).studies
    return any(answer.answer == "Yes" for answer in study.answers.values())


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    for name, count in (("alike", runs), ("apart", runs // 5)):
        claimed = sum(
            claims_an_effect(responses(seed, name == "apart"), seed) for seed in range(count)
        )
        row(name, f"{claimed} of {count} runs claim an effect")
