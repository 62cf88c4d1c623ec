"""The paper's own tables and tests, on the first seed."""

from collections.abc import Iterator

import numpy as np

from evenhand.data.arrays import Floats
from evenhand.data.splits import MIXED
from evenhand.gate.withholding import shown_groups
from evenhand.results.studies import AnovaRow, DisparityRow, GridRow, Question, TTestRow
from evenhand.stats import metrics
from evenhand.stats.paired import paired_t, repeated_anova
from evenhand.stats.sample import Sample

from .effects import student_interval
from .held_out import HeldOut

MEASURES = ("accuracy_gap", "accuracy", "delta_msg", "eo")
MIXED_AGAINST = "mixed − {} model's accuracy"


def measures(first: Floats, second: Floats, levels: Floats) -> Floats:
    """What the paper tests: each of `MEASURES`, on a new last axis."""
    found = (
        metrics.accuracy(first) - metrics.accuracy(second),
        metrics.accuracy(first + second),
        metrics.delta_msg(first, second, levels),
        metrics.equalized_odds(first, second),
    )
    return np.stack(found, -1)


class Replication:
    """The mixed model and each group's own, on the same held-out responses."""

    def __init__(self, held: HeldOut) -> None:
        self.held = held
        self.groups = held.labels.names[held.pair[0]], held.labels.names[held.pair[1]]
        self.trainings = [MIXED, *(name for name in held.labels.names if (name, 0) in held.scores)]
        self.by_unit = {
            training: np.reshape(
                [measures(*unit.tables(held.scores[training, 0])) for unit in held.units()],
                (-1, len(MEASURES)),
            )
            for training in self.trainings
        }

    def t_tests(self) -> Iterator[TTestRow]:
        """Each model's own two, and the mixed model's accuracy against each other's."""
        drawn = {name: self.held.resampled(measures, name, [0]) for name in self.trainings}
        for training in self.trainings:
            own, resampled, mixed = self.by_unit[training], drawn[training], drawn[MIXED]
            rows: list[tuple[Question, str, str, Floats, Floats | None]] = [
                ("bias", "{} − {} accuracy".format(*self.groups), "accuracy_gap", own, resampled),
                ("disparity", "ΔMSG", "delta_msg", own, resampled),
            ]
            if training != MIXED:
                moved = None if resampled is None or mixed is None else mixed - resampled
                of = MIXED_AGAINST.format(training)
                rows.append(("bias", of, "accuracy", self.by_unit[MIXED] - own, moved))
            for question, of, measure, values, draws in rows:
                at, across_students = MEASURES.index(measure), None
                if (test := paired_t(values[:, at], self.held.overlap)) and draws is not None:
                    across_students = student_interval(test.mean, draws[:, at])
                yield TTestRow(
                    question=question,
                    training=training,
                    of=of,
                    mean=test.mean if test else None,
                    interval=test.interval if test else None,
                    t=test.t if test else None,
                    df=test.df if test else None,
                    p_value=test.p_value if test else None,
                    student_interval=across_students,
                )

    def anovas(self) -> Iterator[AnovaRow]:
        """Whether the training set makes a difference."""
        asked: dict[Question, tuple[str, str]] = {
            "bias": ("accuracy", "accuracy"),
            "disparity": ("ΔMSG", "delta_msg"),
            "fairness": ("EO", "eo"),
        }
        for question, (of, measure) in asked.items():
            columns = [each[:, MEASURES.index(measure)] for each in self.by_unit.values()]
            found = repeated_anova(np.column_stack(columns), self.held.overlap)
            f, df, p = (found.f, found.df, found.p_value) if found else (None, None, None)
            yield AnovaRow(question=question, of=f"{of} by training set", f=f, df=df, p_value=p)

    def grid(self) -> Iterator[GridRow]:
        """Each training set on each test set."""
        plan, data = self.held.plan, self.held.data
        for item in plan.items:
            for training in self.trainings:
                scores = self.held.scores[training, 0]
                sample = Sample.of(data, data.rows(item), plan.by, scores, scores).scored
                if not (shown := shown_groups(sample)):
                    continue
                tests = {sample.names[group]: sample.tables[group] for group in shown}
                for test, table in ({MIXED: sample.tables.sum(0)} | tests).items():
                    found = metrics.quality(table, sample.levels, metrics.qwk(table, sample.levels))
                    yield GridRow(
                        item=item, training=training, test=test, n=int(table.sum()), **found
                    )

    def disparity(self) -> Iterator[DisparityRow]:
        """MSG, ΔMSG and EO for each item and training set."""
        for training in self.trainings:
            for unit in self.held.items:
                found = metrics.disparity(*unit.tables(self.held.scores[training, 0]))
                yield DisparityRow(item=unit.name, training=training, **found)
