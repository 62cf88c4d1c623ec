"""An earlier `report.json`, for `--compare-with`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import read_text
from .gate.case import Key
from .gate.findings import Check, Finding
from .gate.outcome import FORMAT
from .gate.regression import POLICY
from .labels import find
from .splits import MIXED
from .text import listing


def _same(old: dict[str, Any], item: str | None, by: str) -> bool:
    return bool(find(old["item"] or "", [item or ""]) and find(old["by"], [by]))


@dataclass(frozen=True, repr=False)
class Earlier:
    """Its cases, less those of models that were trained on one group."""

    cases: list[dict[str, Any]]
    data_digest: str | None

    @classmethod
    def read(cls, path: Path) -> "Earlier":
        """Read a report of this format, or of an earlier one."""
        try:
            report = json.loads(read_text(path))
            known = report["format"] <= FORMAT
            cases = [c for c in report["cases"] if known and c["training"] in (None, MIXED)]
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} is not a report.json of evenhand.") from None
        if not known:
            raise InputError(f"{path} was written by a later evenhand. Upgrade this one.")
        if not cases or not all("tables" in case for case in cases):
            raise InputError(f"{path} has no audited cases to compare with.")
        return cls(cases, report.get("data_digest"))

    def of(self, scorer: str) -> list[dict[str, Any]]:
        """The cases of the scorer with this name, or of the report's only one."""
        names = {case["scorer"] for case in self.cases}
        if scorer not in names and len(names) > 1:
            raise InputError(f"The earlier report has several scorers, and none is named {scorer}.")
        return [case for case in self.cases if case["scorer"] == scorer or len(names) == 1]

    def case(self, key: Key) -> dict[str, Any] | None:
        """The same case, if the report has it."""
        return next((old for old in self.of(key.scorer) if _same(old, key.item, key.by)), None)

    def items(self, key: Key) -> list[dict[str, Any]]:
        """The cases that the same case pooled, if it did."""
        alike = [old for old in self.of(key.scorer) if find(old["by"], [key.by])]
        return [old for old in alike if old["item"] is not None and key.item is None]

    def still_audited(self, scorer: str, items: Sequence[str | None], by: Sequence[str]) -> Finding:
        """An item or attribute that was audited then, and is not among these, is no pass."""
        gone = [
            f"{old['item'] or 'all items'} by {old['by']}"
            for old in self.of(scorer)
            if not any(_same(old, item, each) for item in items for each in by)
        ]
        text = f"The earlier report audited cases that are missing now: {listing(gone)}."
        text = text if gone else "Every case of the earlier report is still there."
        return Finding("still_audited", POLICY, (Check("cases", "fail" if gone else "pass", text),))
