"""Suites of the user's own, in Great Expectations' JSON format."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evenhand.data.errors import InputError
from evenhand.data.files import read_text
from evenhand.data.scale import number
from evenhand.results import Contract

from . import validator
from .clauses import Clause, Stands
from .table import Table, as_labels
from .validator import Expectation

TRUTHS = {"true": True, "false": False, "": None}


class OwnExpectation(NamedTuple):
    """One expectation of such a suite, and the columns that it names."""

    name: str
    columns: list[str]
    given: Expectation


def _own(given: Expectation, path: Path) -> OwnExpectation:
    kwargs = dict(given["kwargs"])
    single = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    columns = [str(name) for name in (*single, *(kwargs.get("column_list") or ()))]
    return OwnExpectation(f"{given['type']}({', '.join(columns)}) of {path.name}", columns, given)


def read_suite(path: Path) -> list[OwnExpectation]:
    """Read what `ExpectationSuite.to_json_dict`, or a file context, wrote."""
    try:
        found = [_own(given, path) for given in json.loads(read_text(path))["expectations"]]
    except OSError as error:
        raise InputError(f"Cannot read the suite {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError):
        found = []
    if not found:
        raise InputError(
            f"{path} is not a suite of Great Expectations 1, which is a JSON object whose "
            '"expectations" each have a "type" and "kwargs".'
        )
    return found


def _typed(column: Any, is_text: bool) -> Any:
    """Numbers, or true and false, if all its cells are. An id such as 007 is text; a blank null."""
    cells = as_labels(column)
    truths = [TRUTHS.get(cell.strip().lower(), cell) for cell in cells.names]
    numbers = [None if re.match(r"\s*0\d", cell) else number(cell) for cell in cells.names]
    if not is_text and None not in numbers:
        values = np.array(numbers, float)
        whole = (values % 1 == 0).all() and (np.abs(values) < 2**53).all()
        return (values.astype(int) if whole else values)[cells.codes]
    if not is_text and not any(isinstance(each, str) for each in truths):
        return np.array(truths)[cells.codes]
    return np.array([cell if cell.strip() else None for cell in cells.names], object)[cells.codes]


def check_own(expectations: Sequence[OwnExpectation], table: Table) -> list[Contract]:
    """Validate every row, under the columns' own names, before any is set aside."""
    names = [*table.header, *(name for each in expectations for name in each.columns)]
    batch = {
        name: _typed(table.columns[name], name in table.texts)
        for name in names
        if name in table.columns
    }
    (outcomes,) = validator.validate([(batch, [each.given for each in expectations])])
    every_row = Stands(np.arange(len(table)), np.arange(len(table)))
    clauses = (
        Clause(name, ", ".join(columns) or None, batch, [given], f"against {name}", every_row)
        for name, columns, given in expectations
    )
    return [
        clause.contract([outcome], table.origin)
        for clause, outcome in zip(clauses, outcomes, strict=True)
    ]
