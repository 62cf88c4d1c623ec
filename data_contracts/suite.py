"""Validation with Great Expectations.

Each rule derives one value for each row, and Great Expectations judges the distinct values, so that
its cost does not grow with the file. Only counts and row numbers are copied from its results.
"""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from evenhand.responses import Contract, Origin
from evenhand.text import count


@dataclass(frozen=True, repr=False)
class Rule:
    """Every value must lie between `least` and `most`: by default, none may be true."""

    name: str
    column: str | None
    values: Any  # one for each row; or a single one, for a rule about the whole table
    problem: str  # what is wrong with a row that breaks it, or with the table
    advice: str = ""
    least: float = 0
    most: float | None = 0


@cache
def _batches() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("evenhand").add_dataframe_asset("rules")
    return asset.add_batch_definition_whole_dataframe("all")


def _unexpected(suite_name: str, rules: Sequence[Rule]) -> list[list[float]]:
    """For each rule, the values that break it."""
    batches = _batches()
    import great_expectations as gx
    import pandas as pd
    from great_expectations.expectations.core.expect_column_values_to_be_between import (
        ExpectColumnValuesToBeBetween,
    )

    frame = pd.DataFrame(
        {str(at): pd.Series(np.unique(rule.values), dtype=float) for at, rule in enumerate(rules)}
    )
    expectations = [
        ExpectColumnValuesToBeBetween(
            column=str(at), min_value=rule.least, max_value=rule.most, description=rule.name
        )
        for at, rule in enumerate(rules)
    ]
    suite = gx.ExpectationSuite(suite_name, expectations)
    validated = batches.get_batch({"dataframe": frame}).validate(suite, result_format="COMPLETE")
    # An expectation that could not run has no list, and so raises here: it never counts as met.
    found = {
        r.expectation_config.kwargs["column"]: r.result["unexpected_list"]
        for r in validated.results
    }
    return [found[column] for column in frame]


def validate(suite_name: str, rules: Sequence[Rule], origin: Origin) -> list[Contract]:
    """One contract for each rule."""
    with warnings.catch_warnings(action="ignore"):
        unexpected = _unexpected(suite_name, rules)
    contracts = []
    for rule, values in zip(rules, unexpected, strict=True):
        if not values:
            contracts.append(Contract(rule.name, True, "", rule.column))
        elif np.ndim(rule.values) == 0:
            message = f"{rule.problem} {rule.advice}".strip()
            contracts.append(Contract(rule.name, False, message, rule.column))
        else:
            wrong = np.isin(rule.values, values)
            where = f"Column {rule.column!r}: " if rule.column else ""
            number = int(wrong.sum())
            message = f"{where}{count(number, 'row')} {rule.problem}: {origin.describe(wrong)}."
            rows = tuple(origin.row[wrong][:100].tolist())
            message = f"{message} {rule.advice}".strip()
            contracts.append(Contract(rule.name, False, message, rule.column, number, rows))
    return contracts
