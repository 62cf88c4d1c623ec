"""Suites of the user's own, in Great Expectations' JSON format."""

import json
import re
from collections.abc import Iterator, Sequence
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


class OwnExpectation(NamedTuple):
    """One expectation of such a suite, and the columns that it names."""

    name: str
    columns: list[str]
    given: Expectation


def read_suite(path: Path) -> Iterator[OwnExpectation]:
    """Read what `ExpectationSuite.to_json_dict`, or a file context, wrote."""
    try:
        expectations = json.loads(read_text(path))["expectations"]
        named = [(each["type"], dict(each["kwargs"])) for each in expectations]
    except OSError as error:
        raise InputError(f"Cannot read the suite {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError):
        named = []
    if not named:
        raise InputError(
            f"{path} is not a suite of Great Expectations 1, which is a JSON object whose "
            '"expectations" each have a "type" and "kwargs".'
        )
    for (kind, kwargs), given in zip(named, expectations, strict=True):
        single = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
        columns = [str(name) for name in (*single, *(kwargs.get("column_list") or ()))]
        yield OwnExpectation(f"{kind}({', '.join(columns)}) of {path.name}", columns, given)


def _typed(column: Any) -> Any:
    """Numbers if all its cells are, and else text, as an id such as 007 is. A blank is null."""
    cells = as_labels(column)
    numbers = [None if re.match(r"\s*0\d", cell) else number(cell) for cell in cells.names]
    if None in numbers:
        return np.array([cell if cell.strip() else None for cell in cells.names], object)[
            cells.codes
        ]
    values = np.array(numbers, float)
    whole = (values % 1 == 0).all() and (np.abs(values) < 2**53).all()
    return (values.astype(int) if whole else values)[cells.codes]


def check_own(expectations: Sequence[OwnExpectation], table: Table) -> list[Contract]:
    """Validate every row, under the columns' own names, before any is set aside."""
    names = [*table.header, *(name for each in expectations for name in each.columns)]
    batch = {name: _typed(table.columns[name]) for name in names if name in table.columns}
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
