"""`evenhand.audit`: the gate's verdict on scores that are already in memory."""

import copy
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from . import labels
from .arrays import Floats
from .bounds import within
from .errors import InputError
from .gate.case import Case, Key
from .gate.describe import main_pair
from .gate.findings import Finding, Verdict, plain
from .gate.limits import POLICIES, Limits
from .gate.outcome import document, run_verdict
from .gate.paper import accuracy_across_items
from .gate.rules import budget
from .labels import Labels
from .responses import Origin, Responses, in_a_group
from .scale import Declared, Scale, Scales, number
from .text import count, listing


@dataclass(frozen=True)
class Result:
    """A verdict, and the report behind it."""

    verdict: Verdict
    cases: Sequence[Case] = field(repr=False)
    _checks: Sequence[Finding] = field(repr=False)
    _rows: Mapping[str, Any] = field(repr=False)
    _seed: int = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `report.json` holds."""
        return copy.deepcopy(self._document)

    @cached_property
    def _document(self) -> dict[str, Any]:
        cases = [case.to_dict() for case in self.cases]
        checks = plain([check.to_dict() for check in self._checks])
        policies = self.cases[0].policies
        return document(self.verdict, policies, self._rows, cases, checks, self._seed)


def _array(values: Any, name: str) -> np.ndarray[Any, Any]:
    """A flat array that the caller does not share, with None for whatever is missing."""
    if isinstance(values, str | Mapping | set) or not hasattr(values, "__iter__"):
        raise InputError(f"{name} must be a list, an array or a Series.")
    if np.ma.isMaskedArray(values):
        values = values.tolist()
    elif hasattr(values, "isna") and values.isna().any() and values.dtype != float:
        values = values.astype(object).where(values.notna(), None)
    array = np.array(values) if hasattr(values, "__array__") else np.array(list(values), object)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise InputError(f"{name} must have one dimension.")
    return array.ravel()


def _labels(array: np.ndarray[Any, Any]) -> Labels:
    cells, found = array.tolist(), dict[Any, int]()
    codes = np.array([found.setdefault(cell, len(found)) for cell in cells], np.int32)
    names = ("" if cell is None or str(cell) in ("nan", "<NA>") else str(cell) for cell in found)
    return Labels(codes, tuple(names))


def _refuse(wrong: Any, name: str, problem: str) -> None:
    if len(at := np.flatnonzero(wrong)):
        raise InputError(f"{name} has {count(len(at), 'value')} {problem}, at {listing(at)}.")


def _scores(array: np.ndarray[Any, Any], name: str, scale: Scale | None) -> Floats:
    named = scale is not None and scale.labels
    if not named and (
        array.dtype.kind in "fiub" or all(isinstance(x, numbers.Real) for x in array)
    ):
        return array.astype(float)
    cells = _labels(array)
    read = [scale.read(cell) if scale else number(cell) for cell in cells.names]
    _refuse(np.array([each is None for each in read])[cells.codes], name, "that cannot be read")
    return np.array(read, float)[cells.codes]


def _columns(given: Mapping[str, Any]) -> dict[str, np.ndarray[Any, Any]]:
    given = {name: values for name, values in given.items() if values is not None}
    indexes = [v.index for v in given.values() if hasattr(getattr(v, "index", None), "equals")]
    if any(not index.equals(indexes[0]) for index in indexes):
        raise InputError("The Series have different indexes, so it is unclear how their rows pair.")
    columns = {name: _array(values, name) for name, values in given.items()}
    lengths = {name: len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1 or not lengths["human"]:
        raise InputError(f"Every argument needs one entry for each response; lengths: {lengths}.")
    within("rows", lengths["human"])
    return columns


def _responses(columns: Mapping[str, Any], by: str, scale: Scale | None) -> Responses:
    n = len(columns["human"])
    item = Labels(np.zeros(n, np.int32), ("",))
    if "item" in columns:
        item = labels.items(_labels(columns["item"]), "item")
        _refuse(item.codes < 0, "item", "missing")
    read = {
        k: _scores(columns[k], k, scale) for k in ("human", "machine", "human2") if k in columns
    }
    groups = {by: labels.groups(_labels(columns["group"]), "group")}
    human = read["human"]
    read = {name: np.where(in_a_group(groups), scores, np.nan) for name, scores in read.items()}
    scales = Scales.of(read["human"], item.codes, [scale] * len(item.names))
    off = "off the scale (if that is a code, use None; if it is a score, pass scale=)"
    for name in read.keys() - {"machine"}:
        _refuse(scales.off(read[name], item.codes, name != "human"), name, off)
    student = None
    if "student" in columns:
        known = _labels(columns["student"])
        blank = np.array([not name for name in known.names])[known.codes]
        student = np.where(blank, n + np.arange(n), known.codes)
    return Responses(
        Origin(np.arange(n)),
        item,
        groups,
        scales.place(human, item.codes)[0],
        scales,
        aside=Labels(np.full(n, -1, np.int16), ()),
        machine={"machine": read["machine"]},
        raters=read["human2"][:, None] if "human2" in read else None,
        student=student,
    ).complete()


def audit(
    human: Any,
    machine: Any,
    group: Any,
    item: Any = None,
    policy: str | Sequence[str] = "default",
    seed: int = 0,
    *,
    student: Any = None,
    human2: Any = None,
    scale: Declared | None = None,
    limits: Limits | None = None,
    human_qwk: float | None = None,
    by: str = "gender",
) -> Result:
    """Audit machine scores against human ones, for each item and for all items pooled.

    Each of the first four arguments, `student` and `human2` has one entry for each response, and
    None or NaN where there is none. Pass `student` when students answer several items; without it
    every response counts as another student's. The statistics draw no random numbers, so `seed`
    is only recorded.

    >>> scores = [0, 1, 2, 3] * 20
    >>> audit(scores, scores, ["male"] * 40 + ["female"] * 40).verdict
    'pass'
    """
    names = [policy] if isinstance(policy, str) else list(policy) or [""]
    policies = list(dict.fromkeys(labels.choose(name, POLICIES, "policy") for name in names))
    given = {"human": human, "machine": machine, "group": group}
    if missing := [name for name, values in given.items() if values is None]:
        raise InputError(f"{missing[0]} must be a list, an array or a Series.")
    columns = _columns(given | {"item": item, "student": student, "human2": human2})
    data = _responses(columns, by, None if scale is None else Scale.declare(scale))
    raw, limits = data.machine["machine"], limits or Limits()
    placed, wrong = data.scales.place(raw, data.item.codes)
    _refuse(wrong, "machine", "off the scale (if that is a code, use None)")

    each, pooled = budget(len(data.items), 1)
    alphas = dict.fromkeys(data.items, each) | ({None: pooled} if len(data.items) > 1 else {})
    cases = [
        Case(
            Key(name, "scores", None, by),
            data.sample(data.rows(name, by), by, placed, raw),
            data.scale(name),
            policies,
            limits,
            alpha,
            human_qwk=human_qwk,
        )
        for name, alpha in alphas.items()
    ]
    checks, everyone = [], cases[-1].scored
    pair = main_pair(everyone.names, everyone.students)
    if "paper" in policies and len(cases) > 1 and pair:
        checks.append(accuracy_across_items([case.scored for case in cases[:-1]], pair, limits))
    verdicts = [{"verdict": case.verdict, "gated": True, "scorer": "scores"} for case in cases]
    verdict = run_verdict(verdicts, any(check.verdict == "fail" for check in checks))
    return Result(verdict, cases, checks, data.accounts(data.items), seed)
