"""What a run found, as typed models that are exactly what `report.json` holds."""

from .cases import Case
from .document import Contract, Document
from .findings import Check, Finding, Verdict, Waiver
from .studies import Study

__all__ = ["Case", "Check", "Contract", "Document", "Finding", "Study", "Verdict", "Waiver"]
