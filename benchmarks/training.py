"""Fine-tuning BERT-base with `bert` at its defaults, against a tuned transformers `Trainer`.

    python benchmarks/training.py demo|cefr [METHOD ...]

Each run trains on a third of one item and tests on a sixth, and all methods take turns under three
seeds. A time includes loading the model, tokenising, and scoring the test rows. `Trainer` has the
usual three epochs, and keeps the best by a fifth of the training rows.
"""

import sys
import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
import torch
import transformers
from common import RUNS, corpus, row
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import StratifiedKFold

from evenhand.data import demo
from evenhand.data.scale import Scale
from evenhand.scorers.checkpoints import Checkpoint
from evenhand.scorers.neural import loading, training, tuned
from evenhand.scorers.options import Tuning
from evenhand.scorers.pretrained import FineTuned
from evenhand.scorers.protocol import Corpus, Task

MODEL, EPOCHS = "google-bert/bert-base-uncased", 3


def answers(name: str) -> tuple[list[str], np.ndarray]:
    """The texts and their scores, from 0."""
    if name == "cefr":
        data = pd.read_csv(corpus("cefr_asag.csv"))
        return list(data.answer), np.unique(data.majority, return_inverse=True)[1]
    data = pd.DataFrame(demo.generate()).query("item == 'gelatin' and gender != ''")
    return list(data.text), data.human.astype(int).to_numpy()


def with_trainer(task: Task, frozen: int) -> np.ndarray:
    """With batches by length, no attention dropout, and the same precision and frozen layers."""
    transformers.set_seed(task.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    kind = transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(
        MODEL, num_labels=len(task.scale.levels), attention_probs_dropout_prob=0.0
    )
    training.freeze(model, frozen)

    def dataset(rows: np.ndarray, scores: np.ndarray) -> list[dict]:
        encoded = tokenizer(task.corpus[rows], truncation=True)["input_ids"]
        return [{"input_ids": i, "labels": int(s)} for i, s in zip(encoded, scores, strict=True)]

    order = np.lexsort((np.random.default_rng(task.seed).random(len(task.scores)), task.scores))
    parts = np.delete(order, slice(2, None, 5)), order[2::5]
    learn, held = (dataset(task.train[part], task.scores[part]) for part in parts)
    bf16 = loading.fast_precision(loading.device_named(None)) == torch.bfloat16
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=EPOCHS,
            per_device_train_batch_size=Tuning().batch_size,
            learning_rate=5e-5 * (1 + bool(frozen)),
            eval_strategy="epoch",
            save_strategy="best",
            save_only_model=True,
            metric_for_best_model="loss",
            load_best_model_at_end=True,
            use_cpu=not torch.cuda.is_available(),
            seed=task.seed,
            disable_tqdm=True,
            bf16=bf16,
            train_sampling_strategy="group_by_length",
        )
        trainer = transformers.Trainer(
            model, arguments, train_dataset=learn, eval_dataset=held, processing_class=tokenizer
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
        test = dataset(task.rows, 0 * task.rows)
        order = np.argsort([len(each["input_ids"]) for each in test], kind="stable")
        trainer.args.train_sampling_strategy = "sequential"
        logits = trainer.predict([test[at] for at in order]).predictions
    return logits.argmax(1)[np.argsort(order)]


def with_evenhand(task: Task, frozen: int) -> np.ndarray:
    """The `bert` scorer."""
    scorer = FineTuned(Checkpoint.find(MODEL), False, Tuning(fast=bool(frozen)))
    return scorer.score(task).values.astype(int)


METHODS = {
    "bert": partial(with_evenhand, frozen=0),
    "tuned": partial(with_trainer, frozen=0),
    "fast": partial(with_evenhand, frozen=6),
    "tuned-frozen": partial(with_trainer, frozen=6),
}


def main(name: str, *methods: str) -> None:
    """Print each method's median time and QWK."""
    texts, scores = (each[::2] for each in answers(name))
    shared, scale = Corpus(tuple(texts), len(texts)), Scale.declare(f"0:{scores.max()}")
    found = {method: [] for method in methods or METHODS}
    for seed in range(RUNS):
        train, test = next(StratifiedKFold(3, shuffle=True, random_state=seed).split(texts, scores))
        task = Task(shared, None, scale, seed, (test,), train, scores[train] * 1.0, train * 0 + 1.0)
        for method, runs in found.items():
            tuned._shared.cache_clear()
            loading.tokenize.cache_clear()
            started = time.perf_counter()
            given = METHODS[method](task)
            seconds = time.perf_counter() - started
            levels = range(scores.max() + 1)
            qwk = cohen_kappa_score(scores[test], given, labels=levels, weights="quadratic")
            runs.append((seconds, qwk))
            print(f"{method}, seed {seed}: {seconds:.0f} s, QWK {qwk:.3f}", file=sys.stderr)
    for method, runs in found.items():
        seconds, qwk = np.median(runs, axis=0)
        row(name, method, f"{seconds:.0f} s", f"QWK {qwk:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
