"""An earlier report, for `--compare-with`."""

from collections.abc import Sequence

from evenhand.data.errors import InputError
from evenhand.data.labels import slug
from evenhand.data.splits import MIXED
from evenhand.gate.baseline import EarlierCase
from evenhand.gate.evidence import CaseKey
from evenhand.results import Case, Document


class Earlier:
    """Its cases, less those of models that were trained on one group."""

    def __init__(self, report: Document, name: str) -> None:
        self.data_digest = report.data_digest
        self._cases: dict[str, dict[str, dict[str, list[Case]]]] = {}  # by scorer, attribute, item
        for case in report.cases:
            if case.training in (None, MIXED):
                items = self._cases.setdefault(case.scorer, {}).setdefault(slug(case.by), {})
                items.setdefault(slug(case.item or ""), []).append(case)
        if not self._cases:
            raise InputError(f"{name} has no audited cases to compare with.")

    def _of(self, scorer: str) -> dict[str, dict[str, list[Case]]]:
        """The cases of the scorer with this name, or of the report's only one."""
        if scorer not in self._cases and len(self._cases) > 1:
            raise InputError(f"The earlier report has several scorers, and none is named {scorer}.")
        return self._cases.get(scorer) or next(iter(self._cases.values()))

    def case(self, key: CaseKey) -> EarlierCase:
        """The same case, however its names were spelt then."""
        items = self._of(key.scorer).get(slug(key.by), {})
        alike = sorted(items.get(slug(key.item or ""), []), key=lambda old: old.item != key.item)
        pooled = [old for each in items.values() for old in each if old.item and not key.item]
        return EarlierCase(alike[0] if alike else None, pooled)

    def missing(
        self, scorer: str, items: Sequence[str | None], by: Sequence[str]
    ) -> list[tuple[str | None, str]]:
        """The item and attribute of each case that was audited then, and is not among these."""
        now = {(slug(each), slug(item or "")) for each in by for item in items}
        return [
            (old.item, old.by)
            for attribute, cases in self._of(scorer).items()
            for item, alike in cases.items()
            for old in alike
            if (attribute, item) not in now
        ]
