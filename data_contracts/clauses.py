"""A clause of a contract: expectations on some columns, and what to say when one is not met."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from evenhand.data.arrays import Bools, Ints
from evenhand.data.errors import InputError
from evenhand.data.responses import Origin
from evenhand.data.text import count
from evenhand.results import Contract

from . import validator
from .validator import Expectation, Outcome

MOST_ROWS = 100  # that a report lists


def expect(kind: str, **kwargs: Any) -> Expectation:
    """An expectation, by its name in Great Expectations less `expect_`."""
    return {"type": f"expect_{kind}", "kwargs": kwargs}


@dataclass(frozen=True, repr=False)
class Stands:
    """Which responses the rows of a batch stand for: `responses[i]` has the row `rows[i]`."""

    responses: Ints | Bools
    rows: Ints


def distinct_rows(among: Bools, *keys: Any) -> tuple[Ints, Stands]:
    """One response for each combination of the keys.

    An expectation about single values has the same outcome on equal rows. Validating each once
    keeps the cost of a million responses near that of a hundred.
    """
    rows: Ints = np.zeros(np.count_nonzero(among), np.int32)
    for key in keys:
        coded = pa.array(key[among]).dictionary_encode()
        combined = rows.astype(np.int64) * len(coded.dictionary) + coded.indices.to_numpy()
        rows = pa.array(combined).dictionary_encode().indices.to_numpy()
    chosen = np.empty(rows.max(initial=-1) + 1, np.intp)
    chosen[rows] = np.flatnonzero(among)
    return chosen, Stands(among, rows)


@dataclass(frozen=True, repr=False)
class Clause:
    """It holds if its batch meets all its expectations."""

    name: str
    column: str | None
    batch: Mapping[str, Any]
    expectations: Sequence[Expectation]
    problem: str  # what is wrong with a response that breaks it, or with the whole table
    stands: Stands | None = None
    advice: str = ""

    def contract(self, outcomes: Sequence[Outcome], origin: Origin) -> Contract:
        """The result, which names the rows as the user's files number them."""
        if invalid := next((outcome.invalid for outcome in outcomes if outcome.invalid), None):
            raise InputError(f"Great Expectations cannot read {self.name}: {invalid}")
        passed, message, wrong = all(each.met for each in outcomes), "", np.zeros(0, bool)
        unexpected = [at for outcome in outcomes if not outcome.met for at in outcome.unexpected]
        if not all(outcome.ran for outcome in outcomes):
            message = f"Could not check {self.name}. Are its columns there, and of the right type?"
        elif self.stands and unexpected:
            wrong = np.zeros(len(origin.row), bool)
            responses = np.arange(len(wrong))[self.stands.responses]
            wrong[responses[np.isin(self.stands.rows, unexpected)]] = True
            where = f"Column {self.column!r}: " if self.column else ""
            message = f"{where}{count(int(wrong.sum()), 'row')} {self.problem}: "
            message += f"{origin.describe(wrong)}. {self.advice}"
        elif self.stands and not passed:
            message = f"The data does not meet {self.name}."
        elif not passed:
            message = f"{self.problem} {self.advice}"
        return Contract(
            name=self.name,
            passed=passed,
            message=message.strip(),
            column=self.column,
            count=int(wrong.sum()),
            rows=origin.row[np.flatnonzero(wrong)[:MOST_ROWS]].tolist(),
        )


def check(clauses: Sequence[Clause], origin: Origin) -> list[Contract]:
    """One contract for each clause. An expectation that could not run is not met."""
    outcomes = validator.validate([(each.batch, each.expectations) for each in clauses])
    return [each.contract(own, origin) for each, own in zip(clauses, outcomes, strict=True)]
