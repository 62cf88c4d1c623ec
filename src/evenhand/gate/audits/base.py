"""What every audit is: an object whose fields are its limits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from evenhand.results import Finding

from ..evidence import Evidence
from ..limits import Limits, check_limit


def limit_named(key: str) -> Any:
    """A field that the key of this name in `[limits]` sets, with that key's default."""
    return field(default=getattr(Limits, key), metadata={"key": key})


@dataclass(frozen=True)
class Audit:
    """`name` is what reports and waivers call it."""

    name: ClassVar[str]

    def __post_init__(self) -> None:
        for limit in fields(self):
            name = f"{limit.name} of {type(self).__name__}"
            check_limit(limit.metadata["key"], getattr(self, limit.name), name)

    def under(self, limits: Mapping[str, float]) -> Self:
        """This audit, with those of its limits that the config sets."""
        keys = {limit.name: limit.metadata["key"] for limit in fields(self)} if limits else {}
        given = {name: limits[key] for name, key in keys.items() if key in limits}
        return replace(self, **given) if given else self


class CaseAudit(Audit, ABC):
    """An audit of one item, scorer, training set and attribute."""

    @abstractmethod
    def judge(self, evidence: Evidence, policy: str) -> Finding:
        """Hold the evidence to this audit's limits."""

    def detectable_shift(self, evidence: Evidence, policy: str) -> dict[str, float]:
        """For each group, a shift in human SDs that this audit would catch 4 times in 5, if any."""
        return {}
