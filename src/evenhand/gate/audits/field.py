"""The `williamson` and `naep` policies: the field's own limits, on point estimates."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from evenhand.data.labels import students
from evenhand.results import Check, Finding
from evenhand.results.cases import Standard
from evenhand.stats.group_errors import GroupErrors

from .. import wording
from ..evidence import Evidence
from ..rules import EPSILON, POWER
from ..verdicts import verdict_of
from .base import CaseAudit, limit_named


def _least_qwk(measure: str, qwk: float | None, floor: float, why: str = "") -> Check:
    return Check(
        measure=measure,
        verdict=verdict_of(None if qwk is None else qwk >= floor - EPSILON),
        message=wording.least_qwk(qwk, floor, why),
        estimate=qwk,
        limit=floor,
        at_least=True,
    )


def _degradation(standard: Standard, declared: float | None, drop: float) -> Check:
    measured = standard.human_human.qwk if standard.human_human else None
    if (humans := measured if declared is None else declared) is None:
        message = wording.NO_HUMAN_QWK
        return Check(measure="degradation", verdict="inconclusive", message=message, limit=drop)
    return _least_qwk("degradation", standard.qwk, humans - drop, wording.below(drop, humans))


def _smd(measure: str, who: str | None, smd: float | None, limit: float, slack: float) -> Check:
    return Check(
        measure=measure,
        verdict=verdict_of(None if smd is None else abs(smd) <= limit + slack),
        message=wording.smd(who, smd, limit),
        estimate=smd,
        limit=limit,
    )


def _group_smds(smds: dict[str, float | None], by: str, limit: float, slack: float) -> list[Check]:
    largest_first = sorted(smds, key=lambda name: -abs(smds[name] or 0))
    return [_smd("group_smd", students(n, by), smds[n], limit, slack) for n in largest_first]


class FieldAudit(CaseAudit):
    """An audit of the standard metrics."""

    @abstractmethod
    def checks(self, standard: Standard, evidence: Evidence) -> list[Check]:
        """Each figure against its limit."""

    def judge(self, evidence: Evidence, policy: str) -> Finding:
        if not evidence.standard or not evidence.standard.groups:
            return Finding.inconclusive(self.name, policy, wording.NO_GROUP_OF_TEN)
        return Finding.of(self.name, policy, self.checks(evidence.standard, evidence))


@dataclass(frozen=True)
class WilliamsonAgreement(FieldAudit):
    """The least QWK, how far below the human raters' own it may be, and the largest SMD."""

    name = "agreement"
    qwk: float = limit_named("qwk")
    degradation: float = limit_named("williamson_degradation")
    smd: float = limit_named("smd")

    def checks(self, standard: Standard, evidence: Evidence) -> list[Check]:
        return [
            _degradation(standard, evidence.human_qwk, self.degradation),
            _least_qwk("qwk", standard.qwk, self.qwk),
            _smd("smd", None, standard.smd, self.smd, EPSILON),
        ]


@dataclass(frozen=True)
class NaepAgreement(FieldAudit):
    """How far below the human raters' own QWK the scorer's may be."""

    name = "agreement"
    degradation: float = limit_named("naep_degradation")

    def checks(self, standard: Standard, evidence: Evidence) -> list[Check]:
        return [_degradation(standard, evidence.human_qwk, self.degradation)]


@dataclass(frozen=True)
class GroupSmd(FieldAudit):
    """Each group's mean machine score is near its mean human score."""

    name = "group_smd"
    in_own_sd: ClassVar[bool]
    limit: float = limit_named("group_smd")

    def checks(self, standard: Standard, evidence: Evidence) -> list[Check]:
        smds = {n: g.naep_smd if self.in_own_sd else g.smd for n, g in standard.groups.items()}
        slack = -EPSILON if self.in_own_sd else EPSILON
        return _group_smds(smds, evidence.key.by, self.limit, slack)

    def detectable_shift(self, evidence: Evidence, policy: str) -> dict[str, float]:
        sample = evidence.scored
        errors = GroupErrors.of(sample.counts, sample.item_scores)
        sd = errors.own_sd if self.in_own_sd else errors.whole_sd
        needed = self.limit * sd + abs(errors.overall) + POWER * errors.se
        in_sds = needed * (sample.unit[0] if len(sample.unit) == 1 else 1)
        return dict(zip(sample.names, in_sds.tolist(), strict=True))


@dataclass(frozen=True)
class WilliamsonGroupSmd(GroupSmd):
    """Each group's SMD, in the whole sample's pooled human and machine SD, is at most the limit."""

    in_own_sd = False


@dataclass(frozen=True)
class NaepGroupSmd(GroupSmd):
    """Each group's SMD, in its own pooled human and machine SD, is under the limit."""

    in_own_sd = True
