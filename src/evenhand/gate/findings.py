"""What an audit found."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

Verdict = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True)
class Check:
    """One number against its limit. Where a group is too small to show, there is no number."""

    measure: str
    verdict: Verdict
    message: str
    estimate: float | None = None
    interval: tuple[float, float] | None = None
    confidence: float | None = None
    limit: float | None = None
    at_least: bool = False  # the limit is a floor; otherwise it bounds the size of the estimate
    p_value: float | None = None
    alpha: float | None = None
    allowance: tuple[float, float] | None = None  # what noise in the human scores could explain
    fails_at: float | None = None
    detectable: float | None = None
    groups: tuple[str, str] | None = None  # the estimate is the first minus the second
    responses_needed: int | None = None
    before: float | None = None  # where the estimate is a change
    after: float | None = None


@dataclass(frozen=True)
class Finding:
    """One audit of one case under one policy. Its first check is the one that decided it."""

    name: str
    policy: str
    checks: tuple[Check, ...]
    required: bool = True  # whether the case is inconclusive when this is
    waiver: Mapping[str, Any] | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    gates: bool = True  # a finding of the study fails no build

    @classmethod
    def of(cls, name: str, policy: str, checks: Iterable[Check], **more: Any) -> "Finding":
        """Put the checks in order: failed, then inconclusive, then passed."""
        order = ("fail", "inconclusive", "pass")
        return cls(
            name, policy, tuple(sorted(checks, key=lambda c: order.index(c.verdict))), **more
        )

    @classmethod
    def open(cls, name: str, policy: str, reason: str, required: bool = True) -> "Finding":
        """An audit that could not be run."""
        return cls(name, policy, (Check(name, "inconclusive", reason),), required)

    @property
    def verdict(self) -> Verdict:
        """The worst of its checks."""
        return self.checks[0].verdict

    @property
    def message(self) -> str:
        """What happened, to whom, and how sure that is."""
        alike = [check.message for check in self.checks if check.verdict == self.verdict]
        return " ".join(alike[: 1 if self.verdict == "pass" else 2]).strip()

    def deciding(self, verdict: Verdict, reason: str) -> "Finding":
        """The same numbers with another verdict, for a reason that lies outside them."""
        first = replace(self.checks[0], verdict=verdict, message=reason)
        rest = (replace(check, verdict="inconclusive", message="") for check in self.checks[1:])
        return replace(self, checks=(first, *rest))

    def to_dict(self) -> dict[str, Any]:
        """The deciding check's numbers, with the other checks under `also`."""
        first, *rest = ({f.name: getattr(c, f.name) for f in fields(c)} for c in self.checks)
        about = {"name": self.name, "policy": self.policy, "message": self.message}
        also = [{k: v for k, v in check.items() if v is not None} for check in rest]
        more = {"waiver": self.waiver, "also": also, **self.details}
        return {"name": self.name} | first | about | more


def judge(passed: bool, *values: float) -> Verdict:
    """An undefined value never counts as a pass."""
    if any(math.isnan(value) for value in values):
        return "inconclusive"
    return "pass" if passed else "fail"


def combine(findings: Iterable[Finding]) -> Verdict:
    """The verdict of several findings together. One that is waived does not count."""
    counted = [finding for finding in findings if not finding.waiver]
    if any(finding.verdict == "fail" for finding in counted):
        return "fail"
    undecided = any(f.required and f.verdict == "inconclusive" for f in counted)
    return "inconclusive" if undecided else "pass"


def plain(value: Any) -> Any:
    """The same in JSON's types, with null for what is undefined."""
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
