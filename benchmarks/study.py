"""The study: on the demo, against a plain scikit-learn loop, and on Dask workers."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import EVENHAND, RUNS, Measured, corpus, in_turns, measure, row
from distributed import LocalCluster
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer

from evenhand.config.settings import Settings
from evenhand.engine.plan import Plan
from evenhand.scorers.ngrams import TOKEN

ESSAYS = corpus("ELLIPSE_Final_github_test.csv")
TRAITS = ["Cohesion", "Syntax", "Vocabulary", "Phraseology", "Grammar", "Conventions"]
STUDY = [
    *EVENHAND,
    "audit",
    ESSAYS,
    "--column=text=full_text",
    f"--item-columns={','.join(TRAITS)}",
]


def plain_loop() -> Measured:
    """scikit-learn fits every one of the same models, on features that it computes once.

    It skips the rescaling, the audits and the report.
    """
    given = {"data": ESSAYS, "column": {"text": "full_text"}, "item_columns": TRAITS}
    plan = Plan(Settings.of(given | {"scorer": "ngram", "study": True}, "The settings"))
    splits, human = plan.splits(plan.candidates["ngram"]), plan.responses.human
    texts = pd.read_csv(ESSAYS).full_text.to_numpy()
    words = CountVectorizer(binary=True, token_pattern=TOKEN.pattern, ngram_range=(1, 2))
    characters = (
        CountVectorizer(binary=True, analyzer="char", lowercase=False, ngram_range=(n, n))
        for n in (3, 5)
    )
    features = make_pipeline(make_union(words, *characters), Normalizer())
    started = time.perf_counter()
    once = features.fit_transform(texts)
    for split in splits:
        model = Ridge(0.7).fit(once[split.train % len(texts)], human[split.train])
        model.predict(once[split.test % len(texts)])
    return Measured(time.perf_counter() - started, np.nan)


def on_workers(count: int, folder: Path) -> Measured:
    """The paper's experiment with a tiny BERT, on workers with one core each."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=count, **options) as cluster, cluster.get_client() as client:
        for core, worker in zip(sorted(os.sched_getaffinity(0)), client.nthreads(), strict=False):
            client.run(os.sched_setaffinity, 0, {core}, workers=[worker])
        client.run(exec, "import evenhand.scorers.neural.tuned", {})  # a cluster's workers are warm
        scorer = "--scorer=bert:google/bert_uncased_L-2_H-128_A-2"
        command = [*EVENHAND, "demo", scorer, "--study", f"--audit-config={folder / 'paper.toml'}"]
        return measure(*command, f"--cluster={cluster.scheduler_address}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (paper := Path(scratch) / "paper.toml").write_text(
            f"cache_dir = '{os.devnull}'\n[experiment]\ncontrols = false"
        )
        row(
            "the paper's experiment on the demo",
            *in_turns(
                RUNS, partial(measure, *EVENHAND, "demo", "--study", f"--audit-config={paper}")
            ),
        )
        row(
            "the full study on the demo",
            *in_turns(RUNS, partial(measure, *EVENHAND, "demo", "--study")),
        )
        study = partial(measure, *STUDY, "--scorer=ngram", "--study")
        ours, theirs = in_turns(RUNS, study, plain_loop)
        ratio = f"{theirs.seconds / ours.seconds:.1f}×"
        row("the full study on ELLIPSE", ours, f"{theirs.seconds:.0f} s", ratio)
        one, two = (on_workers(count, Path(scratch)) for count in (1, 2))
        row("two Dask workers against one", two, one, f"{one.seconds / two.seconds:.2f}×")
