"""Scorers that are run as they are: `hf:` against transformers' `pipeline`, and `openai:`."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from common import EVENHAND, RUNS, measure, row
from training import MODEL, answers

from evenhand.data.scale import Scale
from evenhand.scorers.checkpoints import Checkpoint
from evenhand.scorers.neural import loading
from evenhand.scorers.options import Pretrained
from evenhand.scorers.pretrained import Shipped
from evenhand.scorers.protocol import Corpus, Task

LATENCY = 0.2


def timed(score: Callable[[list[str]], list[int]], texts: list[str]) -> tuple[float, list[int]]:
    """The median seconds, and the scores, once the model is loaded and warm."""
    score(texts[:4])
    times = []
    for _ in range(RUNS):
        loading.tokenize.cache_clear()
        started = time.perf_counter()
        scores = score(texts)
        times.append(time.perf_counter() - started)
    return float(np.median(times)), scores


def against_pipeline(name: str, folder: str) -> None:
    """All three in the model's own float32. The tuned pipeline takes batches sorted by length."""
    texts = list(dict.fromkeys(answers(name)[0]))[:: 2 if name == "cefr" else 1]
    shipped = Shipped(Checkpoint.find(folder), Pretrained())
    pipeline = transformers.pipeline("text-classification", folder, truncation=True)

    def ours(texts: list[str]) -> list[int]:
        corpus, rows = Corpus(tuple(texts), len(texts)), np.arange(len(texts))
        return list(shipped.score(Task(corpus, None, Scale.declare("0:3"), 0, (rows,))).values)

    def default(texts: list[str]) -> list[int]:
        return [int(each["label"][-1]) for each in pipeline(texts)]

    def tuned(texts: list[str]) -> list[int]:
        order = np.argsort([len(ids) for ids in pipeline.tokenizer(texts)["input_ids"]])
        given = pipeline([texts[at] for at in order], batch_size=32 if name == "demo" else 8)
        return [int(given[at]["label"][-1]) for at in np.argsort(order)]

    (seconds, scores), *peers = (timed(each, texts) for each in (ours, default, tuned))
    ratios = (f"{theirs:.1f} s, {theirs / seconds:.2f}×" for theirs, _ in peers)
    same = all(scores == theirs for _, theirs in peers)
    row(
        f"`hf:`, {len(texts)} {name} answers",
        f"{seconds:.1f} s",
        *ratios,
        f"same: {same}",
        np.bincount(np.int64(scores)),
    )


def hosted(concurrency: int, folder: Path) -> None:
    """Through the command line, against a server in a process of its own."""
    rows = np.arange(60 * concurrency)
    data = {"text": [f"answer {n}: {n % 4}" for n in rows], "human": rows % 4, "gender": rows % 3}
    pd.DataFrame(data).to_csv(folder / "data.csv", index=False)
    command = [sys.executable, Path(__file__).with_name("loopback.py"), str(LATENCY)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            table = f"base_url = '{server.stdout.readline().strip()}'\nconcurrency = {concurrency}"
            (folder / "evenhand.toml").write_text(
                f"question = 'q'\nrubric = 'r'\n[scorers.openai]\n{table}"
            )
            measure(*EVENHAND, "audit", "data.csv", "--scorer=openai:stand-in", cwd=folder)
        finally:
            server.kill()
    rate = json.loads((folder / "reports/out/report.json").read_text())["checks"][0]["estimate"]
    row(
        f"`openai:`, {concurrency} at once",
        f"{rate:.1f} a second",
        f"{rate * LATENCY / concurrency:.0%}",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        torch.manual_seed(0)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=4)
        # An untrained head would give every answer one score, so centre it on some answers.
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        some = answers("demo")[0][:16] + answers("cefr")[0][:8]
        model.classifier.bias.data -= model(
            **tokenizer(some, padding=True, truncation=True, return_tensors="pt")
        ).logits.mean(0)
        model.save_pretrained(scratch)
        tokenizer.save_pretrained(scratch)
        for name in ("demo", "cefr"):
            against_pipeline(name, scratch)
        for concurrency in (8, 32):
            hosted(concurrency, Path(scratch))
