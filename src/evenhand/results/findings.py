"""What an audit found."""

import datetime
from collections.abc import Iterable
from typing import Any, Literal, Self

from .model import Figure, Interval, Model

Verdict = Literal["pass", "fail", "inconclusive"]
RATES = ("accuracy", "tpr", "fpr", "routing", "routing_at", "unscored_gap")  # gaps in a share
WORST_FIRST: tuple[Verdict, ...] = ("fail", "inconclusive", "pass")


class Waiver(Model):
    """A known failure that is let through until it expires."""

    audit: list[str]
    reason: str
    expires: datetime.date
    item: str | None  # None: the pooled case
    scorer: str | None
    by: str | None
    expired: bool

    @property
    def audits(self) -> str:
        """Those that it covers, in words."""
        return "every audit" if "all" in self.audit else ", ".join(self.audit)

    @property
    def scope(self) -> str:
        """The case that it covers, in words."""
        return self.item or "all items taken together"


class Check(Model):
    """One number against its limit. Where a group is too small to show, there is no number."""

    measure: str
    verdict: Verdict
    message: str
    estimate: Figure = None
    interval: Interval | None = None
    confidence: Figure = None
    limit: Figure = None
    at_least: bool = False  # the limit is a floor; otherwise it bounds the size of the estimate
    p_value: Figure = None
    alpha: Figure = None
    allowance: Interval | None = None  # what noise in the human scores could explain
    net: Interval | None = None  # the estimate less that, where it is what decides
    net_interval: Interval | None = None
    fails_at: Figure = None
    detectable: Figure = None
    groups: tuple[str, str] | None = None  # the estimate is the first minus the second
    responses_needed: int | None = None
    before: Figure = None  # where the estimate is a change
    after: Figure = None
    improved: bool = False

    def model_post_init(self, context: Any, /) -> None:
        """A limit cannot be read without its direction, so that is always written."""
        self.model_fields_set.add("at_least")


class Finding(Check):
    """One audit under one policy: the check that decided it, with the others under `also`."""

    name: str
    policy: str
    waiver: Waiver | None
    also: list[Check]
    required: bool = True  # whether its case is inconclusive when this is
    gated: bool = True  # whether its failure fails the run
    holds_back: bool = False  # whether it keeps the whole run from passing
    began: str | None = None  # the likeliest first period of a failure
    scorer: str | None = None  # for a finding that belongs to no one case

    unscored: dict[str, int] | None = None  # coverage, by group
    routed: dict[str, tuple[int, int]] | None = None  # routing: so many of so many, by group
    swappable: int | None = None  # counterfactual
    swapped: int | None = None
    left_alone: list[str] | None = None
    t: Figure = None  # the paper's paired t-tests
    df: int | None = None

    @classmethod
    def of(cls, name: str, policy: str, checks: Iterable[Check], **more: Any) -> Self:
        """The worst check decides. If it did not pass, a second one like it is quoted too."""
        first, *rest = sorted(checks, key=lambda check: WORST_FIRST.index(check.verdict))
        alike = [check.message for check in rest if check.verdict == first.verdict != "pass"]
        decided: dict[str, Any] = vars(first) | {
            "message": " ".join([first.message, *alike[:1]]).strip()
        }
        return cls(**decided, name=name, policy=policy, waiver=None, also=rest, **more)

    @classmethod
    def inconclusive(cls, name: str, policy: str, reason: str, **more: Any) -> Self:
        """An audit that could not be run."""
        check = Check(measure=name, verdict="inconclusive", message=reason)
        return cls.of(name, policy, [check], **more)

    @property
    def checks(self) -> list[Check]:
        """All its checks, the deciding one first."""
        return [self, *self.also]

    def overruled(self, verdict: Verdict, reason: str) -> Self:
        """The same numbers with another verdict, for a reason that lies outside them."""
        undecided = {"verdict": "inconclusive", "message": ""}
        also = [check.model_copy(update=undecided) for check in self.also]
        return self.model_copy(update={"verdict": verdict, "message": reason, "also": also})
