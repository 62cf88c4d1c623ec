"""Cross-fitting `bert` against transformers' `Trainer`, on the same model, folds and epochs.

    python benchmarks/training.py demo|cefr METHOD[:SEEDS[:FOLDS]] ...

Each side's time includes loading the model, tokenising, choosing the epoch on a fifth of the
training fold, and scoring the test fold.
"""

import resource
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import torch
import transformers
from common import corpus, row
from evenhand.scorers.checkpoints import Checkpoint, FineTuned
from evenhand.scorers.neural import training, tuned
from evenhand.scorers.options import Tuning
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import StratifiedKFold

from evenhand import demo
from evenhand.scale import Scale
from evenhand.scoring import Corpus, Task

MODEL, EPOCHS = "google-bert/bert-base-uncased", 3


def answers(name: str) -> tuple[list[str], np.ndarray]:
    """The texts and their scores, from 0."""
    if name == "cefr":
        data = pd.read_csv(corpus("cefr_asag.csv"))
        return list(data.answer), np.unique(data.majority, return_inverse=True)[1]
    data = pd.DataFrame(demo.generate()).query("item == 'gelatin' and gender != ''")
    return list(data.text), data.human.astype(int).to_numpy()


def with_trainer(task: Task, fast: bool) -> np.ndarray:
    """`Trainer` at its defaults or, if `fast`, in bfloat16 with batches grouped by length."""
    transformers.set_seed(task.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    kind = transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(MODEL, num_labels=len(task.scale.levels))

    def dataset(rows: np.ndarray, scores: np.ndarray) -> list[dict]:
        encoded = tokenizer(task.corpus[rows], truncation=True)["input_ids"]
        return [{"input_ids": i, "labels": int(s)} for i, s in zip(encoded, scores, strict=True)]

    parts = training.split(task, np.random.default_rng(task.seed))
    learn, held = (dataset(task.train[part], task.scores[part]) for part in parts)
    tuning = {"bf16": True, "train_sampling_strategy": "group_by_length"} if fast else {}
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=EPOCHS,
            per_device_train_batch_size=Tuning().batch_size,
            eval_strategy="epoch",
            save_strategy="best",
            save_only_model=True,
            metric_for_best_model="loss",
            load_best_model_at_end=True,
            use_cpu=not torch.cuda.is_available(),
            seed=task.seed,
            disable_tqdm=True,
            **tuning,
        )
        trainer = transformers.Trainer(
            model, arguments, train_dataset=learn, eval_dataset=held, processing_class=tokenizer
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
        test = dataset(task.rows, 0 * task.rows)
        order = np.argsort([len(each["input_ids"]) * fast for each in test], kind="stable")
        trainer.args.train_sampling_strategy = "sequential"
        logits = trainer.predict([test[at] for at in order]).predictions
    return logits.argmax(1)[np.argsort(order)]


def with_evenhand(task: Task, fast: bool) -> np.ndarray:
    """The `bert` scorer."""
    scorer = FineTuned(Checkpoint.find(MODEL), False, Tuning(epochs=EPOCHS, fast=fast))
    return scorer.score(task).values.astype(int)


METHODS = {
    "bert": (with_evenhand, False),
    "fast": (with_evenhand, True),
    "default": (with_trainer, False),
    "tuned": (with_trainer, True),
}


def main(name: str, method: str, seeds: str = "1", folds: str = "3") -> None:
    """Print the time and the QWK of each seed."""
    texts, scores = answers(name)
    shared, scale = Corpus(tuple(texts), len(texts)), Scale.declare(f"0:{scores.max()}")
    run, fast = METHODS[method]
    for seed in range(int(seeds)):
        tuned._below.cache_clear()
        cuts = list(StratifiedKFold(3, shuffle=True, random_state=seed).split(texts, scores))
        given, earned, times = [], [], []
        for train, test in cuts[: int(folds)]:
            task = Task(
                shared, None, scale, seed, (test,), train, scores[train] * 1.0, train * 0 + 1.0
            )
            started = time.perf_counter()
            given += list(run(task, fast))
            times.append(time.perf_counter() - started)
            earned += list(scores[test])
        qwk = cohen_kappa_score(earned, given, labels=range(scores.max() + 1), weights="quadratic")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        each = " + ".join(f"{seconds:.0f}" for seconds in times)
        row(name, method, seed, f"{each} = {sum(times):.0f} s", f"QWK {qwk:.3f}", f"{peak:.1f} GB")


if __name__ == "__main__":
    for given in sys.argv[2:]:
        main(sys.argv[1], *given.split(":"))
