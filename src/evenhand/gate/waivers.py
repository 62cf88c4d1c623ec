"""Waivers: known failures that are let through, in plain sight, until they expire."""

from collections.abc import Sequence

from evenhand.data.labels import find
from evenhand.results import Check, Finding, Waiver

from . import wording
from .audits.base import Audit
from .evidence import CaseKey

ANY_AUDIT = "all"


def covering(waivers: Sequence[Waiver], key: CaseKey, audit: str) -> Waiver | None:
    """The first waiver in date that names this audit of this case."""
    for waiver in waivers:
        same_item = find(waiver.item, [key.item or ""]) if waiver.item else key.item is None
        if (
            same_item
            and {audit, ANY_AUDIT} & set(waiver.audit)
            and waiver.scorer in (None, key.scorer)
            and (waiver.by is None or find(waiver.by, [key.by]))
            and not waiver.expired
        ):
            return waiver
    return None


class WaiverInDate(Audit):
    """An expired waiver fails the build until it is renewed or removed."""

    name = "waiver"

    def judge(self, waiver: Waiver) -> Finding:
        """It holds through the day on which it expires."""
        message = wording.waiver(waiver)
        check = Check(
            measure=self.name, verdict="fail" if waiver.expired else "pass", message=message
        )
        return Finding.of(self.name, "config", [check])
