"""Waivers: known failures that are let through, in plain sight, until they expire."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..labels import find
from ..settings import Waiver
from .case import Case, Key
from .findings import Check, Finding, combine

ANY_AUDIT = "all"


def describe(waiver: Waiver) -> dict[str, Any]:
    """As the report shows it. It holds through the day on which it expires."""
    expired = waiver.expires < datetime.date.today()
    return waiver.model_dump(mode="json") | {"expired": expired}


def in_date(waiver: Waiver) -> Finding:
    """An expired waiver fails the build until it is renewed or removed."""
    expired = describe(waiver)["expired"]
    what = f"The waiver of {', '.join(waiver.audit)} on {waiver.item or 'all items'}"
    text = f"{what} expired on {waiver.expires}. Remove it, or renew it."
    text = text if expired else f"{what} holds until {waiver.expires}."
    return Finding("waiver", "config", (Check("waiver", "fail" if expired else "pass", text),))


@dataclass(frozen=True)
class Waivers:
    """Marks the failures that a waiver covers."""

    given: Sequence[Waiver]
    items: Sequence[str | None]
    without: Callable[[Key, list[int]], Case]  # a pooled case, less the items with these codes

    def _covering(self, case: Case, audit: str, item: str | None) -> Waiver | None:
        for waiver in self.given:
            same_item = find(waiver.item, [item or ""]) if waiver.item else item is None
            if (
                same_item
                and {audit, ANY_AUDIT} & set(waiver.audit)
                and waiver.scorer in (None, case.key.scorer)
                and (waiver.by is None or find(waiver.by, [case.key.by]))
                and not describe(waiver)["expired"]
            ):
                return waiver
        return None

    def __call__(self, case: Case, finding: Finding) -> Finding:
        waiver = self._covering(case, finding.name, case.key.item)
        if waiver is None and case.key.item is None:
            waiver = self._through_items(case, finding)
        return replace(finding, waiver=describe(waiver)) if waiver else finding

    def _through_items(self, case: Case, finding: Finding) -> Waiver | None:
        """A pooled failure is waived only if it goes away without the waived items."""
        found = [item and self._covering(case, finding.name, item) for item in self.items]
        if not (waived := [code for code, waiver in enumerate(found) if waiver]):
            return None
        rest = self.without(case.key, waived).audit(finding.name).findings
        return None if combine(rest) == "fail" else found[waived[0]] or None
