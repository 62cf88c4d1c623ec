"""The paper's own tables and tests, on the first seed."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from ..arrays import Floats
from ..bounds import SHOWN
from ..gate import describe
from ..splits import MIXED
from ..stats import metrics
from ..stats.paired import Anova, Paired, paired_t, repeated_anova
from .effects import student_interval
from .held_out import HeldOut

ACCURACY_GAP, ACCURACY, DELTA_MSG, EO = range(4)


def measures(first: Floats, second: Floats, levels: Floats) -> Floats:
    """What the paper tests, on a new last axis in the order of the constants above."""
    found = (
        metrics.accuracy(first) - metrics.accuracy(second),
        metrics.accuracy(first + second),
        metrics.delta_msg(first, second, levels),
        metrics.equalized_odds(first, second),
    )
    return np.stack(found, -1)


def _fields(result: Paired | Anova | None, kind: type) -> dict[str, Any]:
    return asdict(result) if result else {field.name: None for field in fields(kind)}


class Replication:
    """The mixed model and each group's own, on the same held-out responses."""

    def __init__(self, held: HeldOut) -> None:
        self.held = held
        self.groups = [held.labels.names[code] for code in held.pair]
        self.trainings = [MIXED, *(name for name in held.labels.names if (name, 0) in held.scores)]
        self.by_unit = {
            training: np.reshape(
                [measures(*unit.tables(held.scores[training, 0])) for unit in held.units()], (-1, 4)
            )
            for training in self.trainings
        }

    def test(self, training: str, measure: int) -> Paired | None:
        """Whether one model's accuracy gap, or its ΔMSG, is zero."""
        return paired_t(self.by_unit[training][:, measure], self.held.overlap)

    def t_tests(self) -> Iterator[dict[str, Any]]:
        """Each model's own two, and the mixed model's accuracy against each other's."""
        drawn = {name: self.held.resampled(measures, name, [0]) for name in self.trainings}
        for training in self.trainings:
            own, resampled, mixed = self.by_unit[training], drawn[training], drawn[MIXED]
            rows = [
                ("bias", "{} − {} accuracy".format(*self.groups), ACCURACY_GAP, own, resampled),
                ("disparity", "ΔMSG", DELTA_MSG, own, resampled),
            ]
            if training != MIXED:
                moved = None if resampled is None or mixed is None else mixed - resampled
                of = f"mixed − {training} model's accuracy"
                rows.append(("bias", of, ACCURACY, self.by_unit[MIXED] - own, moved))
            for question, of, at, values, draws in rows:
                test = paired_t(values[:, at], self.held.overlap)
                interval = test and draws is not None and student_interval(test.mean, draws[:, at])
                about = {"question": question, "training": training, "of": of}
                yield about | _fields(test, Paired) | {"student_interval": interval or None}

    def anovas(self) -> Iterator[dict[str, Any]]:
        """Whether the training set makes a difference."""
        asked = (
            ("bias", "accuracy", ACCURACY),
            ("disparity", "ΔMSG", DELTA_MSG),
            ("fairness", "EO", EO),
        )
        for question, of, at in asked:
            values = np.column_stack([each[:, at] for each in self.by_unit.values()])
            found = repeated_anova(values, self.held.overlap)
            yield {"question": question, "of": f"{of} by training set"} | _fields(found, Anova)

    def grid(self) -> Iterator[dict[str, Any]]:
        """Each training set on each test set."""
        plan, data = self.held.plan, self.held.data
        for item in plan.items:
            for training in self.trainings:
                scores = self.held.scores[training, 0]
                sample = data.sample(data.rows(item, plan.by), plan.by, scores, scores).scored
                if shown := np.flatnonzero(sample.students >= SHOWN).tolist():
                    tests = {sample.names[group]: sample.tables[group] for group in shown}
                    for test, table in ({MIXED: sample.tables.sum(0)} | tests).items():
                        about = {"item": item, "training": training, "test": test}
                        yield (
                            about | {"n": int(table.sum())} | describe.quality(table, sample.levels)
                        )

    def disparity(self) -> Iterator[dict[str, Any]]:
        """MSG, ΔMSG and EO for each item and training set."""
        for training in self.trainings:
            for unit in self.held.items:
                found = describe.disparity(*unit.tables(self.held.scores[training, 0]))
                yield {"item": unit.name, "training": training} | found
