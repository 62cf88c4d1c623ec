"""The study: on the demo, against a plain scikit-learn loop, and on Dask workers."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import EVENHAND, corpus, measure, row
from distributed import LocalCluster
from evenhand.scorers.ngrams import TOKEN
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer

from evenhand.plan import Plan
from evenhand.settings import Settings

ESSAYS = corpus("ELLIPSE_Final_github_test.csv")
TRAITS = ["Cohesion", "Syntax", "Vocabulary", "Phraseology", "Grammar", "Conventions"]
STUDY = [
    *EVENHAND,
    "audit",
    ESSAYS,
    "--column=text=full_text",
    f"--item-columns={','.join(TRAITS)}",
]
TIMED_FITS = 24


def plain_loop() -> float:
    """Seconds for scikit-learn to fit the same models, scaled up from a sample of the fits.

    It too computes the features once, and it skips the rescaling, the audits and the report.
    """
    given = {"data": ESSAYS, "column": {"text": "full_text"}, "item_columns": TRAITS}
    plan = Plan(Settings.of(given | {"scorer": "ngram", "study": True}, "The settings"))
    splits, human = plan.splits(plan.candidates["ngram"]), plan.responses.human
    texts, started = pd.read_csv(ESSAYS).full_text, time.perf_counter()
    words = CountVectorizer(binary=True, token_pattern=TOKEN.pattern, ngram_range=(1, 2))
    characters = (
        CountVectorizer(binary=True, analyzer="char", lowercase=False, ngram_range=(n, n))
        for n in (3, 5)
    )
    features = make_pipeline(make_union(words, *characters), Normalizer()).fit_transform(texts)
    once, started = time.perf_counter() - started, time.perf_counter()
    for at in np.random.default_rng(0).choice(len(splits), TIMED_FITS, replace=False):
        train, test = splits[at].train, splits[at].test
        Ridge(0.7).fit(features[train % len(texts)], human[train]).predict(
            features[test % len(texts)]
        )
    return once + (time.perf_counter() - started) * len(splits) / TIMED_FITS


def on_workers(count: int, folder: Path) -> float:
    """Seconds for the paper's experiment with a tiny BERT, on workers with one core each."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=count, **options) as cluster, cluster.get_client() as client:
        for core, worker in zip(sorted(os.sched_getaffinity(0)), client.nthreads(), strict=False):
            client.run(os.sched_setaffinity, 0, {core}, workers=[worker])
        client.run(exec, "import evenhand.scorers.neural.tuned", {})  # a cluster's workers are warm
        scorer = "--scorer=bert:google/bert_uncased_L-2_H-128_A-2"
        command = [*EVENHAND, "demo", scorer, "--study", f"--audit-config={folder / 'paper.toml'}"]
        return measure(*command, f"--cluster={cluster.scheduler_address}").seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (paper := Path(scratch) / "paper.toml").write_text(
            f"cache_dir = '{os.devnull}'\n[experiment]\ncontrols = false"
        )
        row(
            "the paper's experiment on the demo",
            measure(*EVENHAND, "demo", "--study", f"--audit-config={paper}"),
        )
        row("the full study on the demo", measure(*EVENHAND, "demo", "--study"))
        ours, theirs = measure(*STUDY, "--scorer=ngram", "--study"), plain_loop()
        row("the full study on ELLIPSE", ours, f"{theirs:.0f} s", f"{theirs / ours.seconds:.1f}×")
        one, two = (on_workers(count, Path(scratch)) for count in (1, 2))
        row("two Dask workers against one", f"{two:.0f} s", f"{one:.0f} s", f"{one / two:.2f}×")
